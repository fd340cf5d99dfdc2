// One Jacobi step for a heated plate whose surroundings stay at 0: each cell becomes the mean of its four neighbours
// plus a quarter of `heat`. An item is a row, and takes width / 4 threads, each of which moves 16 bytes at a time.
//
//   rows      the chunk's count
//   width     floats in a row, a multiple of 4
//   heat      a float
//   in        rows with a halo of 1
//   out       rows
//   residual  only for jacobi_residual, whose blocks must be whole warps; a float maximum: a cell's greatest change

static __device__ float relax(float left, float right, float above, float below, float heat) {
    return ((left + right) + (above + below) + heat) * 0.25f;
}

// Updates this thread's four cells, and returns their greatest change.
static __device__ float step(int rows, int width, float heat, const float4 *__restrict__ in, float4 *__restrict__ out) {
    int row_quads = width / 4;
    long long quad = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (quad >= (long long)rows * row_quads)
        return 0;
    float4 above = in[quad - row_quads], old = in[quad], below = in[quad + row_quads];
    int column = (int)(quad % row_quads);
    float left = column > 0 ? in[quad - 1].w : 0;
    float right = column < row_quads - 1 ? in[quad + 1].x : 0;
    float4 next = {relax(left, old.y, above.x, below.x, heat), relax(old.x, old.z, above.y, below.y, heat),
                   relax(old.y, old.w, above.z, below.z, heat), relax(old.z, right, above.w, below.w, heat)};
    out[quad] = next;
    return fmaxf(fmaxf(fabsf(__fsub_rn(next.x, old.x)), fabsf(__fsub_rn(next.y, old.y))),
                 fmaxf(fabsf(__fsub_rn(next.z, old.z)), fabsf(__fsub_rn(next.w, old.w))));
}

extern "C" __global__ void jacobi(int rows, int width, float heat, const float4 *__restrict__ in,
                                  float4 *__restrict__ out) {
    step(rows, width, heat, in, out);
}

extern "C" __global__ void jacobi_residual(int rows, int width, float heat, const float4 *__restrict__ in,
                                           float4 *__restrict__ out, float *residual) {
    // Floats that are not negative are ordered as their bits are, and above the bits of any negative one.
    __shared__ int block_change;
    if (threadIdx.x == 0)
        block_change = 0;
    __syncthreads();
    int change = __float_as_int(step(rows, width, heat, in, out));
    for (int lanes = 16; lanes > 0; lanes /= 2)
        change = max(change, __shfl_down_sync(0xffffffff, change, lanes));
    if (threadIdx.x % 32 == 0)
        atomicMax(&block_change, change);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicMax((int *)residual, block_change);
}
