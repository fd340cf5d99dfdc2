/* Shares a job's chunks out among devices of unknown speed, so that they finish together. The caller locks.
 *
 * The first round is dealt evenly. After that a device asks whenever it has room, and gets a part of what is left in
 * proportion to its speed so far. So chunks shrink towards the end, where a slow device is turned away. */
#ifndef GPX_PLAN_DEALER_H
#define GPX_PLAN_DEALER_H

#include "plan/cut.h"

typedef struct gpx_hand {
    gpx_items territory;       /* the caller sets these two */
    gpx_sizes sizes;           /* with a depth of 0, it gets nothing */
    gpx_items opening;         /* its chunk of the first round, until it takes it */
    uint64_t queued, finished; /* weights */
    double speed;              /* weight per nanosecond; 0 until it has finished a chunk */
} gpx_hand;

typedef struct gpx_dealer {
    const gpx_plan *plan;
    gpx_hand *hands;
    uint32_t hand_count;
    gpx_items common; /* what is left for any device to take */
} gpx_dealer;

void gpx_dealer_start(gpx_dealer *dealer, const gpx_plan *plan, gpx_hand *hands, uint32_t hand_count);

/* The hand's next chunk. It is empty if there is none for this hand now, though there may be one later. */
gpx_items gpx_deal(gpx_dealer *dealer, gpx_hand *hand);

bool gpx_dealer_has_more(const gpx_dealer *dealer, const gpx_hand *hand);

/* `elapsed` is in nanoseconds since the start. */
void gpx_dealer_note_finished(const gpx_dealer *dealer, gpx_hand *hand, gpx_items chunk, uint64_t elapsed);

#endif
