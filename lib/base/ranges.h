/* A set of address ranges that do not overlap, searched by any address inside them. The caller locks. */
#ifndef GPX_BASE_RANGES_H
#define GPX_BASE_RANGES_H

#include <stdbool.h>
#include <stdint.h>

/* The first member of whatever the set holds. */
typedef struct gpx_range {
    uint64_t start, size;
} gpx_range;

typedef struct gpx_range_set {
    void *root;
} gpx_range_set;

/* Returns false if there is no memory, or if the range overlaps a member. */
bool gpx_range_set_add(gpx_range_set *set, gpx_range *range);
void gpx_range_set_remove(gpx_range_set *set, const gpx_range *range);

/* A member that overlaps the given range, or NULL. */
void *gpx_range_set_find(const gpx_range_set *set, uint64_t start, uint64_t size);

static inline bool gpx_range_covers(gpx_range range, uint64_t start, uint64_t size) {
    return start >= range.start && size <= range.size && start - range.start <= range.size - size;
}

#endif
