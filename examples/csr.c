/* A sparse matrix with very uneven rows times a vector, and then the list of the rows whose result is above a
 * threshold. The first job has ragged input, and the second has output of a length that nobody knows beforehand. */
#include "common.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const float threshold = 10;

/* Square, in compressed sparse rows: row r has the entries from offsets[r] up to offsets[r + 1]. */
typedef struct matrix {
    uint64_t rows;
    int64_t *offsets;
    uint32_t *columns;
    float *values;
} matrix;

static void multiply(gpx_group *gpus, gpx_kernel *kernel, const matrix *a, const float *x, float *y) {
    gpx_arg args[] = {
        GPX_COUNT,
        GPX_OFFSETS(a->offsets),
        GPX_RAGGED_IN(a->columns, a->offsets),
        GPX_RAGGED_IN(a->values, a->offsets),
        GPX_WHOLE(x, a->rows),
        GPX_OUT(y),
    };
    check(gpx_scatter_gather(gpus, &(gpx_job){GPX_JOB(a->rows, args), .kernel = kernel, .item_threads = 32}));
}

/* Returns the rows in order, or NULL if `room` is too small for them. Either way `count` gets their number. */
static uint32_t *keep_above(gpx_group *gpus, gpx_kernel *kernel, const float *y, uint64_t rows, uint64_t room,
                            uint64_t *count) {
    uint32_t *kept = allocate(room, sizeof *kept);
    gpx_arg args[] = {
        GPX_COUNT, GPX_FIRST, GPX_VALUE(threshold), GPX_IN(y), GPX_LENGTHS, GPX_VARIABLE(kept, room, count),
    };
    gpx_status status = gpx_scatter_gather(gpus, &(gpx_job){GPX_JOB(rows, args), .kernel = kernel});
    if (status == GPX_ERROR_OVERFLOW) {
        free(kept);
        return NULL;
    }
    check(status);
    return kept;
}

/* A quarter of the rows are empty, most others are short, and a few have thousands of entries. Small whole numbers keep
 * every sum exact. */
static matrix random_matrix(uint64_t rows) {
    matrix a = {.rows = rows, .offsets = allocate(rows + 1, sizeof *a.offsets)};
    for (uint64_t row = 0; row < rows; row++) {
        uint32_t length = row % 499 == 7 ? 2000 + random_below(8000) : random_below(4) * (1 + random_below(8));
        a.offsets[row + 1] = a.offsets[row] + length;
    }
    size_t entries = (size_t)a.offsets[rows];
    a.columns = allocate(entries, sizeof *a.columns);
    a.values = allocate(entries, sizeof *a.values);
    for (size_t i = 0; i < entries; i++) {
        a.columns[i] = random_below((uint32_t)rows);
        a.values[i] = (float)random_below(9) - 4;
    }
    return a;
}

static void compare_with_cpu(const matrix *a, const float *x, const float *y, const uint32_t *kept, uint64_t count) {
    uint64_t found = 0;
    for (uint64_t row = 0; row < a->rows; row++) {
        float sum = 0;
        for (int64_t i = a->offsets[row]; i < a->offsets[row + 1]; i++)
            sum += a->values[i] * x[a->columns[i]];
        if (y[row] != sum)
            fail("row %" PRIu64 " gave %g, not %g", row, y[row], sum);
        if (sum > threshold && (found == count || kept[found++] != row))
            fail("row %" PRIu64 " is not at its place in the list", row);
    }
    if (found != count)
        fail("the list has %" PRIu64 " rows, not %" PRIu64, count, found);
}

int main(int argc, char **argv) {
    uint64_t rows = 1000000, room = 1000;
    read_parameters(argc, argv, (parameter[]){{"ROWS", &rows, INT32_MAX}, {"ROOM", &room, INT32_MAX}, {0}});
    matrix a = random_matrix(rows);
    float *x = allocate(rows, sizeof *x), *y = allocate(rows, sizeof *y);
    for (uint64_t i = 0; i < rows; i++)
        x[i] = (float)random_below(9) - 4;

    gpx_group *gpus;
    check(gpx_group_open(NULL, &gpus));
    gpx_module *module = module_beside_program("csr.ptx");
    multiply(gpus, kernel_named(module, "multiply"), &a, x, y);

    /* Start with a guess at the room. If it is too small, the job tells how much it needs. */
    gpx_kernel *keep = kernel_named(module, "keep_above");
    uint64_t count;
    uint32_t *kept = keep_above(gpus, keep, y, rows, room, &count);
    if (!kept) {
        printf("room for %" PRIu64 " rows was too little: %" PRIu64 " are needed\n", room, count);
        room = count;
        kept = keep_above(gpus, keep, y, rows, room, &count);
        if (!kept || count != room)
            fail("the job needed room for %" PRIu64 " rows after all", count);
    }

    compare_with_cpu(&a, x, y, kept, count);
    printf("%" PRIu64 " of %" PRIu64 " rows are above %g, the same as on the CPU\n", count, rows, threshold);
    print_shares(gpus);
    free(kept);
    free(x);
    free(y);
    free(a.offsets);
    free(a.columns);
    free(a.values);
    gpx_module_release(module);
    gpx_group_release(gpus);
    return 0;
}
