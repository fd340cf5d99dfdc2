#include "group/group.h"

#include "base/cancellation.h"
#include "base/fork.h"
#include "base/settings.h"
#include "base/sized.h"
#include "base/topology.h"
#include "base/trace.h"

#include <stdlib.h>

static gpx_status create(const gpx_group_options *options, gpx_group **group) {
    gpx_member_list list = {0};
    gpx_status status = gpx_member_list_fill(&list, options);
    *group = status == GPX_OK ? malloc(sizeof **group) : NULL;
    if (!*group) {
        gpx_member_list_close(&list);
        return status != GPX_OK ? status : GPX_OUT_OF_HOST_MEMORY("a group");
    }
    **group = (gpx_group){.users = 1,
                          .host_threads = options->host_threads,
                          .device_memory_limit = options->device_memory_limit,
                          .skipped = list.skipped,
                          .shardings_lock = PTHREAD_MUTEX_INITIALIZER,
                          .size = list.count,
                          .members = list.members};
    gpx_turns_init(&(*group)->turns);
    gpx_hazards_init(&(*group)->hazards);
    gpx_list_init(&(*group)->shardings);
    return GPX_OK;
}

static void add_headings(gpx_group *group) {
    group->trace_process = gpx_trace_add_process("jobs");
    gpx_trace_add_track(group->trace_process, GPX_JOB_TRACK, "calls");
    for (uint32_t i = 0; i < group->size; i++)
        group->members[i].trace_process = gpx_trace_add_process(group->members[i].device->name);
}

gpx_status gpx_group_open(const gpx_group_options *options, gpx_group **group) {
    GPX_DEFER_CANCELLATION;
    GPX_REQUIRE_AND_CLEAR(group);
    GPX_TRY(gpx_check_not_forked());
    gpx_group_options ours = {0};
    if (options)
        GPX_TRY(gpx_sized_read("gpx_group_options", &ours, sizeof ours, options, options->struct_size));
    if (ours.host_threads == 0)
        GPX_TRY(gpx_default_host_threads(&ours.host_threads));
    bool is_tracing, isolates_arguments = false, learns = true;
    GPX_TRY(gpx_read_switch("GPX_ISOLATE_ARGS", getenv("GPX_ISOLATE_ARGS"), &isolates_arguments));
    GPX_TRY(gpx_read_switch("GPX_LEARN", getenv("GPX_LEARN"), &learns));
    GPX_TRY(gpx_trace_open(&is_tracing));
    GPX_TRY(create(&ours, group));
    (*group)->is_tracing = is_tracing;
    (*group)->isolates_arguments = isolates_arguments;
    (*group)->learns = learns;
    if (is_tracing)
        add_headings(*group);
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
    if (group->pipeline)
        group->pipeline->close(group->pipeline);
    gpx_own_kernels_release(&group->own_kernels);
    free(group->routes);
    pthread_mutex_destroy(&group->shardings_lock);
    gpx_member_list_close(&(gpx_member_list){group->members, group->size, group->skipped});
    gpx_hazards_destroy(&group->hazards);
    gpx_turns_destroy(&group->turns);
    free(group);
}

void gpx_group_take_turn(gpx_group *group) {
    gpx_turn_take(&group->turns);
    gpx_hazards_begin_turn(&group->hazards);
}

gpx_status gpx_group_begin_turn(gpx_group *group) {
    GPX_TRY(gpx_check_may_take_turn());
    gpx_group_take_turn(gpx_group_retain(group));
    gpx_await_shard_holders(&group->hazards);
    return GPX_OK;
}

void gpx_group_end_turn(gpx_group *group) {
    gpx_turn_end(&group->turns);
    gpx_group_release(group);
}

void gpx_group_drain(gpx_group *group) {
    for (uint32_t i = 0; i < group->size; i++)
        gpx_member_drain(&group->members[i]);
}

gpx_status gpx_group_wait(gpx_group *group) {
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < group->size && status == GPX_OK; i++)
        status = gpx_stream_sync(gpx_group_stream(group, i));
    if (status != GPX_OK)
        gpx_group_drain(group);
    return status;
}

gpx_status gpx_group_sync(gpx_group *group) {
    GPX_REQUIRE(group);
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_await_all_tasks(&group->hazards);
    gpx_status status = gpx_group_wait(group);
    gpx_group_end_turn(group);
    return status;
}

void gpx_group_trim_pipeline(gpx_group *group) {
    gpx_await_all_tasks(&group->hazards);
    if (group->pipeline)
        group->pipeline->trim(group->pipeline);
}

gpx_status gpx_group_trim(gpx_group *group) {
    GPX_REQUIRE(group);
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_group_trim_pipeline(group);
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
