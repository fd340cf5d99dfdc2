/* The driver that a test runs on: which one it is, its devices, and plain calls into it. */
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H

#include "driver/calls.h"
#include "driver/types.h"
#include "sim/control.h"

#include <gpx/device.h>

/* gpx-sim's controls, or NULL on the bare driver. Under --real only the counters work. Neither initialises CUDA. */
const gpx_sim *test_sim(void);
bool test_is_simulated(void);

/* Each skips the case unless it has what it names. */
const gpx_sim *test_need_simulator(void);
const gpx_sim *test_need_counters(void); /* the simulator or --real */
void test_need_hardware(void);           /* the bare driver or --real */
void test_need_devices(int count);

int test_device_count(void);

/* A borrowed handle. On hardware it stays open from case to case, because a context takes long to make. On the
 * simulator each TEST_CASE ends by releasing it. */
gpx_device *test_device(int index);
void test_release_devices(void);

gpx_device_stats test_stats(const gpx_device *device);

/* What tests call besides the library's own list. */
// clang-format off
#define TEST_DRIVER_CALLS(X) \
    X(cuCtxCreate, 3020, CUcontext *, unsigned, CUdevice) \
    X(cuCtxDestroy, 4000, CUcontext) \
    X(cuCtxSynchronize, 2000, void) \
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

typedef struct test_driver_calls {
#define TEST_DECLARE_CALL(name, version, ...) CUresult (*name)(__VA_ARGS__);
    GPX_DRIVER_CALLS(TEST_DECLARE_CALL)
    TEST_DRIVER_CALLS(TEST_DECLARE_CALL)
#undef TEST_DECLARE_CALL
} test_driver_calls;

/* Plain driver calls, after cuInit: `assert_cu(test_cu()->cuCtxGetCurrent(&context))`. One that is missing is NULL. */
const test_driver_calls *test_cu(void);

CUcontext test_current_context(void);

#endif
