/* Memory that resident work needs on one device for a while: on the device, and pinned for what passes through the
 * host. Every use of it, by any device, is ordered before the end of its own device's stream. */
#ifndef GPX_GROUP_SCRATCH_H
#define GPX_GROUP_SCRATCH_H

#include "device/stream.h"

/* Starts as zeros. */
typedef struct gpx_scratch {
    void *device;
    char *pinned;
    uint64_t device_bytes, pinned_bytes;
} gpx_scratch;

/* Makes it at least that large. What has to grow loses its contents. */
gpx_status gpx_scratch_reserve(gpx_scratch *scratch, gpx_stream *stream, uint64_t device_bytes, uint64_t pinned_bytes);
void gpx_scratch_free_device(gpx_scratch *scratch, gpx_stream *stream);
void gpx_scratch_free(gpx_scratch *scratch, gpx_stream *stream);

#endif
