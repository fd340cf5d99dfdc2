#ifndef GPX_DISPATCH_ARRAY_H
#define GPX_DISPATCH_ARRAY_H

#include "dispatch/group.h"

#include <gpx/array.h>

typedef struct gpx_shard {
    gpx_items items; /* may be none */
    void *memory;    /* with room for the halos */
    CUdeviceptr first_item;
} gpx_shard;

typedef struct gpx_halo {
    uint64_t before, after;
    uint32_t edge;
} gpx_halo;

struct gpx_array {
    _Atomic uint64_t users; /* the caller, and the calls that are under way */
    gpx_group *group;
    gpx_array_layout layout;
    gpx_halo fresh;     /* under the group's turn: how much of the halos matches the shards */
    gpx_shard shards[]; /* one for each member of the group */
};

static inline void gpx_array_retain(gpx_array *array) {
    array->users++;
}

/* The address of an item on a member, which holds it in its shard or its halo. */
static inline CUdeviceptr gpx_array_address(const gpx_array *array, uint32_t member, uint64_t item) {
    const gpx_shard *shard = &array->shards[member];
    return shard->first_item + (item - shard->items.first) * array->layout.item_size;
}

#endif
