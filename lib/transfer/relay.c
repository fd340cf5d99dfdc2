#include "transfer/relay.h"

#include "base/arithmetic.h"
#include "device/event.h"
#include "transfer/peering.h"

#define BOUNCE_BYTES (2 * GPX_MIB)
enum { HALVES = 2 /* one fills while the other empties */ };

typedef struct relay {
    const gpx_peer_copy *copy;
    gpx_peering *sending, *receiving;
    gpx_event *ready; /* of the caller's stream */
    gpx_event *sent;  /* of the sender's relay stream */
    CUevent arrived;  /* of the latest piece */
} relay;

typedef struct piece {
    uint64_t offset, size;
    char *half;
    CUevent half_is_empty;
} piece;

static gpx_status send_piece(relay *state, const piece *part) {
    gpx_context *context = state->copy->sender->context;
    CUstream stream = state->sending->relay_stream;
    GPX_ENTER(context);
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
    gpx_peering *receiving = state->receiving;
    gpx_context *context = receiving->device->context;
    CUstream stream = receiving->relay_stream;
    GPX_ENTER(context);
    if (!receiving->bounce)
        GPX_TRY(gpx_staging_take_to_keep(&receiving->device->staging, BOUNCE_BYTES, &receiving->bounce));
    uint64_t half_bytes = receiving->bounce->size / HALVES;
    for (uint64_t offset = 0; offset < state->copy->size; offset += half_bytes) {
        uint64_t half = receiving->bounces++ % HALVES;
        piece part = {offset, gpx_min(half_bytes, state->copy->size - offset),
                      receiving->bounce->bytes + half * half_bytes, receiving->bounce->events[half]};
        GPX_TRY(send_piece(state, &part));
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuStreamWaitEvent, stream, state->sent->handle, 0));
        GPX_TRY(
            GPX_DRIVER_CALL(context->name, cuMemcpyHtoDAsync, state->copy->to + offset, part.half, part.size, stream));
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuEventRecord, part.half_is_empty, stream));
        state->arrived = part.half_is_empty;
    }
    return GPX_OK;
}

static void drain(const gpx_peering *peering) {
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, peering->device->context))
        gpx_cuda.cuStreamSynchronize(peering->relay_stream);
}

static gpx_status run(gpx_stream *stream, relay *state) {
    GPX_TRY(gpx_peering_of(state->copy->sender, &state->sending));
    GPX_TRY(gpx_peering_of(state->copy->receiver, &state->receiving));
    GPX_TRY(gpx_event_take(stream->device->context, false, &state->ready));
    GPX_TRY(GPX_QUEUE(stream, cuEventRecord, state->ready->handle));

    pthread_mutex_lock(&state->receiving->lock);
    gpx_status status = pass_pieces(state);
    if (status == GPX_OK)
        status = gpx_stream_follow(stream, state->arrived);
    /* A broken chain leaves work that no later step is ordered after. */
    if (status != GPX_OK) {
        drain(state->sending);
        drain(state->receiving);
    }
    pthread_mutex_unlock(&state->receiving->lock);
    return status;
}

gpx_status gpx_relay(gpx_stream *stream, const gpx_peer_copy *copy) {
    GPX_TRY(gpx_stream_check_not_captured(stream, "a copy between GPUs that passes through the host"));
    relay state = {copy};
    gpx_status status = run(stream, &state);
    gpx_event_give_back(state.ready);
    gpx_event_give_back(state.sent);
    return status;
}
