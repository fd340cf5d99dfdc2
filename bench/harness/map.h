/* An element-wise job from host to host: through libgpx, through plain driver calls, and each of its stages alone. */
#ifndef BENCH_MAP_H
#define BENCH_MAP_H

#include "harness/arrays.h"
#include "harness/lane.h"
#include "harness/machine.h"
#include "harness/race.h"

typedef struct map {
    gpx_kernel *kernel; /* takes x, y and their length, and then `steps` if that is not 0 */
    size_t items;
    /* NULL for the kernels of kernels.cu, whose results are known. Else the digest of the right result. */
    const uint64_t *right_digest;
    arrays host;   /* where the job's data is */
    arrays pinned; /* for the stages alone */
    gpx_group *group;
    const lane *lanes; /* all but libgpx give each lane an even share */
    int lane_count;
    uint32_t steps;
} map;

/* Each contender borrows the job. */
contender map_with_libgpx(map *job);
/* Upload, launch and download, from a thread for each lane, with device memory that is already allocated. */
contender map_with_plain_calls(map *job);
/* The job's bytes over the link, from and to pinned memory, both ways at once. */
contender map_link_alone(map *job);
/* The kernel, on data that is already on the devices. */
contender map_kernel_alone(map *job);

/* For `burn`: sets the steps so that the kernel alone takes about that long. */
void calibrate_steps(map *job, double seconds);
/* Likewise, so that the transfers are a small part of the time, on many devices too. */
void make_arithmetic_bound(map *job, const machine *devices);

/* For any other kernel: the digest of what plain calls give. */
uint64_t digest_of_plain_run(map *job);

#endif
