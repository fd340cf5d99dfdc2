// A 5x5 filter from RGB8 to float RGB. An item is a row, and takes 3 * width threads: one for each sample.
//
//   rows     the chunk's count
//   width    pixels in a row
//   weights  25 floats by value, row by row
//   in       packed rows of 3 * width bytes, with a halo of 2 rows; columns past the sides are clamped
//   out      packed rows of 3 * width floats

struct weights {
    float at[5][5];
};

extern "C" __global__ void filter(int rows, int width, weights weights, const unsigned char *__restrict__ in,
                                  float *__restrict__ out) {
    long long row_samples = 3LL * width;
    long long sample = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (sample >= rows * row_samples)
        return;
    int x = (int)(sample % row_samples) / 3;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++) {
        const unsigned char *centre = in + sample + dy * row_samples;
        for (int dx = -2; dx <= 2; dx++) {
            int column = min(max(x + dx, 0), width - 1);
            sum = fmaf(weights.at[dy + 2][dx + 2], centre[3 * (column - x)], sum);
        }
    }
    out[sample] = sum;
}
