#include "device/memory.h"

#include "base/arithmetic.h"
#include "device/budget.h"
#include "device/leftovers.h"
#include "device/stuck.h"

#include <stdlib.h>

typedef struct allocation {
    gpx_ownership owner;
    gpx_link in_context;
} allocation;

static struct {
    pthread_rwlock_t lock;
    gpx_extent_set allocations;     /* under `lock` */
    _Atomic uint64_t lowest, limit; /* of all that there ever were: most numbers are ruled out with no lock */
} book = {PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, .lowest = UINT64_MAX};

/* With the lock held. */
static void forget(allocation *entry) {
    gpx_extent_set_remove(&book.allocations, &entry->owner.range);
    gpx_list_remove(&entry->in_context);
    free(entry);
}

static bool remember(gpx_context *context, gpx_extent range, bool is_callers) {
    allocation *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    entry->owner = (gpx_ownership){range, context->serial, context->info.index, is_callers};
    pthread_rwlock_wrlock(&book.lock);
    /* The driver gives out only free addresses, so what overlaps was lost in a reset. */
    for (allocation *stale; (stale = gpx_extent_set_find(&book.allocations, range.start, range.size));)
        forget(stale);
    bool added = gpx_extent_set_add(&book.allocations, &entry->owner.range);
    if (added) {
        gpx_list_append(&context->allocations, &entry->in_context);
        book.lowest = gpx_min(book.lowest, range.start);
        book.limit = gpx_max(book.limit, range.start + range.size);
    } else {
        free(entry);
    }
    pthread_rwlock_unlock(&book.lock);
    return added;
}

bool gpx_memory_find_owner(uint64_t address, gpx_ownership *owner) {
    if (address < book.lowest || address >= book.limit)
        return false;
    pthread_rwlock_rdlock(&book.lock);
    const allocation *entry = gpx_extent_set_find(&book.allocations, address, 1);
    if (entry)
        *owner = entry->owner;
    pthread_rwlock_unlock(&book.lock);
    return entry != NULL;
}

static gpx_status give_back(gpx_stream *stream, CUdeviceptr address) {
    if (stream->device->context->pool)
        return GPX_QUEUE(stream, cuMemFreeAsync, address);
    gpx_status finished = gpx_stream_finish(stream);
    CUresult freed = gpx_work_is_stuck(stream->device->context) ? CUDA_SUCCESS : gpx_cuda.cuMemFree(address);
    return finished != GPX_OK ? finished : gpx_driver_result(freed, "cuMemFree", stream->device->name);
}

static void free_reclaimed(const gpx_context *context, CUdeviceptr address) {
    pthread_rwlock_wrlock(&book.lock);
    forget(gpx_extent_set_find(&book.allocations, address, 1));
    pthread_rwlock_unlock(&book.lock);
    if (context->pool || !gpx_work_is_stuck(context))
        gpx_cuda.cuMemFree(address);
    if (context->pool)
        gpx_cuda.cuMemPoolTrimTo(context->pool, 0);
}

bool gpx_memory_is_worth_retrying(gpx_context *context, gpx_status status, uint64_t *seen) {
    if (!gpx_is_out_of_device_memory(status))
        return false;
    gpx_budget *budget = &context->budget;
    pthread_mutex_lock(&budget->reclaiming);
    /* What another thread has freed meanwhile may be enough. */
    void *memory = budget->reclaims == *seen ? gpx_budget_take(context) : NULL;
    if (memory) {
        free_reclaimed(context, gpx_address(memory));
        budget->reclaims++;
    }
    bool has_freed = budget->reclaims != *seen;
    *seen = budget->reclaims;
    pthread_mutex_unlock(&budget->reclaiming);
    return has_freed;
}

static gpx_status ask_driver(gpx_stream *stream, size_t size, CUdeviceptr *address) {
    CUmemoryPool pool = stream->device->context->pool;
    return pool ? GPX_QUEUE(stream, cuMemAllocFromPoolAsync, address, size, pool)
                : GPX_DRIVER_CALL(stream->device->name, cuMemAlloc, address, size);
}

static gpx_status allocate(gpx_stream *stream, size_t size, bool is_callers, void **pointer) {
    gpx_device *device = stream->device;
    gpx_context *context = device->context;
    GPX_ENTER(context);
    if (size == 0)
        return GPX_OK;
    if (size > context->info.memory_bytes)
        return GPX_FAIL(GPX_ERROR_NO_MEMORY, "cannot allocate %zu bytes on %s, which has %zu", size, device->name,
                        (size_t)context->info.memory_bytes);
    CUdeviceptr address = 0;
    gpx_status status = ask_driver(stream, size, &address);
    for (uint64_t seen = 0; gpx_memory_is_worth_retrying(context, status, &seen);)
        status = ask_driver(stream, size, &address);
    if (status == GPX_ERROR_NO_MEMORY)
        gpx_error_reword("cannot allocate %zu bytes on %s", size, gpx_last_error());
    GPX_TRY(status);
    if (!remember(context, (gpx_extent){address, size}, is_callers)) {
        give_back(stream, address);
        return GPX_OUT_OF_HOST_MEMORY("the record of an allocation");
    }
    gpx_count(&device->counters.allocations, 1);
    *pointer = gpx_pointer(address);
    return GPX_OK;
}

