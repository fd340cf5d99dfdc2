/* What the parts of the MLIR runtime share. */
#ifndef GPX_MLIR_RUNTIME_H
#define GPX_MLIR_RUNTIME_H

#include "mlir/mgpu.h"

#include <gpx/gpx.h>

#include <stdbool.h>

/* Prints the cause and ends the process. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each of these gives what is asked of it, or fails. */
void check(gpx_status status);
void check_driver(CUresult result, const char *call);
void *driver_call(const char *name);
void *allocate(size_t size);

/* This thread's device. It is opened at its first use, and stays open. */
gpx_device *default_device(void);

/* The stream behind a handle of generated code, from begin_use to end_use. */
typedef struct stream_use {
    gpx_stream *stream;
    bool wrapped;
} stream_use;

/* A handle that mgpuStreamCreate did not make, NULL included, is taken as a stream of the default device. */
stream_use begin_use(CUstream native);
void end_use(stream_use use);

/* Gives a stream of `device` whose work, up to end_detour, falls at this point of `home`. It is `home` if possible. */
gpx_stream *begin_detour(gpx_stream *home, gpx_device *device);
void end_detour(gpx_stream *home, gpx_stream *detour);

#endif
