/* Memory and pools. All of it is on the one GPU; the views only keep track of whose it is. */
#include "view/resources.h"

#include <sys/param.h>

static uint64_t room_on(CUdevice device) {
    if (!views.memory_bytes)
        return UINT64_MAX;
    uint64_t used = ledger_live(GPX_SIM_DEVICE_BYTES, device);
    return views.memory_bytes - MIN(used, views.memory_bytes);
}

CUresult view_cuMemGetInfo(size_t *available, size_t *total) {
    context *owner;
    TRY(active_context(NULL, &owner));
    TRY(real.cuMemGetInfo(available, total));
    if (available)
        *available = MIN(*available, room_on(owner->device));
    return total ? view_cuDeviceTotalMem(total, owner->device) : CUDA_SUCCESS;
}

CUresult view_cuMemAlloc(CUdeviceptr *address, size_t size) {
    context *owner;
    TRY(active_context(NULL, &owner));
    TRY(size <= room_on(owner->device) ? real.cuMemAlloc(address, size) : CUDA_ERROR_OUT_OF_MEMORY);
    track_in_context(GPX_SIM_DEVICE_ALLOCATIONS, (void *)*address, size);
    return CUDA_SUCCESS;
}

CUresult view_cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    TRY(real.cuMemAllocManaged(address, size, flags));
    track_in_context(GPX_SIM_DEVICE_ALLOCATIONS, (void *)*address, size);
    return CUDA_SUCCESS;
}

CUresult view_cuMemFree(CUdeviceptr address) {
    resource ended = untrack(GPX_SIM_DEVICE_ALLOCATIONS, (void *)address);
    return restore_if_refused(ended, real.cuMemFree(address));
}

CUresult view_cuMemHostAlloc(void **host, size_t size, unsigned flags) {
    TRY(real.cuMemHostAlloc(host, size, flags));
    track_in_context(GPX_SIM_PINNED_RANGES, *host, size);
    return CUDA_SUCCESS;
}

CUresult view_cuMemAllocHost(void **host, size_t size) {
    return view_cuMemHostAlloc(host, size, 0);
}

CUresult view_cuMemFreeHost(void *host) {
    resource ended = untrack(GPX_SIM_PINNED_RANGES, host);
    return restore_if_refused(ended, real.cuMemFreeHost(host));
}

CUresult view_cuMemHostRegister(void *host, size_t size, unsigned flags) {
    TRY(real.cuMemHostRegister(host, size, flags));
    track_in_context(GPX_SIM_PINNED_RANGES, host, size);
    return CUDA_SUCCESS;
}

CUresult view_cuMemHostUnregister(void *host) {
    resource ended = untrack(GPX_SIM_PINNED_RANGES, host);
    return restore_if_refused(ended, real.cuMemHostUnregister(host));
}

/* The views share the GPU's default pool, and its memory goes to the view of the stream that asks. */
CUresult view_cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
    TRY(check_view(device));
    return real.cuDeviceGetDefaultMemPool(pool, REAL_GPU);
}

static CUresult check_location(CUmemLocation location) {
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? check_view(location.id) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult view_cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    TRY(check_location(properties->location));
    CUmemPoolProps on_gpu = *properties;
    on_gpu.location.id = REAL_GPU;
    TRY(real.cuMemPoolCreate(pool, &on_gpu));
    track((resource){GPX_SIM_POOLS, (uintptr_t)*pool, 1, properties->location.id, NULL});
    return CUDA_SUCCESS;
}

CUresult view_cuMemPoolDestroy(CUmemoryPool pool) {
    resource ended = untrack(GPX_SIM_POOLS, pool);
    return restore_if_refused(ended, real.cuMemPoolDestroy(pool));
}

/* The GPU can always reach its own pools. */
CUresult view_cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *grants, size_t count) {
    for (size_t i = 0; i < count; i++)
        TRY(check_location(grants[i].location));
    return pool ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult view_cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream) {
    CUdevice device = device_of_handle(pool);
    if (device == NO_DEVICE)
        TRY(view_cuStreamGetDevice(stream, &device));
    TRY(size <= room_on(device) ? real.cuMemAllocFromPoolAsync(address, size, pool, stream) : CUDA_ERROR_OUT_OF_MEMORY);
    track((resource){GPX_SIM_DEVICE_ALLOCATIONS, *address, size, device, NULL});
    return CUDA_SUCCESS;
}

CUresult view_cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
    CUmemoryPool pool;
    TRY(real.cuDeviceGetDefaultMemPool(&pool, REAL_GPU));
    return view_cuMemAllocFromPoolAsync(address, size, pool, stream);
}

CUresult view_cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    resource ended = untrack(GPX_SIM_DEVICE_ALLOCATIONS, (void *)address);
    return restore_if_refused(ended, real.cuMemFreeAsync(address, stream));
}

/* A module's variables are not tracked, but they have a context. */
static int device_of_pointer(CUdeviceptr address) {
    int device = device_of_address(address);
    CUcontext real_owner = NULL;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_CONTEXT;
    if (device == NO_DEVICE)
        real.cuPointerGetAttributes(1, &attribute, (void *[]){&real_owner}, address);
    const context *owner = context_behind(real_owner);
    return owner ? owner->device : device;
}

static void translate_attribute(CUpointer_attribute attribute, void *value, CUdeviceptr address) {
    if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT)
        *(CUcontext *)value = (CUcontext)context_behind(*(CUcontext *)value);
    int device = attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? device_of_pointer(address) : NO_DEVICE;
    if (device != NO_DEVICE)
        *(int *)value = device;
}

CUresult view_cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    TRY(real.cuPointerGetAttribute(value, attribute, address));
    translate_attribute(attribute, value, address);
    return CUDA_SUCCESS;
}

CUresult view_cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                     CUdeviceptr address) {
    TRY(real.cuPointerGetAttributes(count, attributes, values, address));
    for (unsigned i = 0; i < count; i++)
        translate_attribute(attributes[i], values[i], address);
    return CUDA_SUCCESS;
}

CUresult view_cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_handle, CUdeviceptr from, CUcontext from_handle,
                                size_t size, CUstream stream) {
    context *to_owner, *from_owner;
    TRY(active_context(to_handle, &to_owner));
    TRY(active_context(from_handle, &from_owner));
    return real.cuMemcpyPeerAsync(to, to_owner->real, from, from_owner->real, size, stream);
}
