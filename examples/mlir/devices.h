/* The functions of devices.mlir, as C sees them. */
#ifndef EXAMPLE_DEVICES_H
#define EXAMPLE_DEVICES_H

#include <stdint.h>

typedef struct byte_memref {
    uint8_t *allocated, *aligned;
    int64_t offset, size, stride;
} byte_memref;

void _mlir_ciface_double_on(int32_t device, byte_memref *data);
int32_t per_thread(int32_t device, int64_t length);
int32_t in_turn(int32_t first, int32_t second, int64_t length);

#endif
