/* A Halide pipeline as the body of a job. libgpx cuts the image into bands of rows and moves them, and Halide computes
 * each band where it lies. */
#include "blur_job.h"

#include "blur.h"

#include <gpx/halide.h>

typedef struct blur_job {
    gpx_job job;
    int width, height;
} blur_job;

static gpx_status blur_band(const gpx_chunk *chunk, void *user) {
    const blur_job *whole = user;
    halide_dimension_t shapes[2][2];
    halide_buffer_t images[2];
    for (uint32_t i = 0; i < 2; i++) {
        shapes[i][0] = (halide_dimension_t){.extent = whole->width, .stride = 1};
        shapes[i][1] = (halide_dimension_t){.extent = whole->height, .stride = whole->width};
        images[i] = (halide_buffer_t){.type = {halide_type_float, 32, 1}, .dimensions = 2, .dim = shapes[i]};
        if (gpx_halide_wrap_chunk(&images[i], &whole->job, chunk, i) != 0)
            return GPX_ERROR_CANCELLED;
    }
    return blur(gpx_halide_user_context(chunk->stream), &images[0], &images[1]) == 0 ? GPX_OK : GPX_ERROR_CANCELLED;
}

gpx_status blur_on_group(gpx_group *gpus, const float *sharp, float *blurred, int width, int height) {
    uint64_t row = (uint64_t)width * sizeof(float);
    gpx_arg args[] = {
        {.kind = GPX_ARG_SPLIT, .from = sharp, .size = row, .halo_before = 1, .halo_after = 1, .edge = GPX_EDGE_CLAMP},
        GPX_OUT_ROWS(blurred, width),
    };
    blur_job whole = {
        .job = {GPX_JOB(height, args), .body = blur_band, .user = &whole, .item_threads = (uint64_t)width},
        .width = width,
        .height = height,
    };
    return gpx_scatter_gather(gpus, &whole.job);
}