gpx_status gpx_alloc(gpx_stream *stream, size_t size, void **pointer) {
    GPX_REQUIRE_AND_CLEAR(pointer);
    GPX_REQUIRE(stream);
    return allocate(stream, size, true, pointer);
}

gpx_status gpx_alloc_own(gpx_stream *stream, size_t size, void **pointer) {
    *pointer = NULL;
    return allocate(stream, size, false, pointer);
}

/* With the lock held. */
static gpx_status withdraw(const gpx_device *device, void *pointer, gpx_extent *range) {
    allocation *entry = gpx_extent_set_find(&book.allocations, gpx_address(pointer), 1);
    if (!entry || entry->owner.range.start != gpx_address(pointer))
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_free on %s: %p did not come from gpx_alloc, or is already freed",
                        device->name, pointer);
    if (entry->owner.serial != device->context->serial)
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "gpx_free: %p was allocated on device %d, and the stream is of another "
                        "context, on %s",
                        pointer, entry->owner.index, device->name);
    *range = entry->owner.range;
    forget(entry);
    return GPX_OK;
}

/* A graph can free only what it allocated. Other memory stays the caller's, to free after the capture. */
static gpx_status keep_if_captured(gpx_stream *stream, gpx_extent range, gpx_status failure) {
    bool is_captured;
    GPX_TRY(gpx_stream_is_captured(stream, &is_captured));
    if (!is_captured || !remember(stream->device->context, range, true))
        return failure;
    return gpx_stream_check_not_captured(stream, "the gpx_free of memory from before the capture");
}

gpx_status gpx_free(gpx_stream *stream, void *pointer) {
    GPX_REQUIRE(stream);
    if (!pointer)
        return GPX_OK;
    GPX_ENTER(stream->device->context);
    if (!stream->device->context->pool)
        GPX_TRY(gpx_stream_check_not_captured(stream, "a gpx_free on a GPU that lacks memory pools"));
    gpx_extent range;
    pthread_rwlock_wrlock(&book.lock);
    gpx_status status = withdraw(stream->device, pointer, &range);
    pthread_rwlock_unlock(&book.lock);
    GPX_TRY(status);
    status = give_back(stream, range.start);
    bool was_refused = status != GPX_OK && gpx_last_driver_error() == CUDA_ERROR_INVALID_VALUE;
    return was_refused ? keep_if_captured(stream, range, status) : status;
}

void gpx_free_own(gpx_stream *stream, void **pointer) {
    if (!*pointer)
        return;
    gpx_error_mute();
    gpx_free(stream, *pointer);
    gpx_error_unmute();
    *pointer = NULL;
}

/* Returns 0 when none is left. */
static CUdeviceptr withdraw_any(gpx_context *context) {
    CUdeviceptr address = 0;
    pthread_rwlock_wrlock(&book.lock);
    gpx_link *link = gpx_list_shift(&context->allocations);
    if (link) {
        allocation *entry = GPX_OWNER_OF(link, allocation, in_context);
        address = entry->owner.range.start;
        gpx_extent_set_remove(&book.allocations, &entry->owner.range);
        free(entry);
    }
    pthread_rwlock_unlock(&book.lock);
    return address;
}

static void free_each(gpx_context *context, CUdeviceptr first) {
    for (CUdeviceptr address = first; address; address = withdraw_any(context))
        gpx_cuda.cuMemFree(address);
}

/* A reset takes plain allocations with it, but leaves those of a pool. Freeing them takes a live context. */
static void free_after_reset(gpx_context *context, CUdeviceptr first) {
    CUcontext successor;
    if (context->pool && gpx_cuda.cuDevicePrimaryCtxRetain(&successor, context->gpu) == CUDA_SUCCESS) {
        if (gpx_cuda.cuCtxPushCurrent(successor) == CUDA_SUCCESS) {
            free_each(context, first);
            gpx_cuda.cuCtxPopCurrent(&successor);
        }
        gpx_cuda.cuDevicePrimaryCtxRelease(context->gpu);
    }
    while (withdraw_any(context))
        continue;
}

void gpx_memory_free_all(gpx_context *context, bool alive) {
    CUdeviceptr first = withdraw_any(context);
    /* Our own streams have finished, but others may still use the memory. */
    if (first && alive)
        gpx_leftovers_await(context);
    if (alive)
        free_each(context, first);
    else if (first)
        free_after_reset(context, first);
}
