/* Fresh host memory, pinned for every device. We map it ourselves to get huge pages on the right NUMA node. */
#ifndef GPX_DEVICE_PAGES_H
#define GPX_DEVICE_PAGES_H

#include "device/context.h"

enum { GPX_PIN_FLAGS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP };

/* Both need the context current, unless it was reset. */
gpx_status gpx_pages_allocate(const gpx_context *context, size_t size, void **pages);
void gpx_pages_free(void *pages, size_t size, bool alive);

#endif
