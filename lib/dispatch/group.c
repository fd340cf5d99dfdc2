#include "dispatch/group.h"

#include "base/fork.h"
#include "base/sized.h"
#include "base/topology.h"
#include "base/trace.h"

#include <stdlib.h>

/* Takes over what the roster holds, unless there is no memory. */
static gpx_group *assemble(const gpx_roster *roster) {
    gpx_group *group = malloc(sizeof *group + roster->count * sizeof *group->members);
    if (!group)
        return NULL;
    *group = (gpx_group){.users = 1, .turns = GPX_TURNS_INITIALIZER, .skipped = roster->skipped, .size = roster->count};
    for (uint32_t i = 0; i < group->size; i++)
        group->members[i] = (gpx_member){roster->devices[i]};
    return group;
}

static gpx_status create(const gpx_group_options *options, gpx_group **group) {
    gpx_roster roster = {0};
    gpx_status status = gpx_roster_fill(&roster, options);
    *group = status == GPX_OK ? assemble(&roster) : NULL;
    if (*group)
        return GPX_OK;
    for (uint32_t i = 0; i < roster.count; i++)
        gpx_device_release(roster.devices[i]);
    free(roster.skipped);
    return status != GPX_OK ? status : GPX_OUT_OF_HOST_MEMORY("a group");
}

gpx_status gpx_group_open(const gpx_group_options *options, gpx_group **group) {
    GPX_REQUIRE_AND_CLEAR(group);
    GPX_TRY(gpx_check_not_forked());
    gpx_group_options ours = {0};
    if (options)
        GPX_TRY(gpx_sized_read("gpx_group_options", &ours, sizeof ours, options, options->struct_size));
    if (ours.host_threads == 0)
        GPX_TRY(gpx_default_host_threads(&ours.host_threads));
    bool is_tracing;
    GPX_TRY(gpx_trace_open(&is_tracing));

    gpx_group *made;
    GPX_TRY(create(&ours, &made));
    made->host_threads = ours.host_threads;
    made->device_memory_limit = ours.device_memory_limit;
    made->is_tracing = is_tracing;
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < made->size && status == GPX_OK; i++)
        status = gpx_member_open(&made->members[i]);
    if (status == GPX_OK)
        *group = made;
    else
        gpx_group_release(made);
    return status;
}

int gpx_group_size(const gpx_group *group) {
    return group ? (int)group->size : 0;
}

gpx_device *gpx_group_device(const gpx_group *group, int position) {
    return position >= 0 && position < gpx_group_size(group) ? group->members[position].device : NULL;
}

const char *gpx_group_skipped(const gpx_group *group) {
    return group && group->skipped ? group->skipped : "";
}

gpx_group *gpx_group_retain(gpx_group *group) {
    group->users++;
    return group;
}

void gpx_group_release(gpx_group *group) {
    if (!group || gpx_forked || --group->users > 0)
        return;
    gpx_compactor_destroy(&group->compactor);
    for (uint32_t i = 0; i < group->size; i++)
        gpx_member_close(&group->members[i]);
    pthread_cond_destroy(&group->turns.advanced);
    pthread_mutex_destroy(&group->turns.lock);
    free(group->skipped);
    free(group);
}

gpx_status gpx_group_begin_turn(gpx_group *group) {
    GPX_TRY(gpx_check_may_take_turn());
    gpx_turn_take(&gpx_group_retain(group)->turns);
    return GPX_OK;
}

void gpx_group_end_turn(gpx_group *group) {
    gpx_turn_end(&group->turns);
    gpx_group_release(group);
}

gpx_status gpx_group_sync(gpx_group *group) {
    GPX_REQUIRE(group);
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < group->size; i++) {
        if (status == GPX_OK)
            status = gpx_stream_sync(group->members[i].streams[0]);
        if (status != GPX_OK)
            gpx_member_drain(&group->members[i]);
    }
    gpx_group_end_turn(group);
    return status;
}

gpx_status gpx_group_trim(gpx_group *group) {
    GPX_REQUIRE(group);
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < group->size && status == GPX_OK; i++)
        status = gpx_member_trim(&group->members[i]);
    gpx_group_end_turn(group);
    return status;
}
