#include <cooperative_groups.h>
#include <stdio.h>

#define INDEX(axis) (int)(blockIdx.axis * blockDim.axis + threadIdx.axis)

/* Each of these adds 1 to every element, so one that is left out or done twice shows. */
extern "C" __global__ void line(int n, unsigned *x) {
    if (INDEX(x) < n)
        atomicAdd(&x[INDEX(x)], 1);
}

extern "C" __global__ void image(int height, int width, unsigned *x) {
    if (INDEX(x) < width && INDEX(y) < height)
        atomicAdd(&x[INDEX(y) * width + INDEX(x)], 1);
}

extern "C" __global__ void image_by_block_rows(int, int width, unsigned *x) {
    if (INDEX(x) < width)
        atomicAdd(&x[blockIdx.y * width + INDEX(x)], 1);
}

extern "C" __global__ void image_by_strides(int height, int width, unsigned *x) {
    for (int row = INDEX(y); row < height; row += gridDim.y * blockDim.y)
        for (int column = INDEX(x); column < width; column += gridDim.x * blockDim.x)
            atomicAdd(&x[row * width + column], 1);
}

extern "C" __global__ void image_by_columns(int height, int width, unsigned *x) {
    for (int row = 0; INDEX(x) < width && row < height; row++)
        atomicAdd(&x[row * width + INDEX(x)], 1);
}

extern "C" __global__ void image_by_x(int height, int width, unsigned *x) {
    if (INDEX(x) < height && INDEX(y) < width)
        atomicAdd(&x[INDEX(x) * width + INDEX(y)], 1);
}

extern "C" __global__ void image_by_ranks(int height, int width, unsigned *x) {
    int column = blockIdx.x * blockDim.x + cooperative_groups::this_thread_block().thread_rank();
    if (column < width && blockIdx.y < height)
        atomicAdd(&x[blockIdx.y * width + column], 1);
}

extern "C" __global__ void image_by_blocks(int height, int width, unsigned *x) {
    if (blockIdx.x < width && blockIdx.y < height)
        atomicAdd(&x[blockIdx.y * width + blockIdx.x], 1);
}

extern "C" __global__ void image_by_one_thread_a_row(int height, int width, unsigned *x) {
    for (int column = 0; INDEX(y) < height && column < width; column++)
        atomicAdd(&x[INDEX(y) * width + column], 1);
}

extern "C" __global__ void image_by_one_block_a_row(int height, int width, unsigned *x) {
    for (int column = threadIdx.x; blockIdx.y < height && column < width; column += 32)
        atomicAdd(&x[blockIdx.y * width + column], 1);
}

extern "C" __global__ void line_by_one_thread(int n, unsigned *x) {
    for (int i = 0; i < n; i++)
        atomicAdd(&x[i], 1);
}

extern "C" __global__ void line_by_one_block(int n, unsigned *x) {
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        atomicAdd(&x[i], 1);
}

extern "C" __global__ void line_by_blocks(int n, unsigned *x) {
    if (blockIdx.x < n)
        atomicAdd(&x[blockIdx.x], 1);
}

extern "C" __global__ void line_by_tickets(int n, unsigned *x, int *next) {
    int i = atomicAdd(next, 1);
    if (i < n)
        atomicAdd(&x[i], 1);
}

extern "C" __global__ void image_by_tickets(int height, int width, unsigned *x, int *next) {
    int column = blockIdx.y < height ? atomicAdd(&next[blockIdx.y], 1) : width;
    if (column < width)
        atomicAdd(&x[blockIdx.y * width + column], 1);
}

extern "C" __global__ void one_unguarded_block(int n, unsigned *x, unsigned *y) {
    atomicAdd(&x[threadIdx.x], n > 0);
    atomicAdd(&y[threadIdx.x], n > 0);
}

extern "C" __global__ void three_clamped_planes(int n, unsigned *x) {
    for (int plane = 0; plane < 3; plane++)
        x[plane * n + min(INDEX(x), n - 1)] = 2;
}

extern "C" __global__ void volume_with_unguarded_planes(int depth, int height, int width, unsigned *x) {
    if (INDEX(z) < depth)
        atomicAdd(&x[(INDEX(z) * height + INDEX(y)) * width + INDEX(x)], 1);
}

extern "C" __global__ void three_unguarded_planes(int n, unsigned *x) {
    for (int plane = 0; plane < 3; plane++)
        atomicAdd(&x[plane * n + INDEX(x)], 1);
}

extern "C" __global__ void line_by_rank(int n, unsigned *x) {
    unsigned long long i = cooperative_groups::this_grid().thread_rank();
    if (i < n)
        atomicAdd(&x[i], 1);
}

extern "C" __global__ void volume(int depth, int height, int width, unsigned *x) {
    if (INDEX(x) < width && INDEX(y) < height && INDEX(z) < depth)
        atomicAdd(&x[(INDEX(z) * height + INDEX(y)) * width + INDEX(x)], 1);
}

extern "C" __global__ void unguarded(unsigned *x) {
    atomicAdd(&x[INDEX(x)], 1);
}

extern "C" __global__ void channels(int width, int height, unsigned *x) {
    if (INDEX(x) < width && INDEX(y) < height)
        atomicAdd(&x[(blockIdx.z * height + INDEX(y)) * width + INDEX(x)], 1);
}

extern "C" __global__ void forty_wide(int height, unsigned *x) {
    if (INDEX(x) < height && INDEX(y) < 40)
        atomicAdd(&x[INDEX(x) * 40 + INDEX(y)], 1);
}

extern "C" __global__ void image_with_unguarded_width(int height, int width, unsigned *x) {
    if (INDEX(y) < height)
        atomicAdd(&x[INDEX(y) * width + INDEX(x)], 1);
}

extern "C" __global__ void line_with_unused_count(int, unsigned *x) {
    atomicAdd(&x[INDEX(x)], 1);
}

extern "C" __global__ void count_by_low_bits(int n, const unsigned char *bytes, unsigned *bins) {
    if (INDEX(x) < n)
        atomicAdd(&bins[bytes[INDEX(x)] & 3], 1);
}

extern "C" __global__ void count_threads(int n, unsigned *total) {
    if (n > 0)
        atomicAdd(total, min(INDEX(x) + 1, 1));
}

extern "C" __global__ void count_blocks(int height, unsigned *sums) {
    if (threadIdx.x == 0 && threadIdx.y == 0 && INDEX(y) < height)
        sums[blockIdx.y * gridDim.x + blockIdx.x] = 1;
}

extern "C" __global__ void number_blocks(int n, unsigned *place) {
    if (INDEX(x) < n)
        place[INDEX(x)] = threadIdx.x;
}

/* Written for a whole image, at whose top and bottom it clamps. `first` and `pass` go into the result. */
extern "C" __global__ void smooth(int height, int width, int first, int pass, const unsigned *in, unsigned *out) {
    int column = INDEX(x), row = INDEX(y);
    if (column < width && row < height)
        out[row * width + column] = in[max(row - 2, 0) * width + column] + 3 * in[row * width + column] +
                                    5 * in[min(row + 2, height - 1) * width + column] + first + row + pass;
}

extern "C" __global__ void reverse(int n, unsigned *x) {
    unsigned mirrored = INDEX(x) < n ? x[n - 1 - INDEX(x)] : 0;
    cooperative_groups::this_grid().sync();
    if (INDEX(x) < n)
        x[INDEX(x)] = mirrored;
}

extern "C" __global__ void say(int n, unsigned *x) {
    if (INDEX(x) < n)
        printf("<%u>", x[INDEX(x)]);
}
