/* A set of address ranges that do not overlap, for finding the record that an address belongs to. Thread-safe. */
#ifndef GPX_ADAPTERS_REGISTRY_H
#define GPX_ADAPTERS_REGISTRY_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* The first member of a record. */
typedef struct gpx_adapter_range {
    const void *start;
    size_t size; /* not 0 */
} gpx_adapter_range;

typedef struct gpx_adapter_registry {
    pthread_mutex_t lock;
    void *tree; /* under `lock` */
} gpx_adapter_registry;

/* The record stays the caller's. False if there is no memory, or if its range overlaps another. */
bool gpx_adapter_registry_add(gpx_adapter_registry *registry, gpx_adapter_range *record);

/* The record whose range holds the address, or NULL. */
void *gpx_adapter_registry_find(gpx_adapter_registry *registry, const void *address);

/* Takes out the record whose range starts at the address, and returns it or NULL. */
void *gpx_adapter_registry_take(gpx_adapter_registry *registry, const void *start);

#pragma GCC visibility pop

#endif
