#include "transfer/peer.h"

#include "device/event.h"
#include "transfer/route.h"

static gpx_status hold_back(const gpx_peering *peering, const gpx_event *event) {
    GPX_ENTER(peering->device->context);
    return GPX_DRIVER_CALL(peering->device->name, cuStreamWaitEvent, peering->guard, event->handle, 0);
}

gpx_status gpx_end_no_sooner_than(gpx_device *device, gpx_stream *stream) {
    if (device->context == stream->device->context)
        return GPX_OK;
    bool is_captured;
    GPX_TRY(gpx_stream_is_captured(stream, &is_captured));
    if (is_captured)
        return GPX_OK;
    gpx_peering *peering;
    gpx_event *event = NULL;
    GPX_TRY(gpx_peering_of(device, &peering));
    gpx_status status = gpx_stream_record(stream, false, &event);
    if (status == GPX_OK)
        status = hold_back(peering, event);
    gpx_event_give_back(event);
    return status;
}

gpx_status gpx_copy_between_devices(gpx_stream *stream, const gpx_peer_copy *copy) {
    int own_index = gpx_device_index(stream->device);
    int receiver_index = gpx_device_index(copy->receiver), sender_index = gpx_device_index(copy->sender);
    if (receiver_index == own_index && sender_index == own_index)
        return GPX_QUEUE(stream, cuMemcpyDtoDAsync, copy->to, copy->from, copy->size);

    /* The driver cannot capture a peer copy, and a graph could outlive the grants or the buffer of any other way. */
    GPX_TRY(gpx_stream_check_not_captured(stream, "a copy between GPUs: pass the data through pinned memory"));
    GPX_TRY(gpx_context_check(copy->receiver->context));
    GPX_TRY(gpx_context_check(copy->sender->context));
    /* Only the two ends have been tried, so a third device's stream does not get to use the path. */
    gpx_route route = 0;
    if (stream->device->whole == copy->receiver || stream->device->whole == copy->sender)
        GPX_TRY(gpx_choose_route(copy->receiver, copy->sender, GPX_BY_COPIES, &route));
    bool is_direct = route == GPX_ROUTE_DIRECT;
    GPX_TRY(is_direct ? GPX_QUEUE(stream, cuMemcpyPeerAsync, copy->to, copy->receiver->context->handle, copy->from,
                                  copy->sender->context->handle, copy->size)
                      : gpx_relay(stream, copy));
    if (receiver_index != sender_index) {
        gpx_counters *counters = &(receiver_index == own_index ? stream->device : copy->receiver)->counters;
        gpx_count(&counters->bytes_from_peers, copy->size);
        gpx_count(&counters->bytes_relayed, is_direct ? 0 : copy->size);
    }
    return GPX_OK;
}
