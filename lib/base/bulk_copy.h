/* Two forms of memcpy for data that comes from memory, and that this CPU will not read again soon. */
#ifndef GPX_BASE_BULK_COPY_H
#define GPX_BASE_BULK_COPY_H

#include <stddef.h>

/* Writes through the cache. */
void gpx_prefetching_copy(void *to, const void *from, size_t size);

/* Writes past the cache. */
void gpx_streaming_copy(void *to, const void *from, size_t size);

/* Streaming stores are not ordered with other stores: call this before telling anyone that they are done. */
void gpx_streaming_fence(void);

#endif
