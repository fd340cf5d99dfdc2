/* The public calls on events. A caller's event keeps its device alive. */
#include "base/fork.h"
#include "device/device.h"
#include "device/event.h"
#include "device/stream.h"

gpx_status gpx_event_record(gpx_stream *stream, uint32_t flags, gpx_event **event) {
    GPX_REQUIRE_AND_CLEAR(event);
    GPX_REQUIRE(stream);
    GPX_REQUIRE_FLAGS(flags, GPX_EVENT_TIMED);
    GPX_ENTER(stream->device->context);
    gpx_event *taken = NULL;
    gpx_status status = gpx_stream_record(stream, (flags & GPX_EVENT_TIMED) != 0, &taken);
    if (status != GPX_OK) {
        gpx_event_give_back(taken);
        return status;
    }
    taken->device = gpx_device_hold(stream->device);
    *event = taken;
    return GPX_OK;
}

gpx_status gpx_stream_wait(gpx_stream *stream, gpx_event *event) {
    GPX_REQUIRE(stream);
    GPX_REQUIRE(event);
    GPX_TRY(gpx_context_check(event->context));
    GPX_ENTER(stream->device->context);
    return gpx_stream_follow(stream, event->handle);
}

gpx_status gpx_event_sync(gpx_event *event) {
    GPX_REQUIRE(event);
    GPX_ENTER(event->context);
    return GPX_DRIVER_CALL(event->device->name, cuEventSynchronize, event->handle);
}

gpx_status gpx_event_query(gpx_event *event) {
    GPX_REQUIRE(event);
    GPX_ENTER(event->context);
    return GPX_DRIVER_POLL(event->device->name, cuEventQuery, event->handle);
}

gpx_status gpx_event_elapsed(gpx_event *start, gpx_event *end, double *seconds) {
    GPX_REQUIRE_AND_CLEAR(seconds);
    GPX_REQUIRE(start);
    GPX_REQUIRE(end);
    if (!start->is_timed || !end->is_timed)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_event_elapsed: both events need GPX_EVENT_TIMED");
    if (start->context != end->context)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_event_elapsed: the events are of different contexts, on %s and on %s",
                        start->device->name, end->device->name);
    GPX_ENTER(start->context);
    float milliseconds;
    GPX_TRY(GPX_DRIVER_POLL(start->device->name, cuEventElapsedTime, &milliseconds, start->handle, end->handle));
    *seconds = milliseconds / 1e3;
    return GPX_OK;
}

void gpx_event_release(gpx_event *event) {
    if (!event || gpx_forked)
        return;
    gpx_device *device = event->device;
    gpx_event_give_back(event);
    gpx_device_let_go(device);
}
