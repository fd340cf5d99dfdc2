#include "view/resources.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct record {
    resource base;
    LIST_ENTRY(record) in_list;
} record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *handles, *addresses;
static LIST_HEAD(, record) records;

static bool is_memory(gpx_sim_resource kind) {
    return kind == GPX_SIM_DEVICE_ALLOCATIONS || kind == GPX_SIM_PINNED_RANGES;
}

static void **tree_for(gpx_sim_resource kind) {
    return is_memory(kind) ? &addresses : &handles;
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right) {
    const resource *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start >= a->size ? -1 : 0;
    return a->start - b->start >= b->size ? 1 : 0;
}

static record *find(void **tree, uintptr_t start, size_t size) {
    record **found = tfind(&(resource){.start = start, .size = size}, tree, compare);
    return found ? *found : NULL;
}

static void post(const resource *item, void (*entry)(gpx_sim_resource, int, uint64_t)) {
    entry(item->kind, item->device, 1);
    if (is_memory(item->kind))
        entry(item->kind == GPX_SIM_PINNED_RANGES ? GPX_SIM_PINNED_BYTES : GPX_SIM_DEVICE_BYTES, item->device,
              item->size);
}

static void drop(record *old) {
    post(&old->base, ledger_remove);
    tdelete(old, tree_for(old->base.kind), compare);
    LIST_REMOVE(old, in_list);
    free(old);
}

void track(resource made) {
    if (!made.size)
        return;
    record *fresh = new_record(sizeof *fresh);
    fresh->base = made;
    pthread_mutex_lock(&lock);
    /* Whatever was there has ended out of sight, as a graph's allocations do. */
    for (record *old; (old = find(tree_for(made.kind), made.start, made.size));)
        drop(old);
    tsearch(fresh, tree_for(made.kind), compare);
    LIST_INSERT_HEAD(&records, fresh, in_list);
    post(&made, ledger_add);
    pthread_mutex_unlock(&lock);
}

void track_in_context(gpx_sim_resource kind, const void *start, size_t size) {
    const context *owner = top_context();
    track((resource){kind, (uintptr_t)start, size, owner ? owner->device : 0, owner});
}

resource untrack(gpx_sim_resource kind, const void *start) {
    resource ended = {0};
    pthread_mutex_lock(&lock);
    record *found = find(tree_for(kind), (uintptr_t)start, 1);
    if (found && found->base.kind == kind && found->base.start == (uintptr_t)start) {
        ended = found->base;
        drop(found);
    }
    pthread_mutex_unlock(&lock);
    return ended;
}

/* Any other error is an earlier fault's, and the program has done its part. */
CUresult restore_if_refused(resource ended, CUresult result) {
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_CONTEXT ||
        result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)
        track(ended);
    return result;
}

void abandon_resources(const context *owner) {
    pthread_mutex_lock(&lock);
    for (record *item = LIST_FIRST(&records), *next; item; item = next) {
        next = LIST_NEXT(item, in_list);
        if (item->base.owner == owner) {
            post(&item->base, ledger_abandon);
            drop(item);
        }
    }
    pthread_mutex_unlock(&lock);
}

static int device_in(void **tree, uintptr_t start) {
    pthread_mutex_lock(&lock);
    const record *found = find(tree, start, 1);
    int device = found ? found->base.device : NO_DEVICE;
    pthread_mutex_unlock(&lock);
    return device;
}

int device_of_handle(const void *handle) {
    return handle ? device_in(&handles, (uintptr_t)handle) : NO_DEVICE;
}

int device_of_address(CUdeviceptr address) {
    return device_in(&addresses, address);
}
