/* A device's idle streams.
 *
 * Each thread has a shelf for one stream of each priority, so a lease and its release are two atomic operations on
 * memory that no other thread touches. For the same reason a lease takes no count of its device. Instead, if leases are
 * out when the last count is dropped, the pool inherits that count until they are all back. */
#ifndef GPX_DEVICE_STREAM_POOL_H
#define GPX_DEVICE_STREAM_POOL_H

#include "base/list.h"
#include "base/topology.h"

#include <gpx/stream.h>

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { GPX_PRIORITIES = 2, GPX_SHELVES = 64 };

typedef struct gpx_shelf {
    alignas(GPX_CACHE_LINE_PAIR) _Atomic(gpx_stream *) streams[GPX_PRIORITIES];
} gpx_shelf;

typedef struct gpx_stream_pool {
    gpx_shelf shelves[GPX_SHELVES];
    pthread_mutex_t lock;              /* guards the rest, and is never held over a driver call */
    gpx_link idle[GPX_PRIORITIES];     /* known to have no work */
    gpx_link draining[GPX_PRIORITIES]; /* released with work queued, the oldest first */
    uint64_t listed, total;
    bool holds_count; /* the shelves are then closed, so that every release comes by the lock */
} gpx_stream_pool;

void gpx_stream_pool_init(gpx_stream_pool *pool);

/* Returns true if leases are out, and the pool has taken over the caller's count of the device. */
bool gpx_stream_pool_inherit_count(gpx_stream_pool *pool);

/* Both need the context current. The second waits for the streams, and needs every lease to be back. */
void gpx_stream_pool_trim(gpx_stream_pool *pool);
void gpx_stream_pool_destroy(gpx_stream_pool *pool, bool alive);

#endif
