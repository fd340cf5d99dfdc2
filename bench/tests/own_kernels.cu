// Kernels that a user might give to `scaling`: one that keeps its rules, and some that do not.

__device__ static int item() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void square(const float *x, float *y, int n) {
    if (item() < n)
        y[item()] = x[item()] * x[item()];
}

extern "C" __global__ void depends_on_place(const float *x, float *y, int n) {
    if (item() < n)
        y[item()] = x[item()] + item();
}

extern "C" __global__ void writes_half(const float *x, float *y, int n) {
    if (item() < n && item() % 2)
        y[item()] = x[item()];
}

extern "C" __global__ void takes_more(const float *x, float *y, int n, float factor) {
    if (item() < n)
        y[item()] = factor * x[item()];
}

extern "C" __global__ void writes_far_away(const float *x, float *y, int n) {
    y[item() + (1LL << 40)] = n * x[0];
}
