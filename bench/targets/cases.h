/* The cases of `targets`, and what they share. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "harness/machine.h"
#include "harness/map.h"
#include "harness/text.h"
#include "harness/verdict.h"

/* The size that the targets speak of. */
#define FULL_SIZE GIB
enum { PARTITIONS = 8 };

typedef struct setup {
    machine machine; /* one device */
    gpx_device *device;
    gpx_group *group;
    gpx_module *module;
    gpx_kernel *scale, *burn;
    size_t size; /* of the large job's input, in bytes */
    int rounds;  /* of the case that is running */
    /* Kept from case to case, because first touching and pinning memory take longer than most cases. */
    arrays pageable, pinned;
} setup;

void open_setup(setup *run, size_t size);
void close_setup(setup *run);

bool is_simulated(const setup *run);
/* The shared arrays: pageable ones of at least that many bytes, and pinned ones of the large job's size. */
arrays shared_pageable(setup *run, size_t bytes);
arrays shared_pinned(setup *run);
/* At the full size, a little more than 32 bits can count. */
size_t huge_size(const setup *run);
/* y = 2x + 1 over `bytes` of the arrays. Without a lane, only libgpx can run it. */
map scale_job(const setup *run, arrays host, size_t bytes, const lane *plain);

/* Gives the job an output whose pages `drop_output_pages` can take away. */
void map_output(map *job);
void drop_output_pages(void *job);
void unmap_output(const map *job);

/* Targets that are judged only on a GPU at the full size. */
target at_least(const setup *run, double value);
target at_most(const setup *run, double value);
#define FOR_INFORMATION ((target){NO_TARGET})

/* Races, and prints the times. */
void run_race(const setup *run, contender *all, int count);
/* Races contenders whose run is that many steps, and leaves and prints the times of one step. */
void race_steps(const setup *run, contender *all, int count, int steps);

/* jobs.c */
void case_pageable(setup *run);
void case_pinned(setup *run);
void case_untouched(setup *run);
void case_sizes(setup *run);
void case_overlap(setup *run);
/* balance.c */
void case_partitions(setup *run);
void case_unequal(setup *run);
/* frames.c */
void case_frames(setup *run);
void case_repeats(setup *run);
/* hosts.c */
void case_two_cpus(setup *run);
void case_busy(setup *run);
/* copy.c */
void case_copy(setup *run);
void case_huge_copy(setup *run);
/* calls.c */
void case_launch(setup *run);
void case_lookup(setup *run);
void case_lease(setup *run);
void case_threads(setup *run);
/* resources.c */
void case_idle(setup *run);
void case_memory(setup *run);
void case_growth(setup *run);
/* cg.c */
void case_cg(setup *run);
void case_cg_large(setup *run);
void case_cg_bits(setup *run);
/* A file each. */
void case_staging(setup *run);
void case_reading(setup *run);
void case_trace(setup *run);
void case_huge_job(setup *run);
void case_shapes(setup *run);
void case_filter(setup *run);
void case_jacobi(setup *run);
void case_jacobi_loop(setup *run);
void case_k_means(setup *run);
void case_monte_carlo(setup *run);

#endif
