/* Which view each real handle and allocation belongs to. Each is in the ledger for as long as it is tracked. */
#ifndef GPX_SIM_VIEW_RESOURCES_H
#define GPX_SIM_VIEW_RESOURCES_H

#include "view/context.h"

typedef struct resource {
    gpx_sim_resource kind; /* memory is GPX_SIM_DEVICE_ALLOCATIONS or GPX_SIM_PINNED_RANGES */
    uintptr_t start;
    size_t size; /* 1 for a handle */
    CUdevice device;
    const context *owner; /* NULL if it outlives contexts */
} resource;

void track(resource made);
/* The same, for something that dies with the current context. */
void track_in_context(gpx_sim_resource kind, const void *start, size_t size);

/* Call this before the real driver ends the resource, since another thread may be given its address at once, and
 * the next function with the driver's answer. An unknown resource has no size. */
resource untrack(gpx_sim_resource kind, const void *start);
CUresult restore_if_refused(resource ended, CUresult result);

void abandon_resources(const context *owner);

/* NO_DEVICE if it is not tracked. */
int device_of_handle(const void *handle);
int device_of_address(CUdeviceptr address);

#endif
