#include "dispatch/roster.h"

#include "base/threads.h"
#include "device/device.h"
#include "device/selection.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct candidates {
    int indices[GPX_MOST_DEVICES];
    bool may_skip;
    gpx_member *members;
    gpx_error *excuses;
} candidates;

static gpx_status make_room(gpx_roster *roster, size_t count) {
    roster->members = calloc(count, sizeof *roster->members);
    return roster->members ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a group");
}

static gpx_status take_given(gpx_roster *roster, gpx_device *const *devices, uint32_t count) {
    if (count == 0 || !devices)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_group_open: set both `devices` and `device_count`, or neither");
    if (count > GPX_MOST_DEVICES)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_group_open: %" PRIu32 " devices are over the limit of %d", count,
                        GPX_MOST_DEVICES);
    for (uint32_t i = 0; i < count; i++) {
        if (!devices[i])
            return GPX_FAIL(GPX_ERROR_INVALID, "gpx_group_open: `devices[%" PRIu32 "]` is NULL", i);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (devices[earlier] == devices[i])
                return GPX_FAIL(GPX_ERROR_INVALID, "gpx_group_open: %s is named twice", devices[i]->name);
    }
    GPX_TRY(make_room(roster, count));
    for (uint32_t i = 0; i < count; i++) {
        roster->members[roster->count++].device = gpx_device_retain(devices[i]);
        GPX_TRY(gpx_member_open(&roster->members[i]));
    }
    return GPX_OK;
}

/* Busy or full. Some drivers give no better reason than UNKNOWN. */
static bool is_unavailable(gpx_status failure) {
    int32_t cause = gpx_last_driver_error();
    return failure == GPX_ERROR_BUSY || cause == CUDA_ERROR_OUT_OF_MEMORY || cause == CUDA_ERROR_UNKNOWN;
}

static gpx_status open_candidate(void *shared, size_t position) {
    candidates *all = shared;
    gpx_member *member = &all->members[position];
    gpx_status status = gpx_device_open(all->indices[position], &member->device);
    if (status == GPX_OK)
        status = gpx_member_open(member);
    if (status == GPX_OK)
        return GPX_OK;
    gpx_member_close(member);
    member->device = NULL;
    if (!all->may_skip || !is_unavailable(status))
        return status;
    gpx_error_save(&all->excuses[position], status);
    return GPX_OK;
}

static gpx_status note_skipped(gpx_roster *roster, const gpx_error *excuse) {
    char *longer;
    if (asprintf(&longer, "%s%s\n", roster->skipped ? roster->skipped : "", excuse->text) < 0)
        return GPX_OUT_OF_HOST_MEMORY("a group");
    free(roster->skipped);
    roster->skipped = longer;
    return GPX_OK;
}

static gpx_status open_all(gpx_roster *roster, candidates *all, size_t count) {
    /* Side by side, since making a context takes a tenth of a second or more. */
    gpx_status status = gpx_for_each(count, true, open_candidate, all);
    for (size_t i = 0; i < count; i++) {
        if (all->members[i].device)
            roster->members[roster->count++] = all->members[i];
        else if (status == GPX_OK)
            status = note_skipped(roster, &all->excuses[i]);
    }
    if (status != GPX_OK || roster->count > 0)
        return status;
    gpx_error_set(all->excuses[0].driver_error, "no device can be opened:\n%s", roster->skipped);
    return all->excuses[0].status;
}

gpx_status gpx_roster_fill(gpx_roster *roster, const gpx_group_options *options) {
    if (options->devices || options->device_count)
        return take_given(roster, options->devices, options->device_count);
    candidates all = {.may_skip = gpx_selection_is_blank(getenv("GPX_DEVICES"))};
    int count;
    GPX_TRY(gpx_device_select(NULL, all.indices, GPX_MOST_DEVICES, &count));
    GPX_TRY(make_room(roster, (size_t)count));
    all.members = roster->members;
    all.excuses = calloc((size_t)count, sizeof *all.excuses);
    if (!all.excuses)
        return GPX_OUT_OF_HOST_MEMORY("a group");
    gpx_status status = open_all(roster, &all, (size_t)count);
    free(all.excuses);
    return status;
}

void gpx_roster_close(const gpx_roster *roster) {
    for (uint32_t i = 0; i < roster->count; i++)
        gpx_member_close(&roster->members[i]);
    free(roster->members);
    free(roster->skipped);
}
