#include "dispatch/isolation.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "plan/layout.h"

#include <stdlib.h>
#include <string.h>

gpx_status gpx_isolation_is_wanted(bool *is_wanted) {
    const char *text = getenv("GPX_ISOLATE_ARGS");
    *is_wanted = text && strcmp(text, "1") == 0;
    if (text && *text && !*is_wanted && strcmp(text, "0") != 0)
        return GPX_FAIL(GPX_ERROR_INVALID, "GPX_ISOLATE_ARGS is \"%s\", not 0 or 1", text);
    return GPX_OK;
}

gpx_status gpx_isolate_arguments(gpx_slot *slot) {
    const gpx_plan *plan = slot->plan;
    gpx_isolation_release(slot);
    slot->isolated = calloc(gpx_max(plan->job.arg_count, 1), sizeof *slot->isolated);
    if (!slot->isolated)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    slot->brings_wholes = true;
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        if (arg->array || gpx_is_passed_by_value(arg))
            continue;
        uint64_t size = 0, offset = gpx_place_argument(arg, slot->ticket->items, &size);
        GPX_TRY(gpx_alloc_own(slot->chunk.stream, size, &slot->isolated[i]));
        slot->data[i] = gpx_pointer(gpx_address(slot->isolated[i]) + offset);
    }
    return GPX_OK;
}

void gpx_isolation_release(gpx_slot *slot) {
    if (!slot->isolated)
        return;
    gpx_error_mute();
    for (uint32_t i = 0; i < slot->plan->job.arg_count; i++)
        gpx_free(slot->chunk.stream, slot->isolated[i]);
    gpx_error_unmute();
    free(slot->isolated);
    slot->isolated = NULL;
}
