/* Host memory that stands behind simulated allocations. It starts out poisoned, and costs nothing until touched. */
#ifndef GPX_SIM_BACKING_H
#define GPX_SIM_BACKING_H

#include <stddef.h>

/* Returns NULL if the host has no room. Call it with the machine's lock held. */
void *backing_create(size_t size);
void backing_free(void *data, size_t size);

#endif
