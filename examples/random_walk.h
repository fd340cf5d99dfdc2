/* One path of the Monte Carlo example, for both the GPU and the CPU. */
#ifndef EXAMPLES_RANDOM_WALK_H
#define EXAMPLES_RANDOM_WALK_H

#include <stdint.h>

#ifdef __CUDACC__
#define WALK_FUNCTION static __host__ __device__ inline
#else
#define WALK_FUNCTION static inline
#endif

/* A record is a peak above a path's index, so that the greatest record names a highest path. */
enum { WALK_STEPS = 64, WALK_INDEX_BITS = 56 };

/* SplitMix64 as a counter-based generator: a path's steps depend on its index, not on where or when it runs. */
WALK_FUNCTION uint64_t walk_steps(uint64_t seed, uint64_t path) {
    uint64_t bits = seed + (path + 1) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* The greatest height that the path reaches from 0, going one up or one down at each step. */
WALK_FUNCTION uint32_t walk_peak(uint64_t seed, uint64_t path) {
    uint64_t steps = walk_steps(seed, path);
    int height = 0, peak = 0;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int step = 0; step < WALK_STEPS; step++) {
        height += 2 * (int)((steps >> step) & 1) - 1;
        peak = height > peak ? height : peak;
    }
    return (uint32_t)peak;
}

#endif
