/* The library's own threads. They last as long as the process, and sleep while there is nothing to do. */
#ifndef GPX_BASE_THREADS_H
#define GPX_BASE_THREADS_H

#include <gpx/status.h>

#include <stdbool.h>

/* Starts a detached thread that leaves signals to the application's threads. */
bool gpx_thread_start(const char *name, void *(*run)(void *), void *argument);

/* A function that has a thread to itself, so it may block. */
typedef struct gpx_errand gpx_errand;

/* Returns NULL if no thread is to be had: the caller then does the work itself. */
gpx_errand *gpx_errand_start(void (*run)(void *), void *argument);
void gpx_errand_join(gpx_errand *errand);

/* Calls `run` for each index below `count`, all at once if `in_parallel`. Reports the failure of the lowest index. */
gpx_status gpx_for_each(size_t count, bool in_parallel, gpx_status (*run)(void *shared, size_t index), void *shared);

#endif
