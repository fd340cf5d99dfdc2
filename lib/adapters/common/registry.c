#include "common/registry.h"

#include <search.h>
#include <stdint.h>

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const gpx_adapter_range *a = left, *b = right;
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    if (a_start < b_start)
        return b_start - a_start < a->size ? 0 : -1;
    return a_start - b_start < b->size ? 0 : 1;
}

static gpx_adapter_range *find_locked(gpx_adapter_registry *registry, const void *address) {
    gpx_adapter_range **node = tfind(&(gpx_adapter_range){address, 1}, &registry->tree, compare_ranges);
    return node ? *node : NULL;
}

bool gpx_adapter_registry_add(gpx_adapter_registry *registry, gpx_adapter_range *record) {
    pthread_mutex_lock(&registry->lock);
    gpx_adapter_range **node = tsearch(record, &registry->tree, compare_ranges);
    bool added = node && *node == record;
    pthread_mutex_unlock(&registry->lock);
    return added;
}

void *gpx_adapter_registry_find(gpx_adapter_registry *registry, const void *address) {
    pthread_mutex_lock(&registry->lock);
    gpx_adapter_range *record = find_locked(registry, address);
    pthread_mutex_unlock(&registry->lock);
    return record;
}

void *gpx_adapter_registry_take(gpx_adapter_registry *registry, const void *start) {
    pthread_mutex_lock(&registry->lock);
    gpx_adapter_range *record = find_locked(registry, start);
    bool found = record && record->start == start;
    if (found)
        tdelete(record, &registry->tree, compare_ranges);
    pthread_mutex_unlock(&registry->lock);
    return found ? record : NULL;
}
