/* Where a range of addresses lies. */
#ifndef GPX_DEVICE_PLACE_H
#define GPX_DEVICE_PLACE_H

#include "device/context.h"

typedef enum gpx_memory_kind {
    GPX_MEMORY_PAGEABLE,
    GPX_MEMORY_PINNED,  /* one registration covers all of the range */
    GPX_MEMORY_MANAGED, /* the host and every GPU can reach it */
    GPX_MEMORY_DEVICE,
} gpx_memory_kind;

typedef struct gpx_place {
    gpx_memory_kind kind;
    /* Of device memory: its GPU, and our context if gpx_alloc gave it, else the driver's if it has one. */
    int index;
    uint64_t serial;
    CUcontext foreign_context;
} gpx_place;

/* Needs no context. Refuses a range that runs past what gpx_alloc gave. `where` names the device for messages. */
gpx_status gpx_locate(const void *start, uint64_t size, const char *where, gpx_place *place);

static inline bool gpx_place_is_on_host(const gpx_place *place) {
    return place->kind == GPX_MEMORY_PAGEABLE || place->kind == GPX_MEMORY_PINNED;
}

#endif
