#include "plan/edges.h"

#include "base/arithmetic.h"

#include <gpx/arg.h>

/* The items go forwards and then backwards, over and over. The way back leaves out `skipped` at either end. */
static gpx_edge_run find_mirrored_run(int64_t length, int64_t skipped, int64_t position, uint64_t wanted) {
    int64_t period = 2 * (length - skipped), phase = (position % period + period) % period;
    if (phase < length)
        return (gpx_edge_run){GPX_RUN_CONSECUTIVE, phase, gpx_min(wanted, (uint64_t)(length - phase))};
    return (gpx_edge_run){GPX_RUN_REVERSED, period - phase - 1 + skipped, gpx_min(wanted, (uint64_t)(period - phase))};
}

bool gpx_edge_is_mirrored(uint32_t edge) {
    return edge == GPX_EDGE_MIRROR || edge == GPX_EDGE_SYMMETRIC;
}

gpx_edge_run gpx_find_run(uint32_t edge, uint64_t items, int64_t position, int64_t end) {
    int64_t length = (int64_t)items;
    uint64_t wanted = (uint64_t)(end - position);
    if (edge == GPX_EDGE_PRESENT)
        return (gpx_edge_run){GPX_RUN_CONSECUTIVE, position, wanted};
    /* A lone item is its own mirror image, as if it were clamped. */
    if (gpx_edge_is_mirrored(edge) && length > 1)
        return find_mirrored_run(length, edge == GPX_EDGE_MIRROR, position, wanted);
    if (edge == GPX_EDGE_WRAP)
        position = (position % length + length) % length;
    if (position >= 0 && position < length)
        return (gpx_edge_run){GPX_RUN_CONSECUTIVE, position, gpx_min(wanted, (uint64_t)(length - position))};

    gpx_run_kind kind = edge == GPX_EDGE_ZERO ? GPX_RUN_ZEROS : GPX_RUN_REPEATED;
    if (position < 0)
        return (gpx_edge_run){kind, 0, gpx_min(wanted, gpx_magnitude(position))};
    return (gpx_edge_run){kind, length - 1, wanted};
}
