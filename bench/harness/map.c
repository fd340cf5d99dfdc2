#include "harness/map.h"

#include "harness/threads.h"

#include <math.h>

/* What `burn` adds in each step, and how often it can before a sum would round. */
static const float STEP = 0x1p-21F;
static const double MAX_STEPS = 5 << 21;

/* A lane's part of a job. */
typedef struct share {
    const lane *lane;
    size_t first, items, bytes;
} share;

static share share_of(const map *job, int index) {
    size_t first = share_start(job->items, index, job->lane_count);
    size_t items = share_start(job->items, index + 1, job->lane_count) - first;
    return (share){&job->lanes[index], first, items, items * sizeof(float)};
}

static size_t bytes_of(const map *job) {
    return job->items * sizeof(float);
}

static bool is_result(const map *job, const float *y) {
    if (!job->right_digest)
        return follows_input(y, job->items, 2, 1 + (float)job->steps * STEP);
    if (digest(y, job->items) == *job->right_digest)
        return true;
    warnx("the result differs from that of one launch on one device: y[i] must depend on x[i] alone");
    return false;
}

static bool is_input(const map *job, const float *copy) {
    return follows_input(copy, job->items, 1, 0);
}

static void poison_host_output(void *state) {
    const map *job = state;
    poison(job->host.y, bytes_of(job));
}

static bool check_host_output(void *state) {
    const map *job = state;
    return is_result(job, job->host.y);
}

static void run_libgpx(void *state) {
    const map *job = state;
    gpx_arg args[] = {GPX_IN(job->host.x), GPX_OUT(job->host.y), GPX_COUNT, GPX_VALUE(job->steps)};
    gpx_job description = {GPX_JOB(job->items, args), .kernel = job->kernel};
    if (job->steps == 0)
        description.arg_count--;
    require(gpx_scatter_gather(job->group, &description));
}

contender map_with_libgpx(map *job) {
    return (contender){"libgpx", job, poison_host_output, run_libgpx, check_host_output};
}

static void launch_share(const map *job, share part) {
    CUdeviceptr x = part.lane->input, y = part.lane->output;
    uint64_t items = part.items;
    uint32_t steps = job->steps;
    launch_plainly(part.lane, function_on(part.lane->device, job->kernel), items, (void *[]){&x, &y, &items, &steps});
}

static void poison_lanes(const map *job) {
    for (int i = 0; i < job->lane_count; i++) {
        share part = share_of(job, i);
        set_device_bytes(part.lane, part.lane->input, POISON, part.bytes);
        set_device_bytes(part.lane, part.lane->output, POISON, part.bytes);
    }
}

static void sync_lanes(const map *job) {
    for (int i = 0; i < job->lane_count; i++)
        sync_lane(&job->lanes[i]);
}

typedef enum lane_buffer { LANE_INPUT, LANE_OUTPUT } lane_buffer;

/* Leaves the job's input in one buffer of the lanes, and poison in the other. */
static void deal_input(const map *job, lane_buffer buffer) {
    poison_lanes(job);
    for (int i = 0; i < job->lane_count; i++) {
        share part = share_of(job, i);
        upload(part.lane, buffer == LANE_INPUT ? part.lane->input : part.lane->output, job->pinned.x + part.first,
               part.bytes);
    }
}

static const float *collect(const map *job, lane_buffer buffer) {
    poison(job->pinned.y, bytes_of(job));
    for (int i = 0; i < job->lane_count; i++) {
        share part = share_of(job, i);
        download(part.lane, job->pinned.y + part.first, buffer == LANE_INPUT ? part.lane->input : part.lane->output,
                 part.bytes);
    }
    return job->pinned.y;
}

static void prepare_plain_calls(void *state) {
    poison_lanes(state);
    poison_host_output(state);
}

static void run_plain_share(void *state, int index) {
    const map *job = state;
    share part = share_of(job, index);
    enter_lane(part.lane);
    DRIVER(cuMemcpyHtoDAsync, part.lane->input, job->host.x + part.first, part.bytes, part.lane->stream);
    launch_share(job, part);
    DRIVER(cuMemcpyDtoHAsync, job->host.y + part.first, part.lane->output, part.bytes, part.lane->stream);
    DRIVER(cuStreamSynchronize, part.lane->stream);
    leave_lane();
}

static void run_plain_calls(void *state) {
    const map *job = state;
    run_threads(job->lane_count, run_plain_share, state);
}

contender map_with_plain_calls(map *job) {
    return (contender){"plain calls", job, prepare_plain_calls, run_plain_calls, check_host_output};
}

static void prepare_link(void *state) {
    const map *job = state;
    deal_input(job, LANE_OUTPUT);
    poison(job->pinned.y, bytes_of(job));
}

static void run_link(void *state) {
    const map *job = state;
    for (int i = 0; i < job->lane_count; i++) {
        share part = share_of(job, i);
        enter_lane(part.lane);
        DRIVER(cuMemcpyHtoDAsync, part.lane->input, job->pinned.x + part.first, part.bytes, part.lane->stream);
        DRIVER(cuMemcpyDtoHAsync, job->pinned.y + part.first, part.lane->output, part.bytes, part.lane->second_stream);
        leave_lane();
    }
    sync_lanes(job);
}

static bool check_link(void *state) {
    const map *job = state;
    return is_input(job, job->pinned.y) && is_input(job, collect(job, LANE_INPUT));
}

contender map_link_alone(map *job) {
    return (contender){"link", job, prepare_link, run_link, check_link};
}

static void prepare_kernel(void *state) {
    deal_input(state, LANE_INPUT);
}

static void run_kernel(void *state) {
    const map *job = state;
    for (int i = 0; i < job->lane_count; i++) {
        enter_lane(&job->lanes[i]);
        launch_share(job, share_of(job, i));
        leave_lane();
    }
    sync_lanes(job);
}

static bool check_kernel(void *state) {
    return is_result(state, collect(state, LANE_OUTPUT));
}

contender map_kernel_alone(map *job) {
    return (contender){"kernel", job, prepare_kernel, run_kernel, check_kernel};
}

void calibrate_steps(map *job, double seconds) {
    contender kernel = map_kernel_alone(job);
    job->steps = 1;
    take_turn(&kernel); /* loads the module */
    for (int attempt = 0; attempt < 12; attempt++) {
        double shortfall = seconds / take_turn(&kernel);
        uint32_t steps = (uint32_t)fmin(ceil(job->steps * shortfall), MAX_STEPS);
        if (steps == job->steps || fabs(shortfall - 1) < 0.03)
            return;
        job->steps = steps;
    }
}

void make_arithmetic_bound(map *job, const machine *devices) {
    /* Under gpx-sim --speeds, more steps would only show the speed of the interpreter. */
    if (devices->platform == ON_SIMULATOR)
        job->steps = 16;
    else
        calibrate_steps(job, 0.3);
}

uint64_t digest_of_plain_run(map *job) {
    prepare_plain_calls(job);
    run_plain_calls(job);
    return digest_of_written(job->host.y, job->items);
}
