/* Kernels, and what each is in each context. */
#ifndef GPX_KERNEL_FUNCTION_H
#define GPX_KERNEL_FUNCTION_H

#include "device/context.h"

#include <gpx/kernel.h>

typedef struct gpx_signature {
    bool is_known; /* from CUDA 12.4 */
    uint32_t count;
    uint32_t *sizes;
} gpx_signature;

typedef struct gpx_function {
    _Atomic uint64_t serial; /* of its context. Written last, and only that context's users read further. */
    struct gpx_function *next;
    CUfunction handle;
    gpx_signature parameters;
    uint32_t block_threads;
    uint32_t static_shared_bytes;
    _Atomic uint32_t allowed_shared_bytes;
    pthread_mutex_t raise_lock; /* so that racing launches never lower the limit */
} gpx_function;

struct gpx_kernel {
    gpx_module *module;
    const char *name;
    _Atomic(gpx_function *) functions; /* read with no lock; written under the module's */
};

/* Returns NULL if there is no memory. */
gpx_kernel *gpx_kernel_create(gpx_module *module, const char *name);
void gpx_kernel_destroy(gpx_kernel *kernel);

/* NULL until the kernel has been used in the context. */
static inline gpx_function *gpx_kernel_cached(const gpx_kernel *kernel, const gpx_context *context) {
    gpx_function *function = kernel->functions;
    while (function && function->serial != context->serial)
        function = function->next;
    return function;
}

gpx_status gpx_kernel_look_up(gpx_kernel *kernel, gpx_context *context, gpx_function **function);

/* The caller has checked the context. */
static inline gpx_status gpx_kernel_resolve(gpx_kernel *kernel, gpx_context *context, gpx_function **function) {
    *function = gpx_kernel_cached(kernel, context);
    return *function ? GPX_OK : gpx_kernel_look_up(kernel, context, function);
}

#endif
