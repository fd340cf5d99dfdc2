/* One device's part in a running job: the pipeline itself.
 *
 * A lane never blocks. Each step moves its chunks on as far as they can go, so one thread can drive many lanes. A chunk
 * has a slot with a stream of its own, on which its upload, kernel and download are queued in turn. Chunks pass each
 * stage in the order that they were dealt, and different chunks are in different stages at once. */
#ifndef GPX_DISPATCH_LANE_H
#define GPX_DISPATCH_LANE_H

#include "dispatch/group.h"
#include "dispatch/slot.h"
#include "dispatch/timeline.h"

/* A conveyor, and how far the chunk that it is being fed has got. */
typedef struct gpx_feed {
    gpx_cursor cursor;
    gpx_transfer transfer;
    gpx_conveyor conveyor;
} gpx_feed;

typedef struct gpx_lane {
    gpx_group *group;
    gpx_member *member;
    uint32_t position;
    gpx_ledger *ledger;
    gpx_timeline *timeline;
    uint32_t depth;
    bool has_more; /* to be dealt */
    /* How many chunks have been dealt, have all their inputs on the conveyor, have been launched, have all their
     * outputs on the conveyor, and have finished. */
    uint64_t dealt, fed_in, launched, fed_out, finished;
    gpx_slot slots[GPX_DEEPEST_QUEUE];
    gpx_feed in, out;
} gpx_lane;

/* The member has been equipped for the lane's hand. `pointers` is room for 2 * GPX_DEEPEST_QUEUE to each argument. */
void gpx_lane_init(gpx_lane *lane, gpx_group *group, uint32_t position, gpx_ledger *ledger, gpx_crew *crew,
                   void **pointers);
gpx_status gpx_lane_start_timeline(gpx_lane *lane);

/* Sets `*moved` if it got anywhere. */
gpx_status gpx_lane_step(gpx_lane *lane, bool *moved);

static inline bool gpx_lane_is_finished(const gpx_lane *lane) {
    return !lane->has_more && lane->finished == lane->dealt;
}

/* After a failure, drain the member first. */
void gpx_lane_close(gpx_lane *lane);

/* The launch of a chunk of a job that has a kernel. */
gpx_shape gpx_chunk_shape(const gpx_job *job, uint64_t count);

#endif
