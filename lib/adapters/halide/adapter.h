/* The parts of the Halide adapter.
 *
 * Halide's runtime asks halide_cuda_get_symbol for each driver call, and brackets every use of them with
 * halide_cuda_acquire_context and halide_cuda_release_context. The adapter notes the stream in between, and hands out
 * stand-ins that do the work through libgpx. Unlike Halide's inner functions, the driver's keep their signatures from
 * one Halide release to the next. */
#ifndef GPX_HALIDE_ADAPTER_H
#define GPX_HALIDE_ADAPTER_H

#include "common/driver.h"

#include <gpx/gpx.h>

#pragma GCC visibility push(hidden)

/* The stream of the Halide operation that this thread is in. NULL if it has no user_context. */
gpx_stream *gpx_halide_current_stream(void);

/* The same for an operation that cannot do without: a NULL comes with an error report. */
gpx_stream *gpx_halide_required_stream(void);

/* Passes a failure's message to halide_error, and gives the result that Halide expects of a driver call. */
CUresult gpx_halide_report(gpx_status status);

/* The stand-ins. A CUmodule is a gpx_module to them and a CUfunction a gpx_kernel, and they ignore a CUstream. */
CUresult gpx_halide_alloc(CUdeviceptr *address, size_t size);
CUresult gpx_halide_free(CUdeviceptr address);
CUresult gpx_halide_upload(CUdeviceptr address, const void *from, size_t size);
CUresult gpx_halide_download(void *to, CUdeviceptr address, size_t size);
CUresult gpx_halide_copy(CUdeviceptr to_address, CUdeviceptr from_address, size_t size);
CUresult gpx_halide_load(gpx_module **module, const char *ptx, unsigned option_count, const int *options,
                         void **values);
CUresult gpx_halide_unload(gpx_module *module);
CUresult gpx_halide_find_kernel(gpx_kernel **kernel, gpx_module *module, const char *name);
CUresult gpx_halide_launch(gpx_kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                           unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream native, void **params,
                           void **extra);

#pragma GCC visibility pop

#endif
