/* Halide's device memory and copies. Memory is taken and given back in stream order, so a pipeline with intermediates
 * never waits. A halide_buffer_t does not say which GPU it is on, so the adapter remembers. */
#include "common/registry.h"
#include "halide/adapter.h"

#include <stdlib.h>

typedef struct allocation {
    gpx_adapter_range range;
    gpx_device *device; /* counted, because a buffer may outlive every other handle */
    CUstream taken_on;  /* only to compare: it may be gone */
} allocation;

static gpx_adapter_registry allocations = {PTHREAD_MUTEX_INITIALIZER, NULL};

static bool is_on_gpu_of(gpx_stream *stream, const allocation *memory) {
    return stream && gpx_device_context(gpx_stream_device(stream)) == gpx_device_context(memory->device);
}

static bool was_taken_on(gpx_stream *stream, const allocation *memory) {
    return is_on_gpu_of(stream, memory) && gpx_stream_native(stream) == memory->taken_on;
}

static gpx_status wait_for_all_work(gpx_device *device) {
    CUresult (*cuCtxSynchronize)(void) = gpx_driver_symbol("cuCtxSynchronize");
    gpx_status status = cuCtxSynchronize ? gpx_device_enter(device) : GPX_ERROR_UNSUPPORTED;
    if (status != GPX_OK)
        return status;
    /* A fault that this meets is sticky, and the next call on the device reports it. */
    cuCtxSynchronize();
    return gpx_device_leave(device);
}

/* Leases a stream that is behind all the device's work, for memory whose last user is unknown. */
static gpx_status lease_after_all_work(gpx_device *device, gpx_stream **stream) {
    *stream = NULL;
    gpx_status status = wait_for_all_work(device);
    return status == GPX_OK ? gpx_stream_acquire(device, 0, stream) : status;
}

CUresult gpx_halide_alloc(CUdeviceptr *address, size_t size) {
    gpx_stream *stream = gpx_halide_required_stream();
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;

    void *pointer;
    gpx_status status = gpx_alloc(stream, size, &pointer);
    if (status != GPX_OK)
        return gpx_halide_report(status);

    allocation *memory = malloc(sizeof *memory);
    if (memory)
        *memory = (allocation){{pointer, size}, gpx_stream_device(stream), gpx_stream_native(stream)};
    if (!memory || !gpx_adapter_registry_add(&allocations, &memory->range)) {
        free(memory);
        gpx_free(stream, pointer);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    gpx_device_retain(memory->device);
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

/* Never fails: a destructor could do nothing about it, and the memory of a lost device goes with the device. */
CUresult gpx_halide_free(CUdeviceptr address) {
    void *pointer = (void *)(uintptr_t)address;
    allocation *memory = gpx_adapter_registry_take(&allocations, pointer);
    if (!memory)
        return CUDA_SUCCESS;

    gpx_stream *stream = gpx_halide_current_stream();
    if (was_taken_on(stream, memory)) {
        gpx_free(stream, pointer);
    } else if (lease_after_all_work(memory->device, &stream) == GPX_OK) {
        gpx_free(stream, pointer);
        gpx_stream_release(stream);
    }
    gpx_device_release(memory->device);
    free(memory);
    return CUDA_SUCCESS;
}

static gpx_status copy_and_wait(gpx_stream *stream, void *to, const void *from, size_t size) {
    gpx_status status = gpx_copy(stream, to, from, size);
    return status == GPX_OK ? gpx_stream_sync(stream) : status;
}

/* The allocation at this address if the operation's stream is not on its GPU, else NULL. */
static const allocation *find_elsewhere(const void *address) {
    const allocation *memory = gpx_adapter_registry_find(&allocations, address);
    return memory && !is_on_gpu_of(gpx_halide_current_stream(), memory) ? memory : NULL;
}

static gpx_status copy_after_all_work(gpx_device *device, void *to, const void *from, size_t size) {
    gpx_stream *stream;
    gpx_status status = lease_after_all_work(device, &stream);
    if (status == GPX_OK)
        status = copy_and_wait(stream, to, from, size);
    gpx_stream_release(stream);
    return status;
}

CUresult gpx_halide_upload(CUdeviceptr address, const void *from, size_t size) {
    void *to = (void *)(uintptr_t)address;
    const allocation *memory = find_elsewhere(to);
    if (memory)
        return gpx_halide_report(copy_after_all_work(memory->device, to, from, size));
    gpx_stream *stream = gpx_halide_required_stream();
    return stream ? gpx_halide_report(gpx_copy(stream, to, from, size)) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult gpx_halide_download(void *to, CUdeviceptr address, size_t size) {
    const void *from = (const void *)(uintptr_t)address;
    const allocation *memory = gpx_adapter_registry_find(&allocations, from);
    if (memory && !was_taken_on(gpx_halide_current_stream(), memory))
        return gpx_halide_report(copy_after_all_work(memory->device, to, from, size));
    gpx_stream *stream = gpx_halide_required_stream();
    /* Halide reads a download as soon as it returns, and one into pinned memory would only be queued. */
    return stream ? gpx_halide_report(copy_and_wait(stream, to, from, size)) : CUDA_ERROR_INVALID_CONTEXT;
}

/* For two ends, of which one or both are off the operation's stream. */
static gpx_status copy_across(void *to, const void *from, size_t size, const allocation *target,
                              const allocation *source) {
    gpx_stream *stream = gpx_halide_current_stream();
    gpx_status status = stream ? gpx_stream_sync(stream) : GPX_OK;
    if (status == GPX_OK && target && source)
        status = wait_for_all_work(target->device);
    return status == GPX_OK ? copy_after_all_work((source ? source : target)->device, to, from, size) : status;
}

CUresult gpx_halide_copy(CUdeviceptr to_address, CUdeviceptr from_address, size_t size) {
    void *to = (void *)(uintptr_t)to_address;
    const void *from = (const void *)(uintptr_t)from_address;
    const allocation *target = find_elsewhere(to), *source = find_elsewhere(from);
    if (target || source)
        return gpx_halide_report(copy_across(to, from, size, target, source));
    gpx_stream *stream = gpx_halide_required_stream();
    return stream ? gpx_halide_report(gpx_copy(stream, to, from, size)) : CUDA_ERROR_INVALID_CONTEXT;
}
