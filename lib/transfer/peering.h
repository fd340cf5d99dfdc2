/* What a context keeps for its copies to and from other GPUs. */
#ifndef GPX_TRANSFER_PEERING_H
#define GPX_TRANSFER_PEERING_H

#include "device/device.h"

typedef struct gpx_route {
    struct gpx_route *next;
    uint64_t sender; /* its context's serial */
    bool is_direct;
} gpx_route;

typedef struct gpx_peering {
    gpx_attachment attachment;
    gpx_device *device;
    /* Not leases, which would keep the device alive. Its last release waits for both. */
    CUstream relay_stream;
    CUstream guard_stream; /* only waits, for other devices' copies of its memory */

    pthread_mutex_t lock; /* guards the rest, and keeps the steps of one relay together */
    gpx_route *routes;    /* into this context */
    gpx_buffer *bounce;   /* for what is relayed into this context */
    uint64_t bounces;
} gpx_peering;

/* Of a whole device. It is made at the first need, and ends with the context. */
gpx_status gpx_peering_of(gpx_device *device, gpx_peering **peering);

#endif
