/* The process-wide pool of threads that copy between callers' memory and the staging rings. They never call the driver.
 * Whoever posts a task also helps with it, so a task completes even if the pool has no thread at all. */
#ifndef GPX_BASE_COPIERS_H
#define GPX_BASE_COPIERS_H

#include "base/rows.h"

#include <stdatomic.h>

/* One caller's claim on the pool. */
typedef struct gpx_crew {
    uint32_t most_helpers;
    bool saturates_memory; /* with the copies of each device alone */
    _Atomic uint32_t busy_helpers;
} gpx_crew;

/* For at most `threads` in all, among them the `posters` that drive the devices. */
gpx_crew gpx_crew_of(uint32_t threads, uint32_t posters, uint32_t devices);

/* A copy that several threads share out in slices. It must stay in place until it is done. */
typedef struct gpx_copy_task {
    gpx_row_copy copy;
    gpx_crew *crew;
    uint64_t slice_bytes;
    uint64_t claimed;           /* under the pool's lock */
    struct gpx_copy_task *next; /* under the pool's lock */
    _Atomic uint64_t unfinished;
} gpx_copy_task;

/* Starts the copy. A short one is done on the spot. */
void gpx_copiers_post(gpx_copy_task *task, const gpx_row_copy *copy, gpx_crew *crew);

/* One step of a wait: copies a slice of the crew's tasks on the calling thread, or if none is left, gpx_back_off. */
void gpx_copiers_help_or_back_off(gpx_crew *crew, uint64_t *waiting_since);

static inline bool gpx_copy_task_is_done(const gpx_copy_task *task) {
    return task->unfinished == 0;
}

#endif
