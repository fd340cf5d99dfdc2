#include "harness/lane.h"

#include "harness/text.h"

/* As in a job that leaves the choice to libgpx. */
enum { BLOCK_THREADS = 256 };

static CUdeviceptr allocate_on(gpx_device *device, size_t bytes) {
    CUdeviceptr memory;
    CUresult result = driver.cuMemAlloc(&memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        errx(EXIT_FAILURE, "device %d has no room for the %s that plain calls need: choose a smaller size",
             gpx_device_index(device), bytes_text(bytes).text);
    require_result(result, "cuMemAlloc");
    return memory;
}

lane open_lane(gpx_device *device, size_t input_bytes, size_t output_bytes) {
    lane opened = {.device = device};
    require(gpx_stream_acquire(device, 0, &opened.leases[0]));
    require(gpx_stream_acquire(device, 0, &opened.leases[1]));
    opened.stream = gpx_stream_native(opened.leases[0]);
    opened.second_stream = gpx_stream_native(opened.leases[1]);
    enter_lane(&opened);
    opened.input = allocate_on(device, input_bytes);
    opened.output = allocate_on(device, output_bytes);
    leave_lane();
    return opened;
}

void close_lane(lane *opened) {
    enter_lane(opened);
    DRIVER(cuMemFree, opened->input);
    DRIVER(cuMemFree, opened->output);
    leave_lane();
    gpx_stream_release(opened->leases[0]);
    gpx_stream_release(opened->leases[1]);
    *opened = (lane){0};
}

void enter_lane(const lane *on) {
    DRIVER(cuCtxPushCurrent, gpx_device_context(on->device));
}

void leave_lane(void) {
    CUcontext popped;
    DRIVER(cuCtxPopCurrent, &popped);
}

void launch_plainly(const lane *on, CUfunction function, uint64_t threads, void **params) {
    unsigned blocks = (unsigned)((threads + BLOCK_THREADS - 1) / BLOCK_THREADS);
    DRIVER(cuLaunchKernel, function, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, on->stream, params, NULL);
}

static void wait_and_leave(const lane *on) {
    DRIVER(cuStreamSynchronize, on->stream);
    leave_lane();
}

void sync_lane(const lane *on) {
    enter_lane(on);
    DRIVER(cuStreamSynchronize, on->second_stream);
    wait_and_leave(on);
}

void upload(const lane *on, CUdeviceptr to, const void *from, size_t bytes) {
    enter_lane(on);
    DRIVER(cuMemcpyHtoDAsync, to, from, bytes, on->stream);
    wait_and_leave(on);
}

void download(const lane *on, void *to, CUdeviceptr from, size_t bytes) {
    enter_lane(on);
    DRIVER(cuMemcpyDtoHAsync, to, from, bytes, on->stream);
    wait_and_leave(on);
}

void set_device_bytes(const lane *on, CUdeviceptr memory, unsigned char value, size_t bytes) {
    enter_lane(on);
    DRIVER(cuMemsetD8Async, memory, value, bytes, on->stream);
    wait_and_leave(on);
}
