#include "stock.h"

#include "blur.h"

#include <gpx/status.h>

void *halide_cuda_get_symbol(void *user_context, const char *name);

/* Halide looks for libcuda.so, which a machine with only the driver may lack. */
void *halide_cuda_get_symbol(void *user_context, const char *name) {
    (void)user_context;
    return gpx_driver_symbol(name);
}

void stock_use_device(int index) {
    halide_set_gpu_device(index);
    halide_reuse_device_allocations(NULL, true);
}

void stock_blur(halide_buffer_t *sharp, halide_buffer_t *blurred) {
    sharp->flags |= halide_buffer_flag_host_dirty;
    blur(NULL, sharp, blurred);
    halide_copy_to_host(NULL, blurred);
}

void stock_free(halide_buffer_t *buffer) {
    halide_device_free(NULL, buffer);
}
