/* The driver calls that tests make besides the library's own, in the form of driver/calls.h. */
#ifndef TEST_DRIVER_CALLS_H
#define TEST_DRIVER_CALLS_H

// clang-format off
#define TEST_DRIVER_CALLS(X) \
    X(cuCtxCreate, 3020, CUcontext *, unsigned, CUdevice) \
    X(cuCtxDestroy, 4000, CUcontext) \
    X(cuDevicePrimaryCtxGetState, 7000, CUdevice, unsigned *, int *) \
    X(cuDevicePrimaryCtxReset, 11000, CUdevice) \
    X(cuDevicePrimaryCtxSetFlags, 11000, CUdevice, unsigned) \
    X(cuMemAllocManaged, 6000, CUdeviceptr *, size_t, unsigned) \
    X(cuMemHostAlloc, 2020, void **, size_t, unsigned) \
    X(cuMemFreeHost, 2000, void *) \
    X(cuMemcpyHtoD, 3020, CUdeviceptr, const void *, size_t) \
    X(cuMemcpyDtoH, 3020, void *, CUdeviceptr, size_t) \
    X(cuStreamGetFlags, 5050, CUstream, unsigned *) \
    X(cuStreamGetPriority, 5050, CUstream, int *) \
    X(cuStreamBeginCapture, 10010, CUstream, CUstreamCaptureMode) \
    X(cuStreamEndCapture, 10000, CUstream, struct CUgraph_st **) \
    X(cuGraphInstantiateWithFlags, 11040, struct CUgraphExec_st **, struct CUgraph_st *, unsigned long long) \
    X(cuGraphLaunch, 10000, struct CUgraphExec_st *, CUstream) \
    X(cuGraphExecDestroy, 10000, struct CUgraphExec_st *) \
    X(cuGraphDestroy, 10000, struct CUgraph_st *)
// clang-format on

struct CUgraph_st;
struct CUgraphExec_st;

#endif
