/* Streams and events. Generated code makes and destroys a stream around every few operations: here that is a lease. */
#include "common/registry.h"
#include "mlir/runtime.h"

#include <stdlib.h>

typedef struct lease {
    gpx_adapter_range native;
    gpx_stream *stream;
} lease;

/* libgpx makes an event by recording it, which also settles its device. */
struct mgpu_event {
    gpx_event *recorded;
};

static gpx_adapter_registry leases = {PTHREAD_MUTEX_INITIALIZER, NULL};

stream_use begin_use(CUstream native) {
    const lease *leased = gpx_adapter_registry_find(&leases, native);
    if (leased)
        return (stream_use){leased->stream, false};
    stream_use use = {.wrapped = true};
    check(gpx_stream_wrap(default_device(), native, &use.stream));
    return use;
}

void end_use(stream_use use) {
    if (use.wrapped)
        gpx_stream_release(use.stream);
}

static void order_after(gpx_stream *later, gpx_stream *earlier) {
    gpx_event *event;
    check(gpx_event_record(earlier, 0, &event));
    check(gpx_stream_wait(later, event));
    gpx_event_release(event);
}

gpx_stream *begin_detour(gpx_stream *home, gpx_device *device) {
    if (gpx_stream_device(home) == device)
        return home;
    gpx_stream *detour;
    check(gpx_stream_acquire(device, 0, &detour));
    order_after(detour, home);
    return detour;
}

void end_detour(gpx_stream *home, gpx_stream *detour) {
    if (detour == home)
        return;
    order_after(home, detour);
    gpx_stream_release(detour);
}

CUstream mgpuStreamCreate(void) {
    gpx_stream *stream;
    check(gpx_stream_acquire(default_device(), 0, &stream));
    CUstream native = gpx_stream_native(stream);

    lease *leased = allocate(sizeof *leased);
    *leased = (lease){{native, 1}, stream};
    if (!gpx_adapter_registry_add(&leases, &leased->native))
        fail("the host has no memory for a stream");
    return native;
}

void mgpuStreamDestroy(CUstream native) {
    lease *leased = gpx_adapter_registry_take(&leases, native);
    if (!leased)
        fail("mgpuStreamDestroy: %p is not a live stream from mgpuStreamCreate", (void *)native);
    gpx_stream_release(leased->stream);
    free(leased);
}

void mgpuStreamSynchronize(CUstream native) {
    stream_use use = begin_use(native);
    check(gpx_stream_sync(use.stream));
    end_use(use);
}

void mgpuStreamWaitEvent(CUstream native, mgpu_event *event) {
    if (!event->recorded)
        return;
    stream_use use = begin_use(native);
    check(gpx_stream_wait(use.stream, event->recorded));
    end_use(use);
}

mgpu_event *mgpuEventCreate(void) {
    return allocate(sizeof(mgpu_event));
}

void mgpuEventDestroy(mgpu_event *event) {
    gpx_event_release(event->recorded);
    free(event);
}

void mgpuEventSynchronize(mgpu_event *event) {
    if (event->recorded)
        check(gpx_event_sync(event->recorded));
}

void mgpuEventRecord(mgpu_event *event, CUstream native) {
    gpx_event_release(event->recorded);
    stream_use use = begin_use(native);
    check(gpx_event_record(use.stream, 0, &event->recorded));
    end_use(use);
}
