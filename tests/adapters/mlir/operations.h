/* The functions of the tests' own MLIR files, as C sees them. */
#ifndef TEST_MLIR_OPERATIONS_H
#define TEST_MLIR_OPERATIONS_H

#include <stdint.h>

typedef struct vector_memref {
    void *allocated, *aligned;
    int64_t offset, size, stride;
} vector_memref;

typedef struct matrix_memref {
    void *allocated, *aligned;
    int64_t offset, sizes[2], strides[2];
} matrix_memref;

static inline matrix_memref matrix_at(void *elements, int64_t rows, int64_t columns) {
    return (matrix_memref){elements, elements, 0, {rows, columns}, {columns, 1}};
}

/* operations.mlir */
void _mlir_ciface_across_devices(int32_t first, int32_t second, matrix_memref *out);
void _mlir_ciface_number_in_place(int32_t first, int32_t second, matrix_memref *out);

/* recent_operations.mlir */
int32_t host_shared(int32_t device);
void _mlir_ciface_unregister(matrix_memref *out);

/* hopper.mlir */
void _mlir_ciface_number_clusters(vector_memref *out);
void *_mlir_ciface_describe_tiles(matrix_memref *matrix);

#endif
