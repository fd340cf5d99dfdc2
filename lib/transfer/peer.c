#include "transfer/peer.h"

#include "device/event.h"
#include "transfer/peering.h"
#include "transfer/trial.h"

#include <stdlib.h>

/* With the receiver's lock held. Returns NULL if there is no memory. */
static gpx_route *vacant_route(gpx_peering *receiving) {
    gpx_route *route = receiving->routes;
    while (route && gpx_serial_is_live(route->sender))
        route = route->next;
    if (!route && (route = malloc(sizeof *route))) {
        *route = (gpx_route){receiving->routes};
        receiving->routes = route;
    }
    return route;
}

/* With the receiver's lock held. Leaves `*is_direct` false if there is no telling. */
static gpx_status find_route(gpx_stream *stream, gpx_peering *receiving, gpx_device *sender, bool *is_direct) {
    gpx_route *route = receiving->routes;
    while (route && route->sender != sender->context->serial)
        route = route->next;
    if (!route) {
        GPX_TRY(gpx_stream_check_not_captured(stream, "the first copy between two GPUs"));
        route = vacant_route(receiving);
        if (!route)
            return GPX_OUT_OF_HOST_MEMORY("copies between devices");
        gpx_status status = gpx_try_direct_path(sender, receiving->device, &route->is_direct);
        /* The way through the host needs no device memory, and the next copy tries again. */
        if (status == GPX_ERROR_NO_MEMORY && gpx_last_driver_error() == CUDA_ERROR_OUT_OF_MEMORY)
            return GPX_OK;
        GPX_TRY(status);
        route->sender = sender->context->serial;
    }
    *is_direct = route->is_direct;
    return GPX_OK;
}

static gpx_status has_direct_path(gpx_stream *stream, const gpx_peer_copy *copy, bool *is_direct) {
    /* Only the two ends have been tried, so a third device's stream does not get to use the path. */
    *is_direct = false;
    if (stream->device->whole != copy->receiver && stream->device->whole != copy->sender)
        return GPX_OK;
    gpx_peering *receiving;
    GPX_TRY(gpx_peering_of(copy->receiver, &receiving));
    pthread_mutex_lock(&receiving->lock);
    gpx_status status = find_route(stream, receiving, copy->sender, is_direct);
    pthread_mutex_unlock(&receiving->lock);
    return status;
}

static gpx_status hold_back(const gpx_peering *peering, const gpx_event *event) {
    GPX_ENTER(peering->device->context);
    return GPX_DRIVER_CALL(peering->device->name, cuStreamWaitEvent, peering->guard_stream, event->handle, 0);
}

gpx_status gpx_end_no_sooner_than(gpx_device *device, gpx_stream *stream) {
    if (device->context == stream->device->context)
        return GPX_OK;
    bool is_captured;
    GPX_TRY(gpx_stream_is_captured(stream, &is_captured));
    if (is_captured)
        return GPX_OK;
    gpx_peering *peering;
    gpx_event *event;
    GPX_TRY(gpx_peering_of(device, &peering));
    GPX_TRY(gpx_event_take(stream->device->context, false, &event));
    gpx_status status = GPX_QUEUE(stream, cuEventRecord, event->handle);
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

    GPX_TRY(gpx_context_check(copy->receiver->context));
    GPX_TRY(gpx_context_check(copy->sender->context));
    bool is_direct;
    GPX_TRY(has_direct_path(stream, copy, &is_direct));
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
