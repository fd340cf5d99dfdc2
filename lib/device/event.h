/* A context's pool of events. */
#ifndef GPX_DEVICE_EVENT_H
#define GPX_DEVICE_EVENT_H

#include "device/context.h"

#include <gpx/stream.h>

struct gpx_event {
    CUevent handle;
    gpx_context *context;
    gpx_device *device; /* counted, while the event is a caller's */
    gpx_link link;      /* under the context's lock */
    bool is_timed;
    bool was_captured; /* then it is never pooled again */
};

/* For the library's own events, which hold no count. Taking one needs the context current; NULL may be given back. */
gpx_status gpx_event_take(gpx_context *context, bool timed, gpx_event **event);
void gpx_event_give_back(gpx_event *event);

/* For timed events that have both happened. It is 0 if `to` was the earlier. */
gpx_status gpx_event_interval(const gpx_event *from, const gpx_event *to, uint64_t *nanoseconds);

void gpx_events_trim(gpx_context *context, bool alive);

#endif
