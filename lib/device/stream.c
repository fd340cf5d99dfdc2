#include "device/stream.h"

#include "base/fork.h"
#include "device/event.h"
#include "device/leftovers.h"

#include <stdlib.h>

typedef struct gpx_local {
    struct gpx_local *next;
    const void *key;
    void (*destroy)(void *);
    void *value;
} gpx_local;

static gpx_status make_handle(gpx_device *device, gpx_stream **stream) {
    *stream = aligned_alloc(alignof(gpx_stream), sizeof **stream);
    if (!*stream)
        return GPX_OUT_OF_HOST_MEMORY("a stream");
    **stream = (gpx_stream){.device = device};
    return GPX_OK;
}

static gpx_status create_native(gpx_stream *stream) {
    gpx_device *device = stream->device;
    int lowest, urgency = 0;
    if (stream->priority > 0)
        GPX_TRY(GPX_DRIVER_CALL(device->name, cuCtxGetStreamPriorityRange, &lowest, &urgency));
    if (device->green)
        return GPX_DRIVER_CALL(device->name, cuGreenCtxStreamCreate, &stream->handle, device->green,
                               CU_STREAM_NON_BLOCKING, urgency);
    return GPX_DRIVER_CALL(device->name, cuStreamCreateWithPriority, &stream->handle, CU_STREAM_NON_BLOCKING, urgency);
}

gpx_status gpx_stream_create(gpx_device *device, int priority, gpx_stream **stream) {
    gpx_stream *made;
    GPX_TRY(make_handle(device, &made));
    made->priority = priority;
    gpx_status status = create_native(made);
    if (status != GPX_OK) {
        free(made);
        return status;
    }
    gpx_count(&device->counters.streams_created, 1);
    *stream = made;
    return GPX_OK;
}

static void destroy_locals(gpx_stream *stream, bool alive) {
    for (gpx_local *local; (local = stream->locals);) {
        stream->locals = local->next;
        if (alive && local->destroy && local->value)
            gpx_error_call_aside(local->destroy, local->value);
        free(local);
    }
}

bool gpx_stream_has_destructors(const gpx_stream *stream) {
    const gpx_local *local = stream->locals;
    while (local && !(local->destroy && local->value))
        local = local->next;
    return local != NULL;
}

static void drain(gpx_stream *stream, bool alive) {
    if (alive && gpx_stream_may_have_work(stream) && gpx_cuda.cuStreamSynchronize(stream->handle) == CUDA_SUCCESS)
        gpx_stream_note_idle(stream);
}

void gpx_stream_destroy(gpx_stream *stream, bool alive) {
    drain(stream, alive);
    if (stream->locals) {
        destroy_locals(stream, alive);
        drain(stream, alive);
    }
    if (alive)
        gpx_cuda.cuStreamDestroy(stream->handle);
    free(stream);
}

gpx_status gpx_stream_create_wrapper(gpx_device *device, CUstream native, gpx_stream **stream) {
    GPX_TRY(make_handle(device, stream));
    (*stream)->handle = native;
    (*stream)->is_wrapped = true;
    return GPX_OK;
}

void gpx_stream_destroy_wrapper(gpx_stream *stream) {
    GPX_SCOPE(scope);
    bool alive = gpx_scope_enter_to_clean(&scope, stream->device->context);
    destroy_locals(stream, alive);
    if (alive)
        gpx_leftovers_mark(stream->device->context, stream->handle);
    free(stream);
}

gpx_device *gpx_stream_device(const gpx_stream *stream) {
    return stream ? stream->device : NULL;
}

struct CUstream_st *gpx_stream_native(gpx_stream *stream) {
    if (!stream)
        return NULL;
    atomic_store_explicit(&stream->is_exposed, true, memory_order_release);
    return stream->handle;
}

static gpx_local *find_local(gpx_local *local, const void *key) {
    while (local && local->key != key)
        local = local->next;
    return local;
}

gpx_status gpx_stream_local(gpx_stream *stream, const void *key, void (*destroy)(void *), void ***slot) {
    GPX_REQUIRE_AND_CLEAR(slot);
    GPX_REQUIRE(stream);
    GPX_REQUIRE(key);
    GPX_TRY(gpx_check_not_forked());
    /* What the slot holds may have been given the stream in an earlier lease. */
    atomic_store_explicit(&stream->is_exposed, true, memory_order_release);
    gpx_local *first = stream->locals, *local;
    while (!(local = find_local(first, key))) {
        gpx_local *fresh = malloc(sizeof *fresh);
        if (!fresh)
            return GPX_OUT_OF_HOST_MEMORY("a stream's slot");
        *fresh = (gpx_local){first, key, destroy, NULL};
        if (atomic_compare_exchange_strong(&stream->locals, &first, fresh))
            first = fresh;
        else
            free(fresh);
    }
    *slot = &local->value;
    return GPX_OK;
}

gpx_status gpx_stream_finish(gpx_stream *stream) {
    stream->has_work = false;
    atomic_store_explicit(&stream->may_hold_text, false, memory_order_relaxed);
    CUresult result = gpx_cuda.cuStreamSynchronize(stream->handle);
    if (result != CUDA_SUCCESS)
        return gpx_stream_queued(stream, result, "cuStreamSynchronize");
    gpx_stream_note_idle(stream);
    return GPX_OK;
}

gpx_status gpx_stream_record(gpx_stream *stream, bool timed, gpx_event **event) {
    if (!*event)
        GPX_TRY(gpx_event_take(stream->device->context, timed, event));
    bool is_captured;
    GPX_TRY(gpx_stream_is_captured(stream, &is_captured));
    (*event)->was_captured |= is_captured;
    return GPX_QUEUE(stream, cuEventRecord, (*event)->handle);
}

gpx_status gpx_stream_follow(gpx_stream *stream, CUevent event) {
    return gpx_stream_queued(stream, gpx_cuda.cuStreamWaitEvent(stream->handle, event, 0), "cuStreamWaitEvent");
}

/* Even a stream whose handle nobody knows can join a capture, by waiting for one of its events. */
gpx_status gpx_stream_is_captured(gpx_stream *stream, bool *is_captured) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    GPX_TRY(GPX_DRIVER_CALL(stream->device->name, cuStreamIsCapturing, stream->handle, &capture));
    *is_captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return GPX_OK;
}

gpx_status gpx_stream_check_not_captured(gpx_stream *stream, const char *what) {
    bool is_captured;
    GPX_TRY(gpx_stream_is_captured(stream, &is_captured));
    if (is_captured)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: the stream is being captured into a graph, which cannot hold %s",
                        stream->device->name, what);
    return GPX_OK;
}

gpx_status gpx_stream_sync(gpx_stream *stream) {
    GPX_REQUIRE(stream);
    GPX_ENTER(stream->device->context);
    return gpx_stream_finish(stream);
}

gpx_status gpx_stream_query(gpx_stream *stream) {
    GPX_REQUIRE(stream);
    GPX_ENTER(stream->device->context);
    GPX_TRY(GPX_DRIVER_POLL(stream->device->name, cuStreamQuery, stream->handle));
    gpx_stream_note_idle(stream);
    return GPX_OK;
}
