/* The library's own kernels, which pack a chunk's output of variable length on the device. */
#ifndef GPX_DISPATCH_COMPACT_H
#define GPX_DISPATCH_COMPACT_H

#include "device/stream.h"
#include "plan/layout.h"

#include <gpx/kernel.h>

enum { GPX_SUM_TILES, GPX_PLACE_TILES, GPX_CLOSE_GAPS, GPX_COMPACTOR_KERNELS };

typedef struct gpx_compactor {
    gpx_module *module;
    gpx_kernel *kernels[GPX_COMPACTOR_KERNELS];
} gpx_compactor;

/* Completes a compactor that starts as zeros. */
gpx_status gpx_compactor_create(gpx_compactor *compactor);
void gpx_compactor_destroy(gpx_compactor *compactor);

gpx_status gpx_compactor_load(const gpx_compactor *compactor, gpx_device *device);

/* With the context current. */
gpx_status gpx_queue_compaction(const gpx_compactor *compactor, gpx_stream *stream, const gpx_arg *arg, uint64_t count,
                                CUdeviceptr lengths, gpx_variable_layout memory);

#endif
