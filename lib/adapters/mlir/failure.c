/* Generated code checks nothing, so going on after a failure would give it wrong data. */
#include "mlir/runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *format, ...) {
    /* The lock is kept, so that threads that fail together print one message. */
    fflush(stdout);
    flockfile(stderr);
    fputs("libgpx_mlir_runtime: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    fflush(stderr);
    /* exit would run destructors under other threads, and mlir-runner reports abort as a bug in LLVM. */
    _Exit(EXIT_FAILURE);
}

void check(gpx_status status) {
    if (status != GPX_OK)
        fail("%s: %s", gpx_status_name(status), gpx_last_error());
}

void check_driver(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    CUresult (*cuGetErrorName)(CUresult, const char **) = driver_call("cuGetErrorName");
    const char *name = NULL;
    cuGetErrorName(result, &name);
    fail("%s failed with %s (%d)", call, name ? name : "an unknown error", result);
}

void *driver_call(const char *name) {
    void *call = gpx_driver_symbol(name);
    if (!call)
        fail("%s", gpx_last_error());
    return call;
}

void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        fail("the host has no memory for %zu bytes", size);
    return memory;
}
