#include "transfer/relay.h"

#include "base/arithmetic.h"
#include "device/event.h"
#include "transfer/peering.h"

#define BOUNCE_BYTES (2 * GPX_MIB)
enum { HALVES = 2 /* one fills while the other empties */ };

typedef struct relay {
    const gpx_peer_copy *copy;
    gpx_peer *sender, *receiver; /* the two ends */
    gpx_event *ready;            /* of the caller's stream */
    gpx_event *sent;             /* of the sending stream */
    CUevent arrived;             /* of the latest piece */
} relay;

typedef struct piece {
    uint64_t offset, size;
    char *half;
    CUevent half_is_empty;
} piece;

static gpx_status send_piece(relay *state, const piece *part) {
    gpx_context *context = state->copy->sender->context;
    GPX_ENTER(context);
    GPX_TRY(gpx_open_peering_stream(context, &state->sender->sending));
    CUstream stream = state->sender->sending;
    if (!state->sent) {
        GPX_TRY(gpx_event_take(context, false, &state->sent));
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuStreamWaitEvent, stream, state->ready->handle, 0));
    }
    GPX_TRY(GPX_DRIVER_CALL(context->name, cuStreamWaitEvent, stream, part->half_is_empty, 0));
    GPX_TRY(GPX_DRIVER_CALL(context->name, cuMemcpyDtoHAsync, part->half, state->copy->from + part->offset, part->size,
                            stream));
    return GPX_DRIVER_CALL(context->name, cuEventRecord, state->sent->handle, stream);
}

/* With the receiver's lock held. */
static gpx_status pass_pieces(relay *state) {
    gpx_peer *receiver = state->receiver;
    gpx_context *context = state->copy->receiver->context;
    GPX_ENTER(context);
    GPX_TRY(gpx_open_peering_stream(context, &receiver->receiving));
    CUstream stream = receiver->receiving;
    if (!receiver->bounce)
        GPX_TRY(gpx_staging_take(&state->copy->receiver->staging, BOUNCE_BYTES, &receiver->bounce));
    uint64_t half_bytes = receiver->bounce->size / HALVES;
    for (uint64_t offset = 0; offset < state->copy->size; offset += half_bytes) {
        uint64_t half = receiver->bounces++ % HALVES;
        piece part = {offset, gpx_min(half_bytes, state->copy->size - offset),
                      receiver->bounce->bytes + half * half_bytes, receiver->bounce->events[half]};
        GPX_TRY(send_piece(state, &part));
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuStreamWaitEvent, stream, state->sent->handle, 0));
        GPX_TRY(
            GPX_DRIVER_CALL(context->name, cuMemcpyHtoDAsync, state->copy->to + offset, part.half, part.size, stream));
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuEventRecord, part.half_is_empty, stream));
        state->arrived = part.half_is_empty;
    }
    return GPX_OK;
}

static void drain(const gpx_device *device, CUstream stream) {
    GPX_SCOPE(scope);
    if (stream && gpx_scope_enter_to_clean(&scope, device->context))
        gpx_cuda.cuStreamSynchronize(stream);
}

static gpx_status run(gpx_stream *stream, relay *state) {
    GPX_TRY(gpx_peer_of(state->copy->sender, state->copy->receiver, &state->sender));
    GPX_TRY(gpx_peer_of(state->copy->receiver, state->copy->sender, &state->receiver));
    GPX_TRY(gpx_stream_record(stream, false, &state->ready));

    pthread_mutex_lock(&state->receiver->relay_lock);
    gpx_status status = pass_pieces(state);
    if (status == GPX_OK)
        status = gpx_stream_follow(stream, state->arrived);
    /* A broken chain leaves work that no later step is ordered after. */
    if (status != GPX_OK) {
        drain(state->copy->sender, state->sender->sending);
        drain(state->copy->receiver, state->receiver->receiving);
    }
    pthread_mutex_unlock(&state->receiver->relay_lock);
    return status;
}

gpx_status gpx_relay(gpx_stream *stream, const gpx_peer_copy *copy) {
    relay state = {copy};
    gpx_status status = run(stream, &state);
    gpx_event_give_back(state.ready);
    gpx_event_give_back(state.sent);
    return status;
}
