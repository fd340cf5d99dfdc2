/* C = A B in floats, from pageable memory to pageable memory: cuBLAS in a libgpx `body`, against cuBLASXt. */
#include "harness/arrays.h"
#include "harness/calls.h"
#include "harness/machine.h"
#include "harness/text.h"
#include "harness/threads.h"
#include "harness/verdict.h"

#include <cublasXt.h>
#include <math.h>
#include <stdio.h>

/* Entries are whole numbers from -16 to 15, so up to this order no sum rounds, in whatever order it is taken. */
enum { FULL_ORDER = 16384, MAX_ORDER = 65536 };

static const float one = 1, zero = 0;

/* The matrices are square, and stored by rows. cuBLAS reads them by columns, so it gets B before A. */
typedef struct product {
    int order;
    float *a, *b, *c;
    /* Freivalds' check, in exact arithmetic: C probe must be A (B probe). */
    double *probe, *right, *found;
    gpx_group *group;
} product;

typedef struct tiling {
    product *job;
    cublasXtHandle_t handle;
    int block;
    bool pins; /* cuBLASXt registers the matrices for the length of the call */
    char name[64];
} tiling;

typedef struct matrix_times_vector {
    size_t order;
    const float *matrix;
    const double *vector;
    double *result;
} matrix_times_vector;

static void require_blas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        errx(EXIT_FAILURE, "cuBLAS: %s", cublasGetStatusString(status));
}

static size_t entries_of(const product *job) {
    return (size_t)job->order * (size_t)job->order;
}

static uint64_t scramble(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
}

static void fill_entries(void *state, size_t first, size_t end) {
    const product *job = state;
    for (size_t i = first; i < end; i++) {
        job->a[i] = (float)((int)(scramble(2 * i) >> 59) - 16);
        job->b[i] = (float)((int)(scramble(2 * i + 1) >> 59) - 16);
    }
}

static void multiply_rows(void *state, size_t first, size_t end) {
    const matrix_times_vector *task = state;
    for (size_t row = first; row < end; row++) {
        double sum = 0;
        for (size_t i = 0; i < task->order; i++)
            sum += task->matrix[row * task->order + i] * task->vector[i];
        task->result[row] = sum;
    }
}

static void multiply_vector(const product *job, const float *matrix, const double *vector, double *result) {
    size_t order = (size_t)job->order;
    run_shares(order, 64, multiply_rows, &(matrix_times_vector){order, matrix, vector, result});
}

static product make_product(int order, gpx_group *group) {
    product job = {order, .group = group};
    size_t bytes = entries_of(&job) * sizeof(float);
    job.a = allocate(bytes);
    job.b = allocate(bytes);
    job.c = allocate(bytes);
    job.probe = allocate((size_t)order * sizeof(double));
    job.right = allocate((size_t)order * sizeof(double));
    job.found = allocate((size_t)order * sizeof(double));
    run_shares(entries_of(&job), MIB, fill_entries, &job);
    for (int i = 0; i < order; i++)
        job.probe[i] = (double)(1 + (scramble((uint64_t)i) >> 52));
    multiply_vector(&job, job.b, job.probe, job.found);
    multiply_vector(&job, job.a, job.found, job.right);
    return job;
}

