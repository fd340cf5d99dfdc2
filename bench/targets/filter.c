/* The filter example's kernel, from RGB8 rows to float rows in pageable memory. */
#include "targets/cases.h"

#include <stdio.h>

enum { HALO = 2, TAPS = 25 };

typedef struct image {
    gpx_group *group;
    gpx_kernel *kernel;
    lane plain;
    int rows, width;
    size_t row_samples, samples;
    float weights[TAPS];
    const unsigned char *in;
    float *out;
    uint64_t right_digest;
} image;

static void poison_output(void *state) {
    const image *job = state;
    poison(job->out, job->samples * sizeof(float));
}

static bool check_output(void *state) {
    const image *job = state;
    return digest(job->out, job->samples) == job->right_digest;
}

static void filter_with_libgpx(void *state) {
    const image *job = state;
    gpx_arg args[] = {
        GPX_COUNT,
        GPX_VALUE(job->width),
        GPX_VALUE(job->weights),
        {GPX_ARG_SPLIT, GPX_EDGE_CLAMP, .from = job->in, .size = job->row_samples, .halo_before = HALO,
         .halo_after = HALO},
        {GPX_ARG_SPLIT, .to = job->out, .size = job->row_samples * sizeof(float)},
    };
    require(gpx_scatter_gather(
        job->group, &(gpx_job){GPX_JOB(job->rows, args), .kernel = job->kernel, .item_threads = job->row_samples}));
}

static void prepare_plain_calls(void *state) {
    const image *job = state;
    set_device_bytes(&job->plain, job->plain.output, POISON, job->samples * sizeof(float));
    poison_output(state);
}

static void filter_with_plain_calls(void *state) {
    image *job = state;
    CUstream stream = job->plain.stream;
    size_t row = job->row_samples;
    CUdeviceptr in = job->plain.input + HALO * row, end = in + job->samples;
    CUfunction function = function_on(job->plain.device, job->kernel);
    enter_lane(&job->plain);
    DRIVER(cuMemcpyHtoDAsync, in, job->in, job->samples, stream);
    for (size_t i = 0; i < HALO; i++) {
        DRIVER(cuMemcpyDtoDAsync, job->plain.input + i * row, in, row, stream);
        DRIVER(cuMemcpyDtoDAsync, end + i * row, end - row, row, stream);
    }
    launch_plainly(&job->plain, function, job->samples,
                   (void *[]){&job->rows, &job->width, job->weights, &in, &job->plain.output});
    leave_lane();
    download(&job->plain, job->out, job->plain.output, job->samples * sizeof(float));
}

void case_filter(setup *run) {
    /* The simulator takes long over 25 taps, so it gets fewer rows. */
    size_t least_samples = is_simulated(run) ? run->size / 8 : run->size;
    gpx_module *module = module_beside_program("filter.ptx");
    image job = {run->group, kernel_named(module, "filter"), .width = least_samples < MIB ? 64 : 8192};
    job.row_samples = 3 * (size_t)job.width;
    job.rows = (int)((least_samples + job.row_samples - 1) / job.row_samples);
    job.samples = (size_t)job.rows * job.row_samples;
    printf("5x5 over %d by %d pixels, %s in and %s out\n", job.width, job.rows, bytes_text(job.samples).text,
           bytes_text(job.samples * sizeof(float)).text);

    fill_input(job.weights, TAPS);
    arrays host = shared_pageable(run, job.samples * sizeof(float));
    job.in = (const unsigned char *)host.x;
    job.out = host.y;
    job.plain = open_lane(run->device, job.samples + 2 * HALO * job.row_samples, job.samples * sizeof(float));
    prepare_plain_calls(&job);
    filter_with_plain_calls(&job);
    job.right_digest = digest_of_written(job.out, job.samples);

    contender all[] = {
        {"libgpx", &job, poison_output, filter_with_libgpx, check_output},
        {"plain calls", &job, prepare_plain_calls, filter_with_plain_calls, check_output},
    };
    run_race(run, all, COUNT_OF(all));
    print_ratio(&all[1], &all[0], at_least(run, 4));
    close_lane(&job.plain);
    gpx_module_release(module);
}
