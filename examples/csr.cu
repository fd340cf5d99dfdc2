// y = A * x for a sparse A. An item is a row, and takes a warp. `columns` and `values` are ragged, so the offsets index
// them as they are, whichever chunk this is.
extern "C" __global__ void multiply(int rows, const long long *offsets, const unsigned *columns, const float *values,
                                    const float *x, float *y) {
    long long row = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (long long i = offsets[row] + lane; i < offsets[row + 1]; i += 32)
        sum += values[i] * x[columns[i]];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, lanes);
    if (lane == 0)
        y[row] = sum;
}

// Each row above the threshold writes its index to its own place in `kept`, and says so. libgpx closes the gaps.
extern "C" __global__ void keep_above(int rows, int first, float threshold, const float *y, unsigned *lengths,
                                      unsigned *kept) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && y[row] > threshold) {
        kept[row] = first + row;
        lengths[row] = 1;
    }
}
