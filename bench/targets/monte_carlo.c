/* The Monte Carlo example's kernel on equal partitions of one device. */
#include "targets/cases.h"

#include "random_walk.h"

#include <inttypes.h>
#include <stdio.h>

enum { BLOCK_THREADS = 512 };

typedef struct outcome {
    uint64_t total, record;
} outcome;

typedef struct walks {
    gpx_kernel *kernel;
    uint64_t paths, seed;
    gpx_group *group;
    outcome found, right;
} walks;

/* By one plain launch on the whole device. The CPU confirms the record. */
static outcome right_outcome(gpx_device *device, walks *job) {
    outcome right;
    uint64_t first = 0;
    lane on = open_lane(device, sizeof right.total, sizeof right.record);
    set_device_bytes(&on, on.input, 0, sizeof right.total);
    set_device_bytes(&on, on.output, 0, sizeof right.record);
    enter_lane(&on);
    launch_plainly(&on, function_on(device, job->kernel), job->paths,
                   (void *[]){&job->paths, &first, &job->seed, &on.input, &on.output});
    leave_lane();
    download(&on, &right.total, on.input, sizeof right.total);
    download(&on, &right.record, on.output, sizeof right.record);
    close_lane(&on);
    uint64_t path = right.record % (UINT64_C(1) << WALK_INDEX_BITS);
    if (right.total == 0 || walk_peak(job->seed, path) != right.record >> WALK_INDEX_BITS)
        errx(EXIT_FAILURE, "wrong result from a plain launch");
    return right;
}

static void poison_outcome(void *state) {
    walks *job = state;
    poison(&job->found, sizeof job->found);
}

static void run_walks(void *state) {
    walks *job = state;
    gpx_arg args[] = {
        {GPX_ARG_COUNT, .size = 8},    {GPX_ARG_FIRST, .size = 8},     GPX_VALUE(job->seed),
        GPX_SUM(&job->found.total, 1), GPX_MAX(&job->found.record, 1),
    };
    require(gpx_scatter_gather(
        job->group, &(gpx_job){GPX_JOB(job->paths, args), .kernel = job->kernel, .block_threads = BLOCK_THREADS}));
}

static bool check_outcome(void *state) {
    const walks *job = state;
    return job->found.total == job->right.total && job->found.record == job->right.record;
}

void case_monte_carlo(setup *run) {
    machine parts;
    partition_machine(&parts, &run->machine, PARTITIONS);
    gpx_module *module = module_beside_program("monte_carlo.ptx");
    walks on_one = {kernel_named(module, "monte_carlo"), is_simulated(run) ? run->size / 8 : 8 * run->size, 2718};
    printf("%" PRIu64 " paths on %s\n", on_one.paths, parts.kind);
    on_one.right = right_outcome(run->device, &on_one);
    walks on_all = on_one;
    on_one.group = open_group(&parts, 1);
    on_all.group = open_group(&parts, PARTITIONS);

    contender all[] = {
        {"one partition", &on_one, poison_outcome, run_walks, check_outcome},
        {"all of them", &on_all, poison_outcome, run_walks, check_outcome},
    };
    run_race(run, all, COUNT_OF(all));
    print_ratio(&all[0], &all[1], at_least(run, 7.5));
    gpx_group_release(on_one.group);
    gpx_group_release(on_all.group);
    gpx_module_release(module);
    close_machine(&parts);
}
