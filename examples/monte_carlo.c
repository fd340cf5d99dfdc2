/* How high does a random walk of 64 steps climb? A job with no input array: each path is made from its index.
 * Ctrl-C stops it early, with the result of the paths so far and an exit status of 130. */
#include "common.h"
#include "random_walk.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

enum { ARG_RECORD = 4, MOST_PATHS_TO_REPEAT = 1 << 22 };
static const uint64_t seed = 2024, index_limit = (uint64_t)1 << WALK_INDEX_BITS;
static atomic_bool interrupted;

typedef struct tally {
    uint64_t wanted, paths;
    uint64_t total, record; /* libgpx keeps these two up to date */
    int percent_shown;
} tally;

static void interrupt(int signal_number) {
    (void)signal_number;
    interrupted = true;
}

/* Runs on the main thread after each chunk, in order. */
static gpx_status chunk_done(const gpx_chunk *chunk, void *user) {
    tally *so_far = user;
    so_far->paths = chunk->first + chunk->count;

    /* A spot check that any size of run can afford: walk this chunk's highest path again. */
    uint64_t record = *(const uint64_t *)chunk->data[ARG_RECORD], path = record % index_limit;
    if (path < chunk->first || path >= so_far->paths || walk_peak(seed, path) != record / index_limit)
        fail("the chunk that starts at path %" PRIu64 " has a wrong record", chunk->first);

    int percent = (int)(100 * so_far->paths / so_far->wanted);
    if (percent != so_far->percent_shown)
        fprintf(stderr, "\r%3d%%  mean peak %.6f ", percent, (double)so_far->total / (double)so_far->paths);
    so_far->percent_shown = percent;
    return interrupted ? GPX_ERROR_CANCELLED : GPX_OK;
}

static void compare_with_cpu(const tally *result) {
    uint64_t total = 0, record = 0;
    for (uint64_t path = 0; path < result->paths; path++) {
        uint64_t peak = walk_peak(seed, path);
        total += peak;
        if (peak >= record / index_limit)
            record = peak * index_limit + path;
    }
    if (total != result->total || record != result->record)
        fail("the CPU finds a total of %" PRIu64 " and a highest path of %" PRIu64, total, record % index_limit);
    puts("the same bits as on the CPU");
}

/* By the reflection principle, a peak of m is as likely as an end at m or m + 1. */
static void compare_with_theory(const tally *result) {
    double chance = ldexp(1, -WALK_STEPS), mean = 0, mean_square = 0;
    for (int downs = 0; downs < WALK_STEPS / 2; downs++) {
        double end = WALK_STEPS - 2 * downs;
        mean += chance * (end + (end - 1));
        mean_square += chance * (end * end + (end - 1) * (end - 1));
        chance *= (double)(WALK_STEPS - downs) / (downs + 1);
    }
    double paths = (double)result->paths;
    double errors = ((double)result->total / paths - mean) / sqrt((mean_square - mean * mean) / paths);
    printf("%.2f standard errors from the exact mean, %.6f\n", errors, mean);
    if (fabs(errors) > 5)
        fail("that is too far to be chance");
}

int main(int argc, char **argv) {
    uint64_t paths = 100000000000, chunk_paths = 0;
    read_parameters(argc, argv,
                    (parameter[]){{"PATHS", &paths, index_limit}, {"CHUNK_PATHS", &chunk_paths, 1ULL << 36}, {0}});
    gpx_group *gpus;
    check(gpx_group_open(NULL, &gpus));
    gpx_module *module = module_beside_program("monte_carlo.ptx");
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);

    tally result = {.wanted = paths, .percent_shown = -1};
    gpx_arg args[] = {
        GPX_COUNT64, GPX_FIRST64, GPX_VALUE(seed), GPX_SUM(&result.total, 1), [ARG_RECORD] = GPX_MAX(&result.record, 1),
    };
    gpx_status status = gpx_scatter_gather(
        gpus, &(gpx_job){GPX_JOB(paths, args), .kernel = kernel_named(module, "monte_carlo"), .done = chunk_done,
                         .user = &result, .chunk_items = chunk_paths, .block_threads = 512});
    fputc('\n', stderr);
    if (status == GPX_ERROR_CANCELLED)
        puts("stopped early");
    else
        check(status);

    printf("result: %" PRIu64 " paths, total %" PRIu64 ", mean peak %.6f, highest %" PRIu64 " on path %" PRIu64 "\n",
           result.paths, result.total, (double)result.total / (double)result.paths, result.record / index_limit,
           result.record % index_limit);
    if (result.paths <= MOST_PATHS_TO_REPEAT)
        compare_with_cpu(&result);
    else
        compare_with_theory(&result);
    print_shares(gpus);
    gpx_module_release(module);
    gpx_group_release(gpus);
    return status == GPX_ERROR_CANCELLED ? 128 + SIGINT : 0;
}
