/* libgpx beside the CUDA runtime. Both work in the device's primary context, so memory and streams need no copy and no
 * conversion. A kernel works on memory from cudaMalloc, first in a captured graph and then launched directly. */
#include "common.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

enum { N = 100000, REPLAYS = 3 };

typedef struct vectors {
    void *x, *y;
    cudaStream_t native;
    gpx_stream *stream; /* the same stream, as libgpx takes it */
} vectors;

static void check_cuda(cudaError_t error) {
    if (error != cudaSuccess)
        fail("the CUDA runtime: %s", cudaGetErrorString(error));
}

/* y += x */
static void launch_add(vectors *v, gpx_module *module) {
    int n = N;
    float a = 1;
    check(gpx_launch(v->stream, kernel_named(module, "saxpy"), &(gpx_shape){.threads = {N}},
                     (void *[]){&n, &a, &v->x, &v->y}));
}

static void expect_additions(const vectors *v, int additions) {
    static float y[N];
    check_cuda(cudaMemcpyAsync(y, v->y, sizeof y, cudaMemcpyDeviceToHost, v->native));
    check_cuda(cudaStreamSynchronize(v->native));
    for (int i = 0; i < N; i++)
        if (y[i] != (float)(additions * i))
            fail("after %d additions, y[%d] is %g", additions, i, y[i]);
}

static cudaGraphExec_t capture_add(vectors *v, gpx_module *module) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check_cuda(cudaStreamBeginCapture(v->native, cudaStreamCaptureModeGlobal));
    launch_add(v, module);
    check_cuda(cudaStreamEndCapture(v->native, &graph));
    check_cuda(cudaGraphInstantiate(&replay, graph, 0));
    check_cuda(cudaGraphDestroy(graph));
    return replay;
}

int main(void) {
    static float x[N];
    for (int i = 0; i < N; i++)
        x[i] = (float)i;
    vectors v;
    int index;
    check_cuda(cudaGetDevice(&index));
    check_cuda(cudaStreamCreateWithFlags(&v.native, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&v.x, sizeof x));
    check_cuda(cudaMalloc(&v.y, sizeof x));
    check_cuda(cudaMemcpyAsync(v.x, x, sizeof x, cudaMemcpyHostToDevice, v.native));
    check_cuda(cudaMemsetAsync(v.y, 0, sizeof x, v.native));

    gpx_device *device;
    check(gpx_device_open(index, &device));
    check(gpx_stream_wrap(device, v.native, &v.stream));
    gpx_module *module = module_beside_program("saxpy.ptx");

    /* No warm-up is needed: this first launch loads the module in the middle of the capture. */
    cudaGraphExec_t replay = capture_add(&v, module);
    expect_additions(&v, 0);
    for (int i = 0; i < REPLAYS; i++)
        check_cuda(cudaGraphLaunch(replay, v.native));
    expect_additions(&v, REPLAYS);
    printf("device %d: a first launch was captured, and replayed %d times\n", index, REPLAYS);

    launch_add(&v, module);
    expect_additions(&v, REPLAYS + 1);
    printf("device %d: a direct launch worked on memory from cudaMalloc\n", index);

    /* The graph holds the module's function, and the wrapping holds the stream, so these go first. */
    check_cuda(cudaGraphExecDestroy(replay));
    gpx_stream_release(v.stream);
    gpx_module_release(module);
    gpx_device_release(device);
    check_cuda(cudaStreamDestroy(v.native));
    check_cuda(cudaFree(v.x));
    check_cuda(cudaFree(v.y));
    return 0;
}