static void free_product(const product *job) {
    void *parts[] = {job->a, job->b, job->c, job->probe, job->right, job->found};
    for (int i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

static void poison_product(void *state) {
    const product *job = state;
    poison(job->c, entries_of(job) * sizeof(float));
}

static bool check_product(void *state) {
    const product *job = state;
    multiply_vector(job, job->c, job->probe, job->found);
    for (int row = 0; row < job->order; row++) {
        if (job->found[row] != job->right[row]) {
            warnx("row %d of C is wrong", row);
            return false;
        }
    }
    return true;
}

static void destroy_handle(void *handle) {
    cublasDestroy(handle);
}

static gpx_status multiply_chunk(const gpx_chunk *chunk, void *state) {
    static const char handle_key = 0;
    int order = ((const product *)state)->order;
    void **slot;
    require(gpx_stream_local(chunk->stream, &handle_key, destroy_handle, &slot));
    if (!*slot) {
        cublasHandle_t handle;
        require_blas(cublasCreate(&handle));
        require_blas(cublasSetStream(handle, gpx_stream_native(chunk->stream)));
        *slot = handle;
    }
    require_blas(cublasSgemm(*slot, CUBLAS_OP_N, CUBLAS_OP_N, order, (int)chunk->count, order, &one, chunk->data[1],
                             order, chunk->data[0], order, &zero, chunk->data[2], order));
    return GPX_OK;
}

/* B is uploaded again in every run, as it is by cuBLASXt. */
static void multiply_with_libgpx(void *state) {
    product *job = state;
    uint64_t row_bytes = (uint64_t)job->order * sizeof(float);
    gpx_arg args[] = {
        {GPX_ARG_SPLIT, .from = job->a, .size = row_bytes},
        GPX_WHOLE(job->b, entries_of(job)),
        {GPX_ARG_SPLIT, .to = job->c, .size = row_bytes},
    };
    require(gpx_scatter_gather(job->group, &(gpx_job){GPX_JOB(job->order, args), .body = multiply_chunk, .user = job,
                                                      .item_threads = (uint64_t)job->order, .align_items = 256}));
}

static void prepare_tiling(void *state) {
    const tiling *tiles = state;
    require_blas(cublasXtSetBlockDim(tiles->handle, tiles->block));
    require_blas(
        cublasXtSetPinningMemMode(tiles->handle, tiles->pins ? CUBLASXT_PINNING_ENABLED : CUBLASXT_PINNING_DISABLED));
    poison_product(tiles->job);
}

static void multiply_with_xt(void *state) {
    const tiling *tiles = state;
    const product *job = tiles->job;
    size_t order = (size_t)job->order;
    require_blas(cublasXtSgemm(tiles->handle, CUBLAS_OP_N, CUBLAS_OP_N, order, order, order, &one, job->b, order,
                               job->a, order, &zero, job->c, order));
}

static bool check_tiling(void *state) {
    const tiling *tiles = state;
    return check_product(tiles->job);
}

static contender tiled(tiling *tiles) {
    snprintf(tiles->name, sizeof tiles->name, "cuBLASXt, %d%s", tiles->block, tiles->pins ? ", pinning" : "");
    return (contender){tiles->name, tiles, prepare_tiling, multiply_with_xt, check_tiling};
}

/* Halves the block until the time has clearly passed its least, to leave out the slowest runs. The handle is this
 * search's own, so that the race need not resize its buffers. */
static tiling find_best_tiling(product *job, int device_index, bool pins) {
    tiling tiles = {job, .pins = pins};
    require_blas(cublasXtCreate(&tiles.handle));
    require_blas(cublasXtDeviceSelect(tiles.handle, 1, &device_index));
    printf("  cuBLASXt %s pinning, by block:", pins ? "with" : "without");
    int best_block = job->order;
    double least = INFINITY, seconds = 0;
    for (tiles.block = job->order; tiles.block * 16 >= job->order && seconds < 1.2 * least; tiles.block /= 2) {
        contender trial = tiled(&tiles);
        race(&trial, 1, 1, NULL);
        seconds = time_of(&trial).median;
        printf(" %d: %s;", tiles.block, seconds_text(seconds).text);
        if (seconds < least) {
            least = seconds;
            best_block = tiles.block;
        }
    }
    putchar('\n');
    tiles.block = best_block;
    return tiles;
}

typedef struct choices {
    int order, rounds;
} choices;

static error_t parse_option(int key, char *text, struct argp_state *parser) {
    choices *chosen = parser->input;
    if (key == 'n')
        chosen->order = parse_count(parser, "--order", text, MAX_ORDER);
    else if (key == 'r')
        chosen->rounds = parse_count(parser, "--rounds", text, MAX_ROUNDS);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"order", 'n', "N", 0, "The matrices' rows and columns (default 16384)"},
    {"rounds", 'r', "N", 0, "Timed rounds (default 3)"},
    {0},
};

static const struct argp command_line = {
    options, parse_option, NULL,
    "Times a matrix product in floats from host to host, on the first device of GPX_DEVICES: cuBLAS in a libgpx job, "
    "against cuBLASXt at its best block size, with and without its own pinning. Every result is checked."};

int main(int argc, char **argv) {
    choices chosen = {FULL_ORDER, 3};
    argp_parse(&command_line, argc, argv, 0, NULL, &chosen);
    setlinebuf(stdout);
    machine gpu;
    open_machine(&gpu, NULL, 1);
    if (gpu.platform != ON_GPUS)
        errx(EXIT_FAILURE, "cuBLAS needs the bare driver, not gpx-sim");
    print_machine(&gpu);
    printf("matrix product: order %d, in floats from malloc memory\n", chosen.order);

    product job = make_product(chosen.order, open_group(&gpu, 1));
    int index = gpx_device_index(gpu.devices[0]);
    tiling pageable = find_best_tiling(&job, index, false), pinning = find_best_tiling(&job, index, true);
    contender all[] = {
        {"libgpx", &job, poison_product, multiply_with_libgpx, check_product}, tiled(&pageable), tiled(&pinning)};
    race(all, COUNT_OF(all), chosen.rounds, NULL);
    print_times(all, COUNT_OF(all));
    for (int i = 1; i < COUNT_OF(all); i++)
        print_ratio(&all[i], &all[0], (target){AT_LEAST, 1, .unjudged = chosen.order != FULL_ORDER});

    require_blas(cublasXtDestroy(pageable.handle));
    require_blas(cublasXtDestroy(pinning.handle));
    gpx_group_release(job.group);
    free_product(&job);
    close_machine(&gpu);
    return EXIT_SUCCESS;
}
