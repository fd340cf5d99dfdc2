/* A device's stock of pinned buffers for copies to pass through. Pinning is slow, so they are kept for the next copy.
 */
#ifndef GPX_DEVICE_STAGING_H
#define GPX_DEVICE_STAGING_H

#include "device/context.h"

enum { GPX_BUFFER_EVENTS = 32, GPX_BUFFER_SIZES = 3 };

typedef struct gpx_buffer {
    char *bytes;
    uint64_t size;
    CUevent events[GPX_BUFFER_EVENTS]; /* for its holder to tell which parts are in use */
    int size_class;
    gpx_link link;
} gpx_buffer;

typedef struct gpx_staging {
    gpx_context *context;
    _Atomic uint64_t bytes;          /* in all buffers, idle or not */
    gpx_link idle[GPX_BUFFER_SIZES]; /* under the context's lock */
} gpx_staging;

void gpx_staging_init(gpx_staging *staging, gpx_context *context);

/* With the context current. The buffer may be smaller than wanted: there is a largest size, and a budget. */
gpx_status gpx_staging_take(gpx_staging *staging, uint64_t wanted, gpx_buffer **buffer);

/* The same, but it leaves larger idle buffers to the copies that need them. */
gpx_status gpx_staging_take_to_keep(gpx_staging *staging, uint64_t wanted, gpx_buffer **buffer);

/* No queued work may still use the buffer. It may be NULL. */
void gpx_staging_give_back(gpx_staging *staging, gpx_buffer *buffer);

/* Frees the idle buffers, with the context current if `alive`. */
void gpx_staging_trim(gpx_staging *staging, bool alive);

#endif
