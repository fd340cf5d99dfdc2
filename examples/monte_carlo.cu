// How high does a random walk climb? An item is a path, and takes one thread. Blocks must be whole warps.
//
//   count, first  the chunk's, 64 bits wide
//   seed          a uint64_t
//   total         a uint64_t sum: the peaks of all the paths
//   record        a uint64_t maximum: (peak << WALK_INDEX_BITS) | path
//
// Both results are integers, so the order in which blocks finish cannot change a bit of them. A block makes two global
// atomics; with 512 threads or more in it, their cost is hidden.
#include "random_walk.h"

constexpr unsigned thread_bits = 10, all_lanes = 0xffffffff;

extern "C" __global__ void monte_carlo(uint64_t count, uint64_t first, uint64_t seed, unsigned long long *total,
                                       unsigned long long *record) {
    __shared__ unsigned block_total, block_record;
    if (threadIdx.x == 0)
        block_total = block_record = 0;
    __syncthreads();

    uint64_t block_start = (uint64_t)blockIdx.x * blockDim.x;
    unsigned sum = 0, best = 0;
    if (block_start + threadIdx.x < count) {
        sum = walk_peak(seed, first + block_start + threadIdx.x);
        best = sum << thread_bits | threadIdx.x;
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        sum += __shfl_down_sync(all_lanes, sum, lanes);
        best = max(best, __shfl_down_sync(all_lanes, best, lanes));
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&block_total, sum);
        atomicMax(&block_record, best);
    }
    __syncthreads();

    if (threadIdx.x == 0) {
        uint64_t peak = block_record >> thread_bits, thread = block_record % (1u << thread_bits);
        atomicAdd(total, block_total);
        atomicMax(record, peak << WALK_INDEX_BITS | (first + block_start + thread));
    }
}
