#include "laplacian.h"

#include <err.h>
#include <stdlib.h>

enum { MOST_IN_ROW = 7 };

static void add_entry(laplacian *a, int row, int column, double value) {
    int entry = a->offsets[row + 1]++;
    a->columns[entry] = column;
    a->values[entry] = value;
}

/* `cell` counts within the whole cube. The columns come in rising order. */
static void fill_row(laplacian *a, int side, int row, int cell) {
    int strides[] = {1, side, side * side}, place[] = {cell % side, cell / side % side, cell / side / side};
    for (int axis = 2; axis >= 0; axis--)
        if (place[axis] > 0)
            add_entry(a, row, row - strides[axis], -1);
    add_entry(a, row, row, 6);
    for (int axis = 0; axis <= 2; axis++)
        if (place[axis] < side - 1)
            add_entry(a, row, row + strides[axis], -1);
    a->b[row] = 1 + cell % 11;
}

laplacian make_laplacian_slab(int side, int first, int end) {
    int plane = side * side, first_held = first - (first > 0), end_held = end + (end < side);
    laplacian a = {.rows = (end_held - first_held) * plane, .bandwidth = plane};
    size_t rows = (size_t)a.rows;
    a.offsets = calloc(rows + 1, sizeof *a.offsets);
    a.columns = calloc(rows, MOST_IN_ROW * sizeof *a.columns);
    a.values = calloc(rows, MOST_IN_ROW * sizeof *a.values);
    a.b = calloc(rows, sizeof *a.b);
    if (!a.offsets || !a.columns || !a.values || !a.b)
        errx(EXIT_FAILURE, "no host memory for a matrix of %d rows", a.rows);
    for (int row = 0; row < a.rows; row++) {
        int cell = first_held * plane + row;
        a.offsets[row + 1] = a.offsets[row];
        if (cell >= first * plane && cell < end * plane)
            fill_row(&a, side, row, cell);
    }
    return a;
}

laplacian make_laplacian(int side) {
    return make_laplacian_slab(side, 0, side);
}

void free_laplacian(const laplacian *a) {
    free(a->offsets);
    free(a->columns);
    free(a->values);
    free(a->b);
}

gpx_range columns_of_rows(gpx_range rows, void *matrix) {
    const laplacian *a = matrix;
    uint64_t bandwidth = (uint64_t)a->bandwidth;
    return (gpx_range){rows.first - bandwidth, rows.count + 2 * bandwidth}; /* libgpx clips it to the array */
}

double squared_residual(const laplacian *a, const double *x) {
    double sum = 0;
    for (int row = 0; row < a->rows; row++) {
        double residual = a->b[row];
        for (int i = a->offsets[row]; i < a->offsets[row + 1]; i++)
            residual -= a->values[i] * x[a->columns[i]];
        sum += residual * residual;
    }
    return sum;
}
