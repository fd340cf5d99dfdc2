/* Memory pools and stream-ordered allocation. A pool keeps nothing back, so that no address comes twice. */
#include "simulated/memory.h"
#include "simulated/queue.h"

static CUresult find_pool(CUmemoryPool handle, object **found) {
    *found = object_require(handle, POOL);
    return *found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult find_location(CUmemLocation location, card **found) {
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? find_card(location.id, found) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult create_pool(card *gpu, object **made) {
    if (!machine.pools_supported)
        return CUDA_ERROR_NOT_SUPPORTED;
    *made = new_record(sizeof **made);
    object_open(*made, POOL, gpu, NULL, NULL);
    return CUDA_SUCCESS;
}

CUresult sim_cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    card *gpu;
    object *pool;
    TRY(machine.fault);
    TRY(find_location(properties->location, &gpu));
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(create_pool(gpu, &pool));
    object_charge(pool, GPX_SIM_POOLS, 1);
    *handle = pool->handle;
    return CUDA_SUCCESS;
}

CUresult sim_cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device) {
    card *gpu;
    TRY(find_card(device, &gpu));
    if (!gpu->default_pool) {
        object *pool;
        TRY(create_pool(gpu, &pool));
        gpu->default_pool = pool->handle;
    }
    *handle = gpu->default_pool;
    return CUDA_SUCCESS;
}

CUresult sim_cuMemPoolDestroy(CUmemoryPool handle) {
    object *pool;
    TRY(find_pool(handle, &pool));
    if (handle == pool->gpu->default_pool)
        return misuse(CUDA_ERROR_INVALID_VALUE, "a device's default pool cannot be destroyed");
    object_delete(pool);
    return CUDA_SUCCESS;
}

CUresult sim_cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    object *pool;
    TRY(find_pool(handle, &pool));
    return value && attribute > 0 && attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? CUDA_SUCCESS
                                                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult sim_cuMemPoolTrimTo(CUmemoryPool handle, size_t kept_bytes) {
    (void)kept_bytes;
    object *pool;
    return find_pool(handle, &pool);
}

CUresult sim_cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *grants, size_t count) {
    object *pool;
    TRY(find_pool(handle, &pool));
    for (size_t i = 0; i < count; i++) {
        card *gpu;
        TRY(find_location(grants[i].location, &gpu));
        if (gpu != pool->gpu && machine.peers == GPX_SIM_PEERS_UNSUPPORTED)
            return misuse(CUDA_ERROR_INVALID_DEVICE, "device %d cannot access device %d", gpu->ordinal,
                          pool->gpu->ordinal);
    }
    return CUDA_SUCCESS;
}

typedef struct memory_marker {
    operation base;
    allocation *memory;
} memory_marker;

static void enqueue_memory_marker(stream *queue, allocation *memory, void (*finish)(operation *)) {
    memory_marker *marker = new_record(sizeof *marker);
    *marker = (memory_marker){{.finish = finish}, memory};
    operation_release(enqueue(queue, &marker->base));
}

static void finish_allocating(operation *self) {
    allocation *memory = ((memory_marker *)self)->memory;
    memory->pending = false;
    allocation_release(memory);
}

static void finish_freeing(operation *self) {
    allocation_free(((memory_marker *)self)->memory);
}

CUresult sim_cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool_handle, CUstream handle) {
    stream *queue;
    object *pool;
    TRY(usable_stream(handle, &queue));
    TRY(find_pool(pool_handle, &pool));
    if (!size) {
        *address = 0;
        return CUDA_SUCCESS;
    }
    allocation *memory;
    TRY(allocation_create(POOLED, pool->gpu, NULL, NULL, size, &memory));
    *address = memory->address;
    memory->pending = true;
    memory->references++;
    enqueue_memory_marker(queue, memory, finish_allocating);
    return CUDA_SUCCESS;
}

CUresult sim_cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle) {
    stream *queue;
    CUmemoryPool pool;
    TRY(usable_stream(handle, &queue));
    TRY(sim_cuDeviceGetDefaultMemPool(&pool, queue->base.gpu->ordinal));
    return sim_cuMemAllocFromPoolAsync(address, size, pool, handle);
}

CUresult sim_cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
    if (!machine.pools_supported)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!address)
        return CUDA_SUCCESS;
    if (current_call->injected && !handle && !top_context())
        return sim_cuMemFree(address);
    stream *queue;
    TRY(find_stream(handle, &queue));
    allocation *memory = allocation_to_free(address, 1 << PLAIN | 1 << POOLED);
    if (!memory)
        return CUDA_ERROR_INVALID_VALUE;
    object_close(&memory->base);
    memory->free_serial = latest_serial() + 1;
    enqueue_memory_marker(queue, memory, finish_freeing);
    return context_fault(queue->base.owner);
}
