/* Device handles: whole GPUs and partitions. */
#ifndef GPX_DEVICE_DEVICE_H
#define GPX_DEVICE_DEVICE_H

#include "device/split.h"
#include "device/staging.h"
#include "device/stream_pool.h"

typedef struct gpx_counters {
    _Atomic uint64_t streams_created, chunks, items, launches, allocations;
    _Atomic uint64_t bytes_uploaded, bytes_downloaded, bytes_from_peers, bytes_relayed;
} gpx_counters;

struct gpx_device {
    gpx_context *context; /* a whole device owns it */
    gpx_device *whole;    /* itself, or the device that a partition holds a count of */
    gpx_split *split;     /* NULL for a whole device */
    CUgreenCtx green;     /* its part of the split */
    int multiprocessors;
    char name[GPX_DEVICE_NAME_BYTES + 32];

    _Atomic uint64_t users; /* falls to 0 only under the registry's lock */
    gpx_link registered;    /* of a whole device, under the registry's lock */
    atomic_bool retains_primary;
    gpx_counters counters;
    gpx_staging staging;
    gpx_stream_pool streams;
};

static inline void gpx_count(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

/* A partition with one user, which holds no green context yet. */
gpx_status gpx_device_create_part(gpx_device *whole, gpx_device **part);

/* The whole device whose context has that serial, with a count taken, or NULL once it is going or gone. */
gpx_device *gpx_device_by_serial(uint64_t serial);

/* Until it is not, what a cache holds for that serial may be in use. */
bool gpx_serial_is_live(uint64_t serial);

bool gpx_several_contexts_are_open(void);

#endif
