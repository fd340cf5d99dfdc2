#include "formulas.h"

#include <assert.h>
#include <stdio.h>

static __device__ unsigned thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void arithmetic(sample *samples) {
    sample *s = &samples[thread_index()];
    compute_integers(s);
    compute_reals(s);
    s->sine = sin(s->x);
    s->power = pow(fabs(s->x), 1.7);
}

extern "C" __global__ void calls(record *out, record given) {
    rotate_twice(&given, threadIdx.x);
    out[threadIdx.x] = given;
}

extern "C" __global__ void positions(uint4 *out) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = make_uint4(block, thread, gridDim.z, warpSize);
}

/* Replaces each block's values with their running sums, in reverse order. */
extern "C" __global__ void __launch_bounds__(128) scan(int *values) {
    __shared__ int sums[128];
    extern __shared__ int reversed[];
    unsigned t = threadIdx.x;
    sums[t] = values[thread_index()];
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        int earlier = t >= step ? sums[t - step] : 0;
        __syncthreads();
        sums[t] += earlier;
    }
    reversed[blockDim.x - 1 - t] = sums[t];
    __syncthreads();
    values[thread_index()] = reversed[t];
}

extern "C" __global__ void meetings(unsigned (*out)[10]) {
    unsigned t = threadIdx.x, all = ~0U, *row = out[t];
    row[0] = __shfl_up_sync(all, t, 3, 8);
    row[1] = __shfl_down_sync(all, t, 5, 16);
    row[2] = __shfl_xor_sync(all, t, 9);
    row[3] = __shfl_sync(all, t, 2, 4);
    row[4] = __ballot_sync(all, t % 4 == 0);
    row[5] = 2 * __all_sync(all, t < 40) + __any_sync(all, t == 50);
    row[6] = __match_any_sync(all, t / 8);
    row[7] = t % 2 ? __activemask() : 0;
    __syncwarp();
    row[8] = __syncthreads_count(t % 3 == 0);
    row[9] = 2 * __syncthreads_and(t < 63) + __syncthreads_or(t == 63);
}

struct totals {
    unsigned long long sum;
    double real_sum;
    float count;
    int least;
    unsigned wrapped, lock, guarded;
};

extern "C" __global__ void atomics(totals *out) {
    __shared__ unsigned block_sum;
    unsigned i = thread_index();
    if (threadIdx.x == 0)
        block_sum = 0;
    __syncthreads();
    atomicAdd(&block_sum, i);
    atomicAdd(&out->real_sum, i / 2.0);
    atomicAdd(&out->count, 1.0F);
    atomicMin(&out->least, -(int)i);
    atomicInc(&out->wrapped, 999);
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(&out->sum, block_sum);
        while (atomicCAS(&out->lock, 0, 1))
            continue;
        __threadfence();
        out->guarded++;
        __threadfence();
        atomicExch(&out->lock, 0);
    }
}

/* The first thread waits for the last, which waits for the host. */
extern "C" __global__ void relay(volatile unsigned *flags) {
    if (threadIdx.x == 0) {
        flags[0] = 1;
        while (!flags[2])
            continue;
        flags[3] = flags[2] + 1;
    } else if (threadIdx.x == blockDim.x - 1) {
        while (!flags[1])
            __nanosleep(1000);
        flags[2] = flags[1] + 1;
    }
}

extern "C" __global__ void spin(long long (*times)[2]) {
    long long start = clock64(), now = start;
    while (now - start < 1000000)
        now = clock64();
    times[threadIdx.x][0] = start;
    times[threadIdx.x][1] = now;
}

__constant__ short weights[4] = {-3, 5, 7};
__device__ int history[2] = {100, 200};
__device__ int *latest = &history[1];

extern "C" __global__ void variables(int *out) {
    out[threadIdx.x] = weights[threadIdx.x] * *latest;
    history[0] = 1;
}

extern "C" __global__ void insist(const int *value) {
    assert(*value != 7);
}

extern "C" __global__ void speak(int *value) {
    printf("%u: %+04d%% %.2f %c %llx %5s\n", threadIdx.x, *value, *value / 8.0, 'z', 1ULL << 40, "end");
    if (*value < 0)
        printf("%n", value);
}
