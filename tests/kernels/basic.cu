// Kernels for the tests of modules, launches, streams and memory.

__device__ unsigned counter;
__constant__ unsigned steps[4] = {1, 10, 100, 1000};

extern "C" __global__ void nothing() {}

extern "C" __global__ void store(unsigned *to, unsigned value) {
    *to = value;
}

extern "C" __global__ void fetch(unsigned *to, const unsigned *from) {
    *to = *from;
}

extern "C" __global__ void affine(unsigned n, unsigned *values) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = 2 * values[i] + 1;
}

extern "C" __global__ void advance(unsigned step) {
    counter += steps[step];
}

extern "C" __global__ void give_up() {
    __trap();
}

// `seen` gets the grid, the block, and the number of threads that ran.
__device__ void record_shape(unsigned *seen) {
    if (atomicAdd(&seen[6], 1) == 0) {
        seen[0] = gridDim.x;
        seen[1] = gridDim.y;
        seen[2] = gridDim.z;
        seen[3] = blockDim.x;
        seen[4] = blockDim.y;
        seen[5] = blockDim.z;
    }
}

extern "C" __global__ void any_block(unsigned *seen) {
    record_shape(seen);
}

extern "C" __global__ void __launch_bounds__(96) small_block(unsigned *seen) {
    record_shape(seen);
}

// Sums 0 to `words` - 1 through that many words of dynamic shared memory and 1 KiB of static. Takes 256 threads.
extern "C" __global__ void sum_through_shared(unsigned words, unsigned *sum) {
    extern __shared__ unsigned numbers[];
    __shared__ unsigned parts[256];
    for (unsigned i = threadIdx.x; i < words; i += 256)
        numbers[words - 1 - i] = i;
    __syncthreads();
    unsigned part = 0;
    for (unsigned i = threadIdx.x; i < words; i += 256)
        part += numbers[i];
    parts[255 - threadIdx.x] = part;
    __syncthreads();
    atomicAdd(sum, parts[threadIdx.x]);
}
