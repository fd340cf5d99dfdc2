/* Runs one job on each number of devices. */
#ifndef BENCH_SCALING_MEASURE_H
#define BENCH_SCALING_MEASURE_H

#include "harness/map.h"
#include "scaling/results.h"

/* What all the jobs share. */
typedef struct rig {
    int device_count, rounds;
    arrays pageable, pinned; /* without --pinned, jobs use the first */
    lane lanes[MAX_DEVICES];
    gpx_group *groups[MAX_DEVICES]; /* of the first 1, 2, 3... devices */
} rig;

void open_rig(rig *opened, const machine *devices, const options *chosen);
void close_rig(rig *opened);

/* The job on the first device. */
map rig_job(const rig *on, gpx_kernel *kernel, size_t bytes);
void measure_series(const rig *on, const char *name, map job, series *found);

#endif
