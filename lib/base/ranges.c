#include "base/ranges.h"

#include <search.h>
#include <stddef.h>

/* Ranges that overlap compare as equal. */
static int compare(const void *left, const void *right) {
    const gpx_range *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start < a->size ? 0 : -1;
    return a->start - b->start < b->size ? 0 : 1;
}

bool gpx_range_set_add(gpx_range_set *set, gpx_range *range) {
    gpx_range **node = tsearch(range, &set->root, compare);
    return node && *node == range;
}

void gpx_range_set_remove(gpx_range_set *set, const gpx_range *range) {
    tdelete(range, &set->root, compare);
}

void *gpx_range_set_find(const gpx_range_set *set, uint64_t start, uint64_t size) {
    void **node = tfind(&(gpx_range){start, size}, &set->root, compare);
    return node ? *node : NULL;
}
