#include "transfer/fill.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "device/place.h"

#include <string.h>

/* Up to this size a pattern is written by memsets, which never wait and can be captured. */
enum { LONGEST_PATTERN_BY_MEMSETS = 64 };

gpx_status gpx_queue_repeats(gpx_stream *stream, CUdeviceptr start, uint64_t filled, uint64_t size) {
    for (; filled < size; filled *= 2)
        GPX_TRY(GPX_QUEUE(stream, cuMemcpyDtoDAsync, start + filled, start, gpx_min(filled, size - filled)));
    return GPX_OK;
}

static gpx_status queue_memset(gpx_stream *stream, CUdeviceptr to, const char *pattern, size_t width, uint64_t size) {
    uint32_t value = 0;
    memcpy(&value, pattern, width);
    if (width == sizeof(uint32_t))
        return GPX_QUEUE(stream, cuMemsetD32Async, to, value, size / width);
    if (width == sizeof(uint16_t))
        return GPX_QUEUE(stream, cuMemsetD16Async, to, (uint16_t)value, size / width);
    return GPX_QUEUE(stream, cuMemsetD8Async, to, (uint8_t)value, size);
}

static gpx_status write_pattern(gpx_stream *stream, CUdeviceptr to, const char *pattern, size_t size) {
    if (size > LONGEST_PATTERN_BY_MEMSETS) {
        /* From pinned memory the copy would only be queued, and the pattern has to be read now. */
        GPX_TRY(gpx_stream_check_not_captured(stream, "a fill with a pattern of over 64 bytes"));
        GPX_TRY(gpx_copy(stream, gpx_pointer(to), pattern, size));
        return gpx_stream_finish(stream);
    }
    size_t width = (to | size) % sizeof(uint32_t) == 0 ? sizeof(uint32_t) : 1;
    for (size_t at = 0; at < size; at += width)
        GPX_TRY(queue_memset(stream, to + at, pattern + at, width, width));
    return GPX_OK;
}

static gpx_status check_places(const gpx_device *device, void *to, uint64_t size, const void *pattern,
                               size_t pattern_size) {
    gpx_place place;
    GPX_TRY(gpx_locate(to, size, device->name, &place));
    if (gpx_place_is_on_host(&place))
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_fill on %s: %p is not device memory", device->name, to);
    if (place.kind == GPX_MEMORY_DEVICE && place.index != device->context->info.index)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_fill: %p is memory of device %d, and the stream is on %s", to,
                        place.index, device->name);
    GPX_TRY(gpx_locate(pattern, pattern_size, device->name, &place));
    if (place.kind == GPX_MEMORY_DEVICE)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_fill on %s: the pattern is device memory", device->name);
    return GPX_OK;
}

gpx_status gpx_fill(gpx_stream *stream, void *to, const void *pattern, size_t pattern_size, size_t count) {
    GPX_REQUIRE(stream);
    GPX_ENTER(stream->device->context);
    if (count == 0)
        return GPX_OK;
    GPX_REQUIRE(to);
    GPX_REQUIRE(pattern);
    if (pattern_size == 0)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_fill on %s: `pattern_size` is 0", stream->device->name);
    uint64_t size = gpx_multiply(pattern_size, count);
    GPX_TRY(check_places(stream->device, to, size, pattern, pattern_size));

    const char *bytes = pattern;
    CUdeviceptr start = gpx_address(to);
    for (size_t width = 1; width <= sizeof(uint32_t) && (start | pattern_size) % width == 0; width *= 2)
        if (memcmp(bytes, bytes + width, pattern_size - width) == 0)
            return queue_memset(stream, start, bytes, width, size);
    GPX_TRY(write_pattern(stream, start, bytes, pattern_size));
    return gpx_queue_repeats(stream, start, pattern_size, size);
}
