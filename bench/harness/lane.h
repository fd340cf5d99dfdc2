/* What a program without libgpx sets up once for each device, and the plain driver calls that it then makes. */
#ifndef BENCH_LANE_H
#define BENCH_LANE_H

#include "harness/calls.h"
#include "harness/driver.h"

typedef struct lane {
    gpx_device *device;
    gpx_stream *leases[2]; /* the streams come from libgpx, so that a lane can be on a partition */
    CUstream stream, second_stream;
    CUdeviceptr input, output;
} lane;

lane open_lane(gpx_device *device, size_t input_bytes, size_t output_bytes);
void close_lane(lane *opened);

/* Push and pop the lane's context. */
void enter_lane(const lane *on);
void leave_lane(void);

/* Queues a launch of at least `threads` threads along x. The lane's context must be current. */
void launch_plainly(const lane *on, CUfunction function, uint64_t threads, void **params);

/* These enter the lane themselves, and wait. */
void sync_lane(const lane *on);
void upload(const lane *on, CUdeviceptr to, const void *from, size_t bytes);
void download(const lane *on, void *to, CUdeviceptr from, size_t bytes);
void set_device_bytes(const lane *on, CUdeviceptr memory, unsigned char value, size_t bytes);

#endif
