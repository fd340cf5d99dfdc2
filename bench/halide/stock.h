/* The blur on Halide's runtime as it comes, with its own context, memory and copies. That runtime lives in a shared
 * library that exports only these calls, so the adapter in the program does not reach it. */
#ifndef BENCH_STOCK_H
#define BENCH_STOCK_H

#include <HalideRuntime.h>

void stock_use_device(int index);

/* From host to host. The buffers keep their device memory for the next call. Halide aborts on a failure. */
void stock_blur(halide_buffer_t *sharp, halide_buffer_t *blurred);

void stock_free(halide_buffer_t *buffer);

#endif
