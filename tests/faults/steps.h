/* The steps that scenarios are made of. */
#ifndef GPX_TESTS_STEPS_H
#define GPX_TESTS_STEPS_H

#include "base/error.h"
#include "faults/scenarios.h"

/* device_steps.c */
step find_devices, open_streams, use_events, use_partitions, trim_devices, load_modules, link_and_find_names,
    copy_source, launch_kernel, copy_pageable, copy_pinned, fill_memory, copy_between_devices;

/* job_steps.c */
step open_group, connect_group, open_connected_group, open_isolating_group, trim_group, pin_memory, run_empty_chunks,
    run_kernel, run_halos_and_strides, run_staged_body, run_tasks, run_reduction, run_ragged, run_variable,
    scatter_arrays, queue_stencil, gather_stencil, run_with_replicated_array, run_with_gathered_array, lend_shard,
    run_loop, set_variable, make_planes, run_resident_planes;

/* Makes a handle unless it is there. A failure must leave it NULL, or it would be used and released. */
#define MAKE(handle, call) GPX_TRY((handle) ? GPX_OK : (call))

/* Gives the first `words` of x values that no earlier call gave, and clears those of y. */
static inline void renew(caller_memory *memory, size_t words) {
    static uint32_t round;
    round++;
    for (uint32_t i = 0; i < words; i++) {
        memory->x[i] = (i + round) * 2654435761u;
        memory->y[i] = 0;
    }
}

#endif
