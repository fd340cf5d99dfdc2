/* The large job under each variant of staging, beside the library's own choice among them. No public option forces a
 * variant, so this reaches into the device's record, and works only with the library that it was built with. */
#include "device/device.h"
#include "harness/threads.h"
#include "targets/cases.h"

#include <stdio.h>
#include <unistd.h>

enum { CHOICE = GPX_VARIANTS, LINK, TOUCH, TOUCHING_THREADS = 16 };

typedef struct forced_map {
    map job; /* first, so that this serves as the state of a map's contender */
    gpx_tuner *tuner;
    int variant;
} forced_map;

static void run_forced(void *state) {
    forced_map *own = state;
    own->tuner->forced = own->variant;
    map_with_libgpx(&own->job).run(state);
    own->tuner->forced = GPX_NO_VARIANT;
}

/* Fills in the contenders up to the link. */
static void enter_variants(setup *run, map *job, const char *const *names, forced_map *states, contender *all) {
    job->pinned = shared_pinned(run);
    for (int variant = 0; variant < GPX_VARIANTS; variant++) {
        states[variant] = (forced_map){*job, &run->device->context->tuner, variant};
        all[variant] = renamed(map_with_libgpx(&states[variant].job), names[variant]);
        all[variant].run = run_forced;
    }
    all[CHOICE] = map_with_libgpx(job);
    all[LINK] = map_link_alone(job);
}

static void print_against(const setup *run, const contender *all, const contender *bound, target goal,
                          bool faults_pages) {
    for (int i = 0; i <= CHOICE; i++)
        print_ratio(&all[i], bound, i == CHOICE ? goal : FOR_INFORMATION);
    const gpx_contest *contest = &run->device->context->tuner.contests[true][1 + faults_pages];
    printf("  libgpx ends on: %s. Its own times for a window:", all[contest->best].name);
    for (int variant = 0; variant < GPX_VARIANTS; variant++)
        printf(" %s", seconds_text((double)contest->costs[variant] * 1e-9).text);
    putchar('\n');
}

static void race_into_touched_pages(setup *run, map job) {
    static const char *const names[] = {"cached uploads", "streamed uploads", "short download ring"};
    forced_map states[GPX_VARIANTS];
    contender all[LINK + 1];
    enter_variants(run, &job, names, states, all);
    run_race(run, all, COUNT_OF(all));
    /* Cached uploads lose only where others fight for the shared cache. */
    bool is_busy = ratio_of(&all[GPX_CACHED_UPLOADS], &all[GPX_STREAMED_UPLOADS]).median > 1.1;
    printf("  The host looks %s.\n", is_busy ? "busy" : "quiet");
    print_against(run, all, &all[LINK], at_most(run, is_busy ? 1.3 : 1.15), false);
}

static void touch_share(void *state, int index) {
    const map *job = state;
    size_t end = share_start(job->items, index + 1, TOUCHING_THREADS), step = (size_t)getpagesize() / sizeof(float);
    for (size_t i = share_start(job->items, index, TOUCHING_THREADS); i < end; i += step)
        job->host.y[i] = 1;
}

static void touch_output(void *state) {
    run_threads(TOUCHING_THREADS, touch_share, state);
}

static bool is_touched(void *state) {
    const map *job = state;
    return job->host.y[share_start(job->items, TOUCHING_THREADS - 1, TOUCHING_THREADS)] == 1;
}

static void race_into_untouched_pages(setup *run, map job) {
    static const char *const names[] = {"cached, faults ahead", "streamed, faults ahead", "faults while copying"};
    map_output(&job);
    forced_map states[GPX_VARIANTS];
    contender all[TOUCH + 1];
    enter_variants(run, &job, names, states, all);
    for (int i = 0; i <= CHOICE; i++)
        all[i].prepare = drop_output_pages;
    all[TOUCH] = (contender){"touching on 16 threads", &job, drop_output_pages, touch_output, is_touched};
    run_race(run, all, COUNT_OF(all));

    contender both = {.name = "link and touching", .rounds = run->rounds};
    for (int round = 0; round < run->rounds; round++)
        both.seconds[round] = all[LINK].seconds[round] + all[TOUCH].seconds[round];
    print_against(run, all, &both, at_most(run, 1), true);
    unmap_output(&job);
}

void case_staging(setup *run) {
    printf("the job over %s of malloc memory, and then into pages that were never touched\n",
           bytes_text(run->size).text);
    lane plain = open_lane(run->device, run->size, run->size);
    map job = scale_job(run, shared_pageable(run, run->size), run->size, &plain);
    race_into_touched_pages(run, job);
    race_into_untouched_pages(run, job);
    close_lane(&plain);
}
