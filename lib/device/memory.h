/* Device memory, and the record of whose it is. */
#ifndef GPX_DEVICE_MEMORY_H
#define GPX_DEVICE_MEMORY_H

#include "base/extents.h"
#include "device/context.h"

#include <gpx/memory.h>

typedef struct gpx_ownership {
    gpx_extent range;
    uint64_t serial; /* of the context */
    int index;
    bool is_callers; /* not the library's own */
} gpx_ownership;

/* As gpx_alloc, for the library's own use. */
gpx_status gpx_alloc_own(gpx_stream *stream, size_t size, void **pointer);

/* As gpx_free, for cleaning up: it leaves the error message as it is, and the pointer NULL. */
void gpx_free_own(gpx_stream *stream, void **pointer);

/* For what has just given `status`, with the context current. If it found the device full, frees some idle memory (see
 * budget.h), which may mean waiting for that memory's last kernel. `*seen` starts as 0. */
bool gpx_memory_is_worth_retrying(gpx_context *context, gpx_status status, uint64_t *seen);

/* Returns false unless the address is inside something that either call gave. */
bool gpx_memory_find_owner(uint64_t address, gpx_ownership *owner);

/* For the end of a context, which is current if `alive`. */
void gpx_memory_free_all(gpx_context *context, bool alive);

static inline CUdeviceptr gpx_address(const void *pointer) {
    return (uintptr_t)pointer;
}

static inline void *gpx_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

#endif
