/* Runs Halide's CUDA pipelines on libgpx's streams. Link with `pkg-config --libs gpx-halide`.
 *
 * Generate the pipeline ahead of time, with the target features `cuda` and `user_context`. The adapter is a static
 * library that replaces hooks of Halide's runtime, so it belongs in the same executable or shared library as that
 * runtime, and serves all the pipelines there. Their kernels, device memory and copies are then libgpx's.
 *
 * Buffers: one that Halide gave device memory stays on that GPU, and keeps the device alive, until its device_free or
 * its destructor. Those two and its copies also work with no user_context, and then wait for the whole device. Other
 * than that, streams are not ordered: call halide_device_sync before a buffer goes on to another. A copy to the host is
 * complete on return; pinned memory that is copied to the device is read in stream order. Halide never frees device
 * memory that it did not allocate. Nothing has to be called at exit, not even halide_device_release.
 *
 * Errors: the cause goes to halide_error, whose default handler prints it and aborts. If a handler returns, so does the
 * call that failed, with a halide_error_code_t. */
#ifndef GPX_HALIDE_H
#define GPX_HALIDE_H

#include <gpx/job.h>

#ifdef __cplusplus
extern "C" {
#endif

struct halide_buffer_t;

/* The user_context that makes a pipeline queue its work on `stream`, or NULL for NULL. It is borrowed for as long as
 * the stream is held, and needs no release. Any thread may use it, at the same time as others. Cannot fail. */
void *gpx_halide_user_context(gpx_stream *stream);

/* In a job's `body`: points `buffer` at the chunk's part of the job's argument at `position`, on the device.
 *
 * `buffer` comes with the type and shape of the whole array, and no memory. For a GPX_ARG_SPLIT, its last dimension
 * counts the items, and is narrowed to the chunk and its halos, so coordinates stay those of the whole array. For a
 * GPX_ARG_WHOLE the shape is kept. The memory is borrowed until `body` returns, and the buffer needs no release.
 *
 * Any thread may call it. Returns 0, or a halide_error_code_t with `buffer` unchanged if the argument is of another
 * kind or the shape does not fit it. */
int gpx_halide_wrap_chunk(struct halide_buffer_t *buffer, const gpx_job *job, const gpx_chunk *chunk,
                          uint32_t position);

#ifdef __cplusplus
}
#endif
#endif
