/* What `scaling` found, and the three forms in which it shows that. */
#ifndef BENCH_SCALING_RESULTS_H
#define BENCH_SCALING_RESULTS_H

#include "harness/machine.h"
#include "harness/race.h"
#include "scaling/options.h"

#include <stdio.h>

/* A job on some number of devices. */
typedef struct point {
    int devices;
    spread seconds, speedup;
    double efficiency;
    double plain_seconds;
    spread gain_over_plain;
    double link_seconds, kernel_seconds;
    double link_rate;         /* in bytes per second, each way */
    double host_copy_seconds; /* 0 for pinned memory, which needs none */
    const char *bound;        /* the slowest of those three stages */
    double bound_share;       /* its time over the job's */
} point;

/* A job on 1, 2, 3... devices. */
typedef struct series {
    const char *name; /* may be the user's text */
    size_t bytes;
    uint32_t steps; /* additions per item in the arithmetic-bound job; else 0 */
    point points[MAX_DEVICES];
} series;

typedef struct results {
    const options *options;
    const machine *machine;
    series jobs[2 * MAX_SIZES];
    int job_count;
} results;

static inline const char *memory_kind(const results *all) {
    return all->options->pinned ? "pinned" : "pageable";
}

void print_table(const results *all, const series *job);
void print_json(const results *all);
void write_plot(FILE *svg, const results *all);

#endif
