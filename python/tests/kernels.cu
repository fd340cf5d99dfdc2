// Kernels for the Python package's tests. Those with C++ names declare their parameters' types.
#include <cuda/std/complex>
#include <cuda_bf16.h>

static __device__ int item() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    if (item() < n)
        y[item()] += a * x[item()];
}

template <typename T> __global__ void fill(int n, T value, T *x) {
    if (item() < n)
        x[item()] = value;
}
template __global__ void fill(int, bool, bool *);
template __global__ void fill(int, char, char *);
template __global__ void fill(int, unsigned char, unsigned char *);
template __global__ void fill(int, float2, float2 *);
template __global__ void fill(int, short, short *);
template __global__ void fill(int, unsigned, unsigned *);
template __global__ void fill(int, long long, long long *);
template __global__ void fill(int, double, double *);

__global__ void set_flags(int n, const volatile int *, volatile int *x) {
    if (item() < n)
        x[item()] = 3;
}

__global__ void set_bfloats(int n, __nv_bfloat16 *x) {
    if (item() < n)
        x[item()] = __nv_bfloat16_raw{0x4040};
}

__global__ void set_complex(int n, cuda::std::complex<double> *x) {
    if (item() < n)
        x[item()] = {1, 2};
}

extern "C" __global__ void fill_words(int n, int value, int *x) {
    if (item() < n)
        x[item()] = value;
}

extern "C" __global__ void fill_wide(int n, long long value, long long *x) {
    if (item() < n)
        x[item()] = value;
}

struct line {
    float slope, intercept;
};
__constant__ float scales[2];

extern "C" __global__ void on_line(int n, int first, line along, float *y) {
    if (item() < n)
        y[item()] = scales[1] * (along.slope * (first + item()) + along.intercept);
}

extern "C" __global__ void copy_halves(int n, const unsigned short *x, unsigned short *y) {
    if (item() < n)
        y[item()] = x[item()];
}

extern "C" __global__ void neighbours(int n, const int *x, int *y) {
    if (item() < n)
        y[item()] = x[item() - 1] + 2 * x[item() + 1];
}

extern "C" __global__ void inner_neighbours(int n, const int *x, int *y) {
    if (item() > 0 && item() < n - 1)
        y[item()] = x[item() - 1] + 2 * x[item() + 1];
}

extern "C" __global__ void add_column(int rows, int width, const int *x, int *y) {
    int column = item(), row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < width && row < rows)
        y[row * width + column] = x[row * width + column] + column;
}

extern "C" __global__ void number_columns(int rows, int width, int *y) {
    int row = item(), column = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < width && row < rows)
        y[row * width + column] = column;
}

extern "C" __global__ void weigh_planes(int n, const int *planes, int *y) {
    if (item() < n)
        y[item()] = planes[item()] + 10 * planes[n + item()];
}

extern "C" __global__ void look_up(int n, const int *indices, const int *table, int *scratch, int *y) {
    if (item() < n) {
        scratch[item()] += table[indices[item()]];
        y[item()] = scratch[item()];
    }
}

extern "C" __global__ void summarise(int n, const int *x, int *sum, int *least, int *most) {
    if (item() < n) {
        atomicAdd(sum, x[item()]);
        atomicMin(least, x[item()]);
        atomicMax(most, x[item()]);
    }
}

extern "C" __global__ void sum_rows(int rows, const long long *offsets, const int *values, int *sums) {
    if (item() < rows)
        for (long long i = offsets[item()]; i < offsets[item() + 1]; i++)
            sums[item()] += values[i];
}

extern "C" __global__ void keep_odd(int n, const int *x, unsigned *lengths, int *kept) {
    if (item() < n) {
        lengths[item()] = x[item()] & 1;
        kept[item()] = x[item()];
    }
}

extern "C" __global__ void count_items(long long n, unsigned long long *total) {
    if (item() == 0)
        atomicAdd(total, n);
}

extern "C" __global__ void weigh_items(long long n, const int *weight, unsigned long long *total) {
    if (item() == 0)
        atomicAdd(total, n * *weight);
}

extern "C" __global__ void note_pass(int n, int pass, int goal, int *latest, unsigned *finished) {
    if (item() < n) {
        *latest = pass;
        *finished = pass >= goal;
    }
}

extern "C" __global__ void low_halves(int count, const long long *x, int *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = (int)x[i];
}

__global__ void extremes(int n, const float *x, int *least, unsigned *most) {
    if (item() < n) {
        atomicMin(least, (int)x[item()]);
        atomicMax(most, (unsigned)x[item()]);
    }
}

template <typename Vector, int weight> __global__ void add_lanes(int n, const Vector *x, float *y) {
    if (item() < n)
        y[item()] = x[item()].x + weight * x[item()].y;
}
template __global__ void add_lanes<float2, 1>(int, const float2 *, float *);
template __global__ void add_lanes<float4, 1>(int, const float4 *, float *);
template __global__ void add_lanes<uchar4, 1>(int, const uchar4 *, float *);

extern "C" __global__ void add_parts(int n, const float2 *x, float *y) {
    if (item() < n)
        y[item()] = x[item()].x + x[item()].y;
}

__global__ void fill_fours(int n, int4 *x) {
    if (item() < n / 4)
        x[item()] = make_int4(1, 2, 3, 4);
}

extern "C" __global__ void count_in_twos(int n, int first, long long *x) {
    if (item() < n)
        x[item()] = 2 * (first + item());
}

extern "C" __global__ void add_to_both(int n, int *a, int *b) {
    if (item() < n) {
        a[item()] += 1;
        b[item()] += 10;
    }
}
