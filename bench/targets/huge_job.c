/* A job with more items than 32 bits can count. An item is a byte. */
#include "targets/cases.h"

#include "harness/threads.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct stamping {
    const setup *run;
    size_t items;
    const unsigned char *x;
    unsigned char *y;
    _Atomic size_t wrong;
} stamping;

static unsigned char stamped(const stamping *job, size_t index) {
    return job->x[index] ^ (unsigned char)(index * 0x9e3779b97f4a7c15U >> 56);
}

/* Any byte can be a right one, so no single value would do as poison. */
static void spoil_share(void *state, size_t first, size_t end) {
    const stamping *job = state;
    for (size_t i = first; i < end; i++)
        job->y[i] = (unsigned char)~stamped(job, i);
}

static void spoil_output(void *state) {
    stamping *job = state;
    run_shares(job->items, MIB, spoil_share, job);
}

static void run_stamps(void *state) {
    const stamping *job = state;
    gpx_arg args[] = {GPX_IN(job->x), GPX_OUT(job->y), {GPX_ARG_COUNT, .size = 8}, {GPX_ARG_FIRST, .size = 8}};
    gpx_job description = {GPX_JOB(job->items, args), .kernel = kernel_named(job->run->module, "stamp")};
    require(gpx_scatter_gather(job->run->group, &description));
}

static void count_wrong(void *state, size_t first, size_t end) {
    stamping *job = state;
    size_t wrong = 0;
    for (size_t i = first; i < end; i++)
        wrong += job->y[i] != stamped(job, i);
    job->wrong += wrong;
}

static bool check_stamps(void *state) {
    stamping *job = state;
    run_shares(job->items, MIB, count_wrong, job);
    return job->wrong == 0;
}

void case_huge_job(setup *run) {
    arrays host = shared_pageable(run, huge_size(run));
    stamping job = {run, huge_size(run), (const unsigned char *)host.x, (unsigned char *)host.y};
    printf("one job of %zu items in malloc memory\n", job.items);
    double seconds = take_turn(&(contender){"libgpx", &job, spoil_output, run_stamps, check_stamps});
    printf("  libgpx %s | every byte is right\n", seconds_text(seconds).text);
}
