/* How well an arithmetic-bound job is shared out among equal devices, and among unequal ones. */
#include "targets/cases.h"

#include <stdio.h>

void case_partitions(setup *run) {
    enum { ON_ONE, ON_ALL, PLAIN_ON_ONE, PLAIN_ON_ALL };
    size_t bytes = run->size / 32;
    machine parts;
    partition_machine(&parts, &run->machine, PARTITIONS);
    lane lanes[PARTITIONS];
    for (int i = 0; i < PARTITIONS; i++)
        lanes[i] = open_lane(parts.devices[i], bytes, bytes);
    map on_one = scale_job(run, shared_pageable(run, bytes), bytes, lanes);
    on_one.pinned = on_one.host;
    on_one.kernel = run->burn;
    make_arithmetic_bound(&on_one, &parts);
    printf("%u additions per item over %s of malloc memory, on %s\n", on_one.steps, bytes_text(bytes).text, parts.kind);
    map on_all = on_one;
    on_all.lane_count = PARTITIONS;
    on_one.group = open_group(&parts, 1);
    on_all.group = open_group(&parts, PARTITIONS);

    contender all[] = {
        renamed(map_with_libgpx(&on_one), "one partition"),
        renamed(map_with_libgpx(&on_all), "all of them"),
        renamed(map_with_plain_calls(&on_one), "plain calls on one"),
        renamed(map_with_plain_calls(&on_all), "plain calls on all"),
    };
    run_race(run, all, COUNT_OF(all));
    print_ratio(&all[ON_ONE], &all[ON_ALL], at_least(run, 7.5));
    print_ratio(&all[PLAIN_ON_ONE], &all[PLAIN_ON_ALL], FOR_INFORMATION);
    gpx_group_release(on_one.group);
    gpx_group_release(on_all.group);
    for (int i = 0; i < PARTITIONS; i++)
        close_lane(&lanes[i]);
    close_machine(&parts);
}

/* The ideal is the time at the sum of the rates at which each device runs the bare kernel. */
void case_unequal(setup *run) {
    machine every;
    open_machine(&every, NULL, MAX_DEVICES);
    if (every.count < 2)
        errx(EXIT_FAILURE, "this case needs two devices or more: try it under gpx-sim -n 3 --speeds 1,1,4");
    size_t bytes = is_simulated(run) ? 4 * run->size : run->size / 16;
    printf("%zu items, on %s and not the first alone\n", bytes / sizeof(float), every.kind);

    map together = scale_job(run, shared_pageable(run, bytes), bytes, NULL);
    together.pinned = together.host;
    together.kernel = run->burn;
    together.steps = is_simulated(run) ? 1 : 1 << 19;
    together.group = open_group(&every, every.count);
    lane lanes[MAX_DEVICES];
    map alone[MAX_DEVICES];
    contender all[1 + MAX_DEVICES] = {map_with_libgpx(&together)};
    for (int i = 0; i < every.count; i++) {
        lanes[i] = open_lane(every.devices[i], bytes, bytes);
        alone[i] = together;
        alone[i].lanes = &lanes[i];
        alone[i].lane_count = 1;
        all[1 + i] = renamed(map_kernel_alone(&alone[i]), "one alone");
    }
    run_race(run, all, 1 + every.count);

    contender ideal = {.name = "the ideal time", .rounds = run->rounds};
    for (int round = 0; round < run->rounds; round++) {
        double rate = 0;
        for (int i = 0; i < every.count; i++)
            rate += 1 / all[1 + i].seconds[round];
        ideal.seconds[round] = 1 / rate;
    }
    print_ratio(&all[0], &ideal, (target){AT_MOST, 1.1, .unjudged = every.platform == ON_VIEWS});
    for (int i = 0; i < every.count; i++)
        close_lane(&lanes[i]);
    gpx_group_release(together.group);
    close_machine(&every);
}
