#include "pipeline/isolation.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "plan/layout.h"

#include <stdlib.h>

gpx_status gpx_isolate_arguments(gpx_slot *slot) {
    const gpx_plan *plan = slot->plan;
    slot->isolated = calloc(gpx_max(plan->job.arg_count, 1), sizeof *slot->isolated);
    if (!slot->isolated)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    slot->brings_wholes = true;
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_plan_arg *arg = &plan->args[i];
        if (!gpx_lives_in_chunk(arg) && arg->home != GPX_HOME_DEVICE)
            continue;
        uint64_t size = 0, offset = gpx_place_argument(arg, slot->record->items, &size);
        GPX_TRY(gpx_alloc_own(slot->chunk.stream, size, &slot->isolated[i]));
        slot->data[i] = gpx_pointer(gpx_address(slot->isolated[i]) + offset);
    }
    return GPX_OK;
}

void gpx_isolation_release(gpx_slot *slot) {
    if (!slot->isolated)
        return;
    for (uint32_t i = 0; i < slot->plan->job.arg_count; i++)
        gpx_free_own(slot->chunk.stream, &slot->isolated[i]);
    free(slot->isolated);
    slot->isolated = NULL;
}
