// C = A * B, stored by columns. One thread for each element of C.
extern "C" __global__ void sgemm(int m, int n, int k, const float *a, int a_pitch, const float *b, int b_pitch,
                                 float *c, int c_pitch) {
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    int row = element % m, column = element / m;
    if (column >= n)
        return;
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[row + i * a_pitch] * b[i + column * b_pitch];
    c[row + column * c_pitch] = sum;
}
