/* Host memory that callers allocate pinned, or pin. */
#include "base/fork.h"
#include "device/device.h"
#include "device/memory.h"
#include "device/pages.h"
#include "device/place.h"

#include <stdlib.h>

typedef struct pin {
    gpx_range range;
    gpx_device *near;                 /* counted, since a registration ends with its context */
    uint64_t count;                   /* of gpx_host_pin */
    bool is_allocated, is_registered; /* by us; with neither, other code has pinned it */
    bool is_changing;                 /* the driver is at work on it, outside the lock */
} pin;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    gpx_range_set pins; /* under `lock`, with their fields */
} book = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* With the lock held. */
static pin *find_settled(uint64_t start, uint64_t size) {
    pin *found;
    while ((found = gpx_range_set_find(&book.pins, start, size)) && found->is_changing)
        pthread_cond_wait(&book.changed, &book.lock);
    return found;
}

/* With the lock held. Returns NULL if there is no memory. */
static pin *add(pin fields) {
    pin *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = fields;
    if (!gpx_range_set_add(&book.pins, &entry->range)) {
        free(entry);
        return NULL;
    }
    gpx_device_retain(entry->near);
    return entry;
}

static void finish_change(pin *entry, bool keep) {
    pthread_mutex_lock(&book.lock);
    entry->is_changing = false;
    if (!keep)
        gpx_range_set_remove(&book.pins, &entry->range);
    pthread_cond_broadcast(&book.changed);
    pthread_mutex_unlock(&book.lock);
    if (!keep) {
        gpx_device_release(entry->near);
        free(entry);
    }
}

gpx_status gpx_host_alloc(gpx_device *near, size_t size, void **pointer) {
    GPX_REQUIRE_AND_CLEAR(pointer);
    GPX_REQUIRE(near);
    GPX_ENTER(near->context);
    if (size == 0)
        return GPX_OK;
    void *pages;
    GPX_TRY(gpx_pages_allocate(near->context, size, &pages));
    pthread_mutex_lock(&book.lock);
    /* An allocation at the same address may be unmapped and not yet off the book. */
    bool added =
        !find_settled(gpx_address(pages), size) && add((pin){{gpx_address(pages), size}, near, .is_allocated = true});
    pthread_mutex_unlock(&book.lock);
    if (!added) {
        gpx_pages_free(pages, size, true);
        return GPX_OUT_OF_HOST_MEMORY("the record of pinned memory");
    }
    *pointer = pages;
    return GPX_OK;
}

static gpx_status refuse_overlap(const gpx_device *near, const void *pointer, size_t size) {
    return GPX_FAIL(GPX_ERROR_INVALID, "%s: cannot pin %zu bytes at %p: they overlap another range that is pinned",
                    near->name, size, pointer);
}

static gpx_status register_range(pin *entry) {
    void *start = gpx_pointer(entry->range.start);
    size_t size = entry->range.size;
    gpx_place place;
    GPX_TRY(gpx_locate(start, size, entry->near->name, &place));
    if (place.kind == GPX_MEMORY_PINNED)
        return GPX_OK;
    if (place.kind != GPX_MEMORY_PAGEABLE)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: cannot pin %p: it is device memory", entry->near->name, start);

    CUresult result = gpx_cuda.cuMemHostRegister(start, size, GPX_PIN_FLAGS);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_OPERATING_SYSTEM)
        result = gpx_cuda.cuMemHostRegister(start, size, GPX_PIN_FLAGS | CU_MEMHOSTREGISTER_READ_ONLY);
    if (result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        return refuse_overlap(entry->near, start, size);
    entry->is_registered = result == CUDA_SUCCESS;
    return gpx_driver_result(result, "cuMemHostRegister", entry->near->name);
}

/* With the lock held. Sets `*fresh` if the range is new, and has yet to be registered. */
static gpx_status count_pin(gpx_device *near, const void *pointer, size_t size, pin **fresh) {
    pin *same = find_settled(gpx_address(pointer), size);
    if (!same) {
        *fresh = add((pin){{gpx_address(pointer), size}, near, .count = 1, .is_changing = true});
        return *fresh ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("the record of pinned memory");
    }
    if (same->range.start != gpx_address(pointer) || same->range.size != size)
        return refuse_overlap(near, pointer, size);
    GPX_TRY(gpx_context_check(same->near->context));
    same->count++;
    return GPX_OK;
}

gpx_status gpx_host_pin(gpx_device *near, const void *pointer, size_t size) {
    GPX_REQUIRE(near);
    GPX_ENTER(near->context);
    if (size == 0)
        return GPX_OK;
    GPX_REQUIRE(pointer);
    pin *fresh = NULL;
    pthread_mutex_lock(&book.lock);
    gpx_status status = count_pin(near, pointer, size, &fresh);
    pthread_mutex_unlock(&book.lock);
    if (fresh) {
        status = register_range(fresh);
        finish_change(fresh, status == GPX_OK);
    }
    return status;
}

static void undo(const pin *entry) {
    GPX_SCOPE(scope);
    bool alive = gpx_scope_enter_to_clean(&scope, entry->near->context);
    if (entry->is_allocated)
        gpx_pages_free(gpx_pointer(entry->range.start), entry->range.size, alive);
    else if (entry->is_registered && alive)
        gpx_cuda.cuMemHostUnregister(gpx_pointer(entry->range.start));
}

static void let_go(const void *pointer, bool freeing) {
    if (!pointer || gpx_forked)
        return;
    pthread_mutex_lock(&book.lock);
    pin *entry = find_settled(gpx_address(pointer), 1);
    bool ends = entry && entry->range.start == gpx_address(pointer) &&
                (freeing ? entry->is_allocated : !entry->is_allocated && --entry->count == 0);
    if (ends)
        entry->is_changing = true;
    pthread_mutex_unlock(&book.lock);
    if (ends) {
        undo(entry);
        finish_change(entry, false);
    }
}

void gpx_host_free(void *pointer) {
    let_go(pointer, true);
}

void gpx_host_unpin(const void *pointer) {
    let_go(pointer, false);
}
