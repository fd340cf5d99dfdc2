#ifndef GPX_KERNEL_LAUNCH_H
#define GPX_KERNEL_LAUNCH_H

#include "kernel/function.h"

enum { GPX_DEFAULT_BLOCK_THREADS = 256 };

/* Fails as a launch of this shape would, and launches nothing. The context is current. */
gpx_status gpx_launch_check(const gpx_device *device, const gpx_kernel *kernel, gpx_function *function,
                            const gpx_shape *shape);

/* Whether a parameter's value is an address in what gpx_alloc took on another GPU, and if so, on which. */
bool gpx_points_to_other_gpu(const void *value, uint64_t size, const gpx_device *device, int *index);

#endif
