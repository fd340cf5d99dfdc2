#ifndef GPX_GROUP_GROUP_H
#define GPX_GROUP_GROUP_H

#include "group/callbacks.h"
#include "group/hazards.h"
#include "group/member.h"
#include "group/member_list.h"
#include "group/own_kernels.h"
#include "group/turns.h"

#include <gpx/group.h>

enum { GPX_JOB_TRACK = 1 /* of blocking calls, in a trace */ };

/* How a group reaches its host pipeline, which is a higher layer. No job is running during either call. */
typedef struct gpx_pipeline_hooks {
    void (*trim)(struct gpx_pipeline_hooks *pipeline);
    void (*close)(struct gpx_pipeline_hooks *pipeline);
} gpx_pipeline_hooks;

struct gpx_group {
    _Atomic uint64_t users; /* the caller, its arrays and tasks, and the calls that are under way */
    gpx_turns turns;
    gpx_hazards hazards;
    gpx_pipeline_hooks *pipeline; /* under the turn; NULL until the first need */
    uint32_t host_threads;
    uint64_t device_memory_limit;
    bool is_tracing, isolates_arguments, learns;
    uint32_t trace_process;      /* the heading for its jobs, as wholes */
    char *skipped;               /* NULL if no device was */
    gpx_own_kernels own_kernels; /* under the turn */
    uint8_t *routes;             /* under the turn: see resident/routes.h */
    pthread_mutex_t shardings_lock;
    gpx_link shardings; /* of its live arrays, under that lock */
    uint32_t size;
    gpx_member *members;
};

gpx_group *gpx_group_retain(gpx_group *group);

/* Only that. It ends with gpx_turn_end. */
void gpx_group_take_turn(gpx_group *group);

/* For resident work: waits for the group's turn and for the tasks that hold shards, and keeps the group alive. */
gpx_status gpx_group_begin_turn(gpx_group *group);
void gpx_group_end_turn(gpx_group *group);

/* Waits for the work on its devices' first streams, and drains the group if that fails. */
gpx_status gpx_group_wait(gpx_group *group);

/* Waits for all its streams, whatever has gone wrong. */
void gpx_group_drain(gpx_group *group);

/* In the group's turn: waits for all tasks, and frees what the host pipeline keeps on the devices. */
void gpx_group_trim_pipeline(gpx_group *group);

/* The stream that orders a device's work from call to call. */
static inline gpx_stream *gpx_group_stream(const gpx_group *group, uint32_t member) {
    return group->members[member].streams[0];
}

/* The first member with that member's context. Partitions of one GPU share theirs. */
static inline uint32_t gpx_group_leader(const gpx_group *group, uint32_t member) {
    uint32_t leader = 0;
    while (group->members[leader].device->context != group->members[member].device->context)
        leader++;
    return leader;
}

#endif
