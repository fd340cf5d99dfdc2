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
};

/* For the library's own events, which hold no count. Taking one needs the context current; NULL may be given back. */
gpx_status gpx_event_take(gpx_context *context, bool timed, gpx_event **event);
void gpx_event_give_back(gpx_event *event);

void gpx_events_trim(gpx_context *context, bool alive);

#endif
