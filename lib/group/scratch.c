#include "group/scratch.h"

#include "base/arithmetic.h"
#include "device/memory.h"

/* Pinning is slow, and growing waits for the stream. */
#define PINNED_STEP (64 * GPX_KIB)

void gpx_scratch_free_device(gpx_scratch *scratch, gpx_stream *stream) {
    gpx_free_own(stream, &scratch->device);
    scratch->device_bytes = 0;
}

static void free_pinned(gpx_scratch *scratch, gpx_stream *stream) {
    if (!scratch->pinned)
        return;
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, stream->device->context))
        gpx_stream_finish(stream);
    gpx_host_free(scratch->pinned);
    scratch->pinned = NULL;
    scratch->pinned_bytes = 0;
}

gpx_status gpx_scratch_reserve(gpx_scratch *scratch, gpx_stream *stream, uint64_t device_bytes, uint64_t pinned_bytes) {
    if (device_bytes > scratch->device_bytes) {
        gpx_scratch_free_device(scratch, stream);
        GPX_TRY(gpx_alloc_own(stream, device_bytes, &scratch->device));
        scratch->device_bytes = device_bytes;
    }
    if (pinned_bytes > scratch->pinned_bytes) {
        free_pinned(scratch, stream);
        pinned_bytes = gpx_round_up(pinned_bytes, PINNED_STEP);
        GPX_TRY(gpx_host_alloc(stream->device, pinned_bytes, (void **)&scratch->pinned));
        scratch->pinned_bytes = pinned_bytes;
    }
    return GPX_OK;
}

void gpx_scratch_free(gpx_scratch *scratch, gpx_stream *stream) {
    gpx_scratch_free_device(scratch, stream);
    free_pinned(scratch, stream);
}
