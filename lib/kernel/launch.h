#ifndef GPX_KERNEL_LAUNCH_H
#define GPX_KERNEL_LAUNCH_H

#include "kernel/function.h"

enum { GPX_DEFAULT_BLOCK_THREADS = 256 };

/* Fails as a launch of this shape would, and launches nothing. The context is current. */
gpx_status gpx_launch_check(const gpx_device *device, const gpx_kernel *kernel, gpx_function *function,
                            const gpx_shape *shape);

#endif
