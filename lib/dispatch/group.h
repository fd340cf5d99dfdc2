#ifndef GPX_DISPATCH_GROUP_H
#define GPX_DISPATCH_GROUP_H

#include "dispatch/compact.h"
#include "dispatch/member.h"
#include "dispatch/roster.h"
#include "dispatch/turns.h"

#include <gpx/group.h>

struct gpx_group {
    _Atomic uint64_t users; /* the caller, its arrays, and the calls that are under way */
    gpx_turns turns;
    uint32_t host_threads;
    uint64_t device_memory_limit;
    bool is_tracing, isolates_arguments;
    char *skipped;           /* NULL if no device was */
    gpx_compactor compactor; /* under the turn */
    uint32_t size;
    gpx_member *members;
};

gpx_group *gpx_group_retain(gpx_group *group);

/* Waits for the group's turn, and keeps the group alive until it ends. */
gpx_status gpx_group_begin_turn(gpx_group *group);
void gpx_group_end_turn(gpx_group *group);

#endif
