#ifndef GPX_TRANSFER_FILL_H
#define GPX_TRANSFER_FILL_H

#include "device/stream.h"

/* Repeats the first `filled` bytes at `start` until there are `size`. The context is current. */
gpx_status gpx_queue_repeats(gpx_stream *stream, CUdeviceptr start, uint64_t filled, uint64_t size);

#endif
