/* Stream handles, leased or wrapped. */
#ifndef GPX_DEVICE_STREAM_H
#define GPX_DEVICE_STREAM_H

#include "device/handle.h"

#include <gpx/job.h>

struct gpx_stream {
    alignas(GPX_CACHE_LINE_PAIR) CUstream handle;
    gpx_device *device;
    gpx_link link; /* under the pool's lock */
    int priority;
    bool is_wrapped, is_leased;
    atomic_bool has_work;      /* set after queueing, and cleared before waiting */
    atomic_bool is_exposed;    /* others know the handle, and may queue work that we do not see */
    atomic_bool may_hold_text; /* a kernel that may print was launched since the last wait */
    _Atomic(struct gpx_local *) locals;
    const gpx_chunk *chunk; /* while a job's `body` has the stream, else NULL */
    uint32_t chunk_arguments;
};

static inline void gpx_stream_note_work(gpx_stream *stream) {
    atomic_store_explicit(&stream->has_work, true, memory_order_release);
}

/* So that a fault's message can name the kernel. `count` is 0 if it has no items of a job. */
static inline void gpx_stream_note_launch(gpx_stream *stream, const char *kernel, uint64_t first, uint64_t count) {
    gpx_device *device = stream->device;
    gpx_launch_log_add(&device->launches, stream->handle, kernel, device->context->module_loads, first, count);
}

/* Clears its kernels of suspicion. Waits and queries of the stream do that themselves, but those of an event cannot. */
static inline void gpx_stream_note_idle(gpx_stream *stream) {
    gpx_launch_log_clear(&stream->device->launches, stream->handle);
}

static inline bool gpx_stream_may_have_work(const gpx_stream *stream) {
    return stream->has_work || stream->is_exposed;
}

/* Makes a driver call that queues work, with the context current. The stream is the call's last argument. */
#define GPX_QUEUE(stream, call, ...) gpx_stream_queued(stream, gpx_cuda.call(__VA_ARGS__, (stream)->handle), #call)

static inline gpx_status gpx_stream_queued(gpx_stream *stream, CUresult result, const char *call) {
    gpx_stream_note_work(stream);
    return gpx_driver_result(result, call, stream->device->name);
}

/* The next five need the context current. */
gpx_status gpx_stream_create(gpx_device *device, int priority, gpx_stream **stream);
void gpx_stream_destroy(gpx_stream *stream, bool alive);
gpx_status gpx_stream_finish(gpx_stream *stream);
gpx_status gpx_stream_follow(gpx_stream *stream, CUevent event);
gpx_status gpx_stream_is_captured(gpx_stream *stream, bool *is_captured);

/* With the context current, records an event of its pool, which is taken if `*event` is NULL. Give it back after a
 * failure too. */
gpx_status gpx_stream_record(gpx_stream *stream, bool timed, gpx_event **event);

/* Refuses, with the context current, what cannot be part of a graph. */
gpx_status gpx_stream_check_not_captured(gpx_stream *stream, const char *what);

/* Whether one of its slots has a value to destroy. */
bool gpx_stream_has_destructors(const gpx_stream *stream);

/* A handle for a stream that other code owns. Neither call counts the device. */
gpx_status gpx_stream_create_wrapper(gpx_device *device, CUstream native, gpx_stream **stream);
void gpx_stream_destroy_wrapper(gpx_stream *stream);

#endif
