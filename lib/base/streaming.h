/* A memcpy that writes past the cache, for data that this CPU will not read again soon. */
#ifndef GPX_BASE_STREAMING_H
#define GPX_BASE_STREAMING_H

#include <stddef.h>

void gpx_streaming_copy(void *to, const void *from, size_t size);

/* Streaming stores are not ordered with other stores: call this before telling anyone that they are done. */
void gpx_streaming_fence(void);

#endif
