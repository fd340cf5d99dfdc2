#include "dispatch/group.h"

#include "base/fork.h"
#include "base/sized.h"
#include "base/topology.h"
#include "base/trace.h"
#include "dispatch/isolation.h"

#include <stdlib.h>

static gpx_status create(const gpx_group_options *options, gpx_group **group) {
    gpx_roster roster = {0};
    gpx_status status = gpx_roster_fill(&roster, options);
    *group = status == GPX_OK ? malloc(sizeof **group) : NULL;
    if (!*group) {
        gpx_roster_close(&roster);
        return status != GPX_OK ? status : GPX_OUT_OF_HOST_MEMORY("a group");
    }
    **group = (gpx_group){.users = 1,
                          .turns = GPX_TURNS_INITIALIZER,
                          .host_threads = options->host_threads,
                          .device_memory_limit = options->device_memory_limit,
                          .skipped = roster.skipped,
                          .size = roster.count,
                          .members = roster.members};
    return GPX_OK;
}

gpx_status gpx_group_open(const gpx_group_options *options, gpx_group **group) {
    GPX_REQUIRE_AND_CLEAR(group);
    GPX_TRY(gpx_check_not_forked());
    gpx_group_options ours = {0};
    if (options)
        GPX_TRY(gpx_sized_read("gpx_group_options", &ours, sizeof ours, options, options->struct_size));
    if (ours.host_threads == 0)
        GPX_TRY(gpx_default_host_threads(&ours.host_threads));
    bool is_tracing, isolates_arguments;
    GPX_TRY(gpx_isolation_is_wanted(&isolates_arguments));
    GPX_TRY(gpx_trace_open(&is_tracing));
    GPX_TRY(create(&ours, group));
    (*group)->is_tracing = is_tracing;
    (*group)->isolates_arguments = isolates_arguments;
    return GPX_OK;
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
    gpx_roster_close(&(gpx_roster){group->members, group->size, group->skipped});
    pthread_cond_destroy(&group->turns.advanced);
    pthread_mutex_destroy(&group->turns.lock);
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
    gpx_turn_end(&group->turns);
    /* After the turn, since the destructor of a stream's slot may ask for one. */
    for (uint32_t i = 0; i < group->size && status == GPX_OK; i++)
        status = gpx_device_trim(group->members[i].device);
    gpx_group_release(group);
    return status;
}
