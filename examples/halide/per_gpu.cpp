// Runs one instance of a Halide pipeline on each GPU, each from its own thread and on its own picture.
#include "blur.h"
#include "picture.h"

#include <gpx/gpx.h>
#include <gpx/halide.h>

#include <HalideBuffer.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <vector>

static bool blur_a_picture(gpx_device *device) {
    constexpr int width = 320, height = 200;
    int index = gpx_device_index(device);
    Halide::Runtime::Buffer<float> sharp(width, height), blurred(width, height);
    draw_noise(sharp.data(), 0, sharp.number_of_elements(), index);
    sharp.set_host_dirty();

    gpx_stream *stream;
    if (gpx_stream_acquire(device, 0, &stream) != GPX_OK) {
        std::fprintf(stderr, "%s\n", gpx_last_error());
        return false;
    }
    void *user_context = gpx_halide_user_context(stream);
    // Halide copies under one lock for all GPUs. Waiting for the pipeline first keeps that wait out of the lock.
    bool ran = blur(user_context, sharp, blurred) == 0 && blurred.device_sync(user_context) == 0 &&
               blurred.copy_to_host(user_context) == 0;
    gpx_stream_release(stream);

    bool right = ran && count_wrong(sharp.data(), blurred.data(), width, height, 0, height) == 0;
    std::printf("device %d: %s\n", index, right ? "the same as the CPU's" : "wrong");
    return right;
}

int main() {
    gpx_group *gpus;
    if (gpx_group_open(nullptr, &gpus) != GPX_OK) {
        std::fprintf(stderr, "%s\n", gpx_last_error());
        return EXIT_FAILURE;
    }

    std::vector<std::future<bool>> instances(gpx_group_size(gpus));
    for (int i = 0; i < gpx_group_size(gpus); i++)
        instances[i] = std::async(std::launch::async, blur_a_picture, gpx_group_device(gpus, i));

    bool all_right = true;
    for (auto &instance : instances)
        all_right &= instance.get();
    gpx_group_release(gpus);
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
