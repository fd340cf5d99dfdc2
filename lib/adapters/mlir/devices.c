/* Each thread's default device. */
#include "mlir/runtime.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_once_t counted = PTHREAD_ONCE_INIT;
static int device_count;
static _Atomic(gpx_device *) *devices;

static _Thread_local int default_index;

static void count_devices(void) {
    check(gpx_device_count(&device_count));
    devices = allocate((size_t)device_count * sizeof *devices);
}

void mgpuSetDefaultDevice(int32_t index) {
    pthread_once(&counted, count_devices);
    if (index < 0 || index >= device_count)
        fail("gpu.set_default_device: there is no device %d; the driver shows %d", index, device_count);
    default_index = index;
}

gpx_device *default_device(void) {
    pthread_once(&counted, count_devices);
    gpx_device *device = atomic_load(&devices[default_index]);
    if (!device) {
        /* Threads that race here get the same handle, and all but one give their count back. */
        check(gpx_device_open(default_index, &device));
        if (atomic_exchange(&devices[default_index], device))
            gpx_device_release(device);
    }
    return device;
}
