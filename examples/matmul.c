/* C = A * B through cuBLAS, for several A. Blocks of rows of A and C stream through the GPUs, so the two may be larger
 * than device memory. B is uploaded once and stays. A is M by K, B is K by N, and all are stored row by row. */
#include "common.h"

#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARG_A, ARG_B, ARG_C };
enum { PRODUCTS = 2, TILE_ROWS = 64 };

typedef struct sizes {
    uint64_t m, k, n;
} sizes;

static gpx_status from_cublas(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return GPX_OK;
    fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
    return GPX_ERROR_CANCELLED;
}

static void destroy_handle(void *handle) {
    cublasDestroy(handle);
}

/* A cuBLAS handle is slow to make, so each of libgpx's streams keeps its own from job to job. */
static gpx_status handle_of(gpx_stream *stream, cublasHandle_t *handle) {
    static const char key;
    void **slot;
    gpx_status status = gpx_stream_local(stream, &key, destroy_handle, &slot);
    if (status != GPX_OK)
        return status;
    *handle = *slot;
    if (*handle)
        return GPX_OK;
    status = from_cublas(cublasCreate(handle));
    if (status != GPX_OK)
        return status;
    *slot = *handle;
    return from_cublas(cublasSetStream(*handle, gpx_stream_native(stream)));
}

/* Queues one block's product. cuBLAS stores by columns, so it is asked for the transpose: C' = B' * A'. */
static gpx_status multiply_block(const gpx_chunk *chunk, void *user) {
    const sizes *size = user;
    const int k = (int)size->k, n = (int)size->n;
    const float one = 1, zero = 0;
    cublasHandle_t handle;
    gpx_status status = handle_of(chunk->stream, &handle);
    if (status != GPX_OK)
        return status;
    return from_cublas(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, (int)chunk->count, k, &one, chunk->data[ARG_B],
                                   n, chunk->data[ARG_A], k, &zero, chunk->data[ARG_C], n));
}

static void multiply(gpx_group *gpus, sizes size, const float *a, gpx_array *b, float *c) {
    gpx_arg args[] = {
        [ARG_A] = GPX_IN_ROWS(a, size.k),
        [ARG_B] = GPX_REPLICATED(b),
        [ARG_C] = GPX_OUT_ROWS(c, size.n),
    };
    check(gpx_scatter_gather(gpus, &(gpx_job){GPX_JOB(size.m, args), .body = multiply_block, .user = &size,
                                              .item_threads = size.n, .align_items = TILE_ROWS}));
}

/* Small whole numbers keep every sum exact, in whatever order cuBLAS takes it. */
static float *random_matrix(uint64_t rows, uint64_t columns) {
    float *matrix = allocate(rows * columns, sizeof *matrix);
    for (uint64_t i = 0; i < rows * columns; i++)
        matrix[i] = (float)random_below(7) - 3;
    return matrix;
}

static double dot(const float *row, const double *vector, uint64_t count) {
    double sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += row[i] * vector[i];
    return sum;
}

/* Freivalds' check, which reads every element but takes only quadratic time: C * r = A * (B * r) for a random r. */
static void compare_with_cpu(sizes size, const float *a, const float *b, const float *c) {
    double *r = allocate(size.n, sizeof *r), *br = allocate(size.k, sizeof *br);
    for (uint64_t i = 0; i < size.n; i++)
        r[i] = 1 + random_below(1000);
    for (uint64_t i = 0; i < size.k; i++)
        br[i] = dot(b + i * size.n, r, size.n);
    for (uint64_t i = 0; i < size.m; i++)
        if (dot(c + i * size.n, r, size.n) != dot(a + i * size.k, br, size.k))
            fail("row %d of the product is wrong", (int)i);
    free(br);
    free(r);
}

int main(int argc, char **argv) {
    sizes size = {.m = 8192, .k = 2048, .n = 2048};
    read_parameters(argc, argv,
                    (parameter[]){{"M", &size.m, INT32_MAX}, {"K", &size.k, 1 << 18}, {"N", &size.n, 1 << 18}, {0}});
    gpx_group *gpus;
    check(gpx_group_open(NULL, &gpus));

    float *b = random_matrix(size.k, size.n), *c = allocate(size.m * size.n, sizeof *c);
    gpx_array_layout layout = {
        .struct_size = sizeof layout, .items = size.k, .item_size = size.n * sizeof *b, .flags = GPX_ARRAY_REPLICATED};
    gpx_array *resident_b;
    check(gpx_array_create(gpus, &layout, &resident_b));
    check(gpx_scatter(resident_b, b));

    for (int product = 1; product <= PRODUCTS; product++) {
        float *a = random_matrix(size.m, size.k);
        uint64_t uploaded_before = totals_of(gpus).bytes_uploaded;
        multiply(gpus, size, a, resident_b, c);
        if (totals_of(gpus).bytes_uploaded - uploaded_before != size.m * size.k * sizeof *a)
            fail("the job uploaded something other than A");
        compare_with_cpu(size, a, b, c);
        printf("product %d is right, and only A was uploaded for it\n", product);
        free(a);
    }
    print_shares(gpus);
    free(b);
    free(c);
    gpx_array_release(resident_b);
    gpx_group_release(gpus);
    return 0;
}
