/* A count of happenings that threads can wait on. It starts as 0, and waiting is no cancellation point. */
#ifndef GPX_BASE_COUNTER_H
#define GPX_BASE_COUNTER_H

#include "base/clock.h"

#include <stdatomic.h>

/* A sleeper takes longer to wake than a small task takes to run. */
#define GPX_SPIN_FOR_A_TASK (200 * GPX_MICROSECOND)

typedef struct gpx_counter {
    _Atomic uint32_t word; /* twice the count, and 1 more if a thread sleeps on it */
} gpx_counter;

static inline uint32_t gpx_counter_read(const gpx_counter *counter) {
    return counter->word / 2;
}

/* A waiter may free the counter as soon as it has seen the new count. */
void gpx_counter_advance(gpx_counter *counter);

/* Waits until the count is not `seen`, spinning for up to `spin` nanoseconds before it sleeps. */
void gpx_counter_await(gpx_counter *counter, uint32_t seen, uint64_t spin);

#endif
