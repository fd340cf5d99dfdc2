/* gpx_copy of pageable memory, beside the driver's own copies. */
#include "targets/cases.h"

#include <stdio.h>

/* Uploads go to the lane's input. Downloads come from its output, which holds x. */
typedef struct copy {
    const lane *on;
    arrays host;
    float *readback; /* where the driver puts an upload, to be checked */
    size_t items, bytes;
} copy;

static void prepare_upload(void *state) {
    const copy *job = state;
    set_device_bytes(job->on, job->on->input, POISON, job->bytes);
}

static void upload_with_libgpx(void *state) {
    const copy *job = state;
    require(gpx_copy(job->on->leases[0], (void *)(uintptr_t)job->on->input, job->host.x, job->bytes));
    require(gpx_stream_sync(job->on->leases[0]));
}

static void upload_with_driver(void *state) {
    const copy *job = state;
    upload(job->on, job->on->input, job->host.x, job->bytes);
}

static bool check_upload(void *state) {
    const copy *job = state;
    poison(job->readback, job->bytes);
    download(job->on, job->readback, job->on->input, job->bytes);
    return follows_input(job->readback, job->items, 1, 0);
}

static void prepare_download(void *state) {
    const copy *job = state;
    poison(job->host.y, job->bytes);
}

static void download_with_libgpx(void *state) {
    const copy *job = state;
    require(gpx_copy(job->on->leases[0], job->host.y, (void *)(uintptr_t)job->on->output, job->bytes));
    require(gpx_stream_sync(job->on->leases[0]));
}

static void download_with_driver(void *state) {
    const copy *job = state;
    download(job->on, job->host.y, job->on->output, job->bytes);
}

static bool check_download(void *state) {
    const copy *job = state;
    return follows_input(job->host.y, job->items, 1, 0);
}

enum { LIBGPX, PAGEABLE, PINNED, WAYS };

static void race_one_way(const setup *run, contender all[WAYS], double least_gain) {
    race(all, WAYS, run->rounds, NULL);
    for (int i = 0; i < WAYS; i++)
        printf("%s%s %.3g GB/s", i == 0 ? "  " : " | ", all[i].name, (double)run->size / time_of(&all[i]).median / 1e9);
    putchar('\n');
    print_ratio(&all[PAGEABLE], &all[LIBGPX], at_least(run, least_gain));
    print_ratio(&all[LIBGPX], &all[PINNED], FOR_INFORMATION);
}

void case_copy(setup *run) {
    printf("%s of malloc memory each way\n", bytes_text(run->size).text);
    lane on = open_lane(run->device, run->size, run->size);
    copy pageable = {&on, shared_pageable(run, run->size), shared_pinned(run).y, run->size / sizeof(float), run->size};
    copy pinned = pageable;
    pinned.host = shared_pinned(run);
    upload(&on, on.output, pinned.host.x, run->size);

    contender up[WAYS] = {
        {"gpx_copy up", &pageable, prepare_upload, upload_with_libgpx, check_upload},
        {"driver", &pageable, prepare_upload, upload_with_driver, check_upload},
        {"driver, pinned", &pinned, prepare_upload, upload_with_driver, check_upload},
    };
    race_one_way(run, up, 4);
    contender down[WAYS] = {
        {"gpx_copy down", &pageable, prepare_download, download_with_libgpx, check_download},
        {"driver", &pageable, prepare_download, download_with_driver, check_download},
        {"driver, pinned", &pinned, prepare_download, download_with_driver, check_download},
    };
    race_one_way(run, down, 2.5);
    close_lane(&on);
}

/* The driver's own copies are the other half of each check, so two mistakes of libgpx cannot cancel out. */
void case_huge_copy(setup *run) {
    size_t bytes = huge_size(run);
    printf("one gpx_copy of %zu bytes of malloc memory each way\n", bytes);
    lane on = open_lane(run->device, bytes, bytes);
    arrays host = shared_pageable(run, bytes);
    copy job = {&on, host, host.y, bytes / sizeof(float), bytes};
    upload(&on, on.output, host.x, bytes);
    double up = take_turn(&(contender){"gpx_copy up", &job, prepare_upload, upload_with_libgpx, check_upload});
    double down =
        take_turn(&(contender){"gpx_copy down", &job, prepare_download, download_with_libgpx, check_download});
    printf("  up %s | down %s | every byte is right\n", seconds_text(up).text, seconds_text(down).text);
    close_lane(&on);
}
