#include "scaling/measure.h"

#include "harness/text.h"
#include "scaling/staging.h"

#include <sys/param.h>

/* The contenders for each number of devices. */
enum { LIBGPX, PLAIN, LINK, KERNEL, WAYS };

void open_rig(rig *opened, const machine *devices, const options *chosen) {
    size_t items = 0;
    for (int i = 0; i < chosen->size_count; i++)
        items = MAX(items, chosen->sizes[i] / sizeof(float));
    *opened = (rig){devices->count, chosen->rounds};
    for (int i = 0; i < devices->count; i++) {
        /* A device's share is largest when it is the last one in use. */
        size_t share = (items / (size_t)(i + 1) + 1) * sizeof(float);
        opened->lanes[i] = open_lane(devices->devices[i], share, share);
        opened->groups[i] = open_group(devices, i + 1);
    }
    opened->pinned = pinned_arrays(devices->devices[0], items);
    if (!chosen->pinned)
        grow_pageable_arrays(&opened->pageable, items);
}

void close_rig(rig *opened) {
    free_arrays(&opened->pageable);
    free_arrays(&opened->pinned);
    for (int i = 0; i < opened->device_count; i++) {
        gpx_group_release(opened->groups[i]);
        close_lane(&opened->lanes[i]);
    }
}

map rig_job(const rig *on, gpx_kernel *kernel, size_t bytes) {
    return (map){
        .kernel = kernel,
        .items = bytes / sizeof(float),
        .host = on->pageable.items > 0 ? on->pageable : on->pinned,
        .pinned = on->pinned,
        .group = on->groups[0],
        .lanes = on->lanes,
        .lane_count = 1,
    };
}

static const contender *slower(const contender *one, const contender *other) {
    return other && time_of(other).median > time_of(one).median ? other : one;
}

static point summarise(const map *job, const contender ways[WAYS], const contender *on_one_device,
                       const contender *host_copies) {
    const contender *bound = slower(slower(&ways[LINK], &ways[KERNEL]), host_copies);
    point found = {
        .devices = job->lane_count,
        .seconds = time_of(&ways[LIBGPX]),
        .speedup = ratio_of(on_one_device, &ways[LIBGPX]),
        .plain_seconds = time_of(&ways[PLAIN]).median,
        .gain_over_plain = ratio_of(&ways[PLAIN], &ways[LIBGPX]),
        .link_seconds = time_of(&ways[LINK]).median,
        .kernel_seconds = time_of(&ways[KERNEL]).median,
        .host_copy_seconds = host_copies ? time_of(host_copies).median : 0,
        .bound = bound->name,
        .bound_share = ratio_of(bound, &ways[LIBGPX]).median,
    };
    found.efficiency = found.speedup.median / found.devices;
    found.link_rate = (double)(job->items * sizeof(float)) / found.link_seconds;
    return found;
}

void measure_series(const rig *on, const char *name, map job, series *found) {
    map jobs[MAX_DEVICES];
    contender all[MAX_DEVICES * WAYS + 1];
    int count = 0;
    for (int i = 0; i < on->device_count; i++) {
        jobs[i] = job;
        jobs[i].group = on->groups[i];
        jobs[i].lane_count = i + 1;
        all[count + LIBGPX] = map_with_libgpx(&jobs[i]);
        all[count + PLAIN] = map_with_plain_calls(&jobs[i]);
        all[count + LINK] = map_link_alone(&jobs[i]);
        all[count + KERNEL] = map_kernel_alone(&jobs[i]);
        count += WAYS;
    }
    const contender *host_copies = job.host.pinned ? NULL : &all[count];
    staging copies = {job.host, job.items};
    if (host_copies)
        all[count++] = host_copies_alone(&copies);

    *found = (series){name, job.items * sizeof(float), job.steps};
    char progress[256];
    snprintf(progress, sizeof progress, "%s, %s", name, bytes_text(found->bytes).text);
    race(all, count, on->rounds, progress);
    for (int i = 0; i < on->device_count; i++)
        found->points[i] = summarise(&jobs[i], &all[i * WAYS], &all[LIBGPX], host_copies);
}
