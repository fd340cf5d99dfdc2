// Returns from main with pipelines still queued and buffers still on every GPU. Their destructors run after the
// driver's own exit handler, and Halide's runs after them. All of that must be silent.
#include "blur.h"

#include <gpx/gpx.h>
#include <gpx/halide.h>

#include <HalideBuffer.h>
#include <HalideRuntimeCuda.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

static std::vector<Halide::Runtime::Buffer<float>> kept_until_exit;

int main() {
    gpx_group *gpus;
    if (gpx_group_open(nullptr, &gpus) != GPX_OK)
        return EXIT_FAILURE;

    for (int i = 0; i < gpx_group_size(gpus); i++) {
        Halide::Runtime::Buffer<float> sharp(64, 64), blurred(nullptr, 64, 64);
        // Buffer::fill of Halide 14 steps a pointer by an uninitialised stride, which UBSan sometimes catches.
        std::fill_n(sharp.data(), sharp.number_of_elements(), 1.0F);
        sharp.set_host_dirty();
        gpx_stream *stream;
        if (gpx_stream_acquire(gpx_group_device(gpus, i), 0, &stream) != GPX_OK)
            return EXIT_FAILURE;
        void *user_context = gpx_halide_user_context(stream);
        if (blurred.device_malloc(halide_cuda_device_interface(), user_context) != 0 ||
            blur(user_context, sharp, blurred) != 0)
            return EXIT_FAILURE;
        gpx_stream_release(stream);
        kept_until_exit.push_back(std::move(sharp));
        kept_until_exit.push_back(std::move(blurred));
    }
    gpx_group_release(gpus);
    return EXIT_SUCCESS;
}
