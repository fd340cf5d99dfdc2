/* Computations that are compiled both into kernels and into the test that checks them. */
#ifndef GPX_TESTS_PTX_FORMULAS_H
#define GPX_TESTS_PTX_FORMULAS_H

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FORMULA static __device__
#define CALLED_FORMULA static __device__ __noinline__
#else
#define FORMULA static inline
#define CALLED_FORMULA static inline
#endif

enum { INTEGER_RESULTS = 16, REAL_RESULTS = 12 };

typedef struct sample {
    uint64_t a, b;
    double x, y;
    uint64_t integers[INTEGER_RESULTS];
    double reals[REAL_RESULTS];
    double sine, power;
} sample;

typedef struct record {
    int16_t small;
    uint16_t medium;
    int32_t list[5];
    double real;
} record;

FORMULA void compute_integers(sample *s) {
    uint64_t a = s->a, b = s->b, *out = s->integers;
    uint32_t u = (uint32_t)a, v = (uint32_t)b;
    int32_t i = (int32_t)a, j = (int32_t)b;
    *out++ = a * b + (a ^ ~b);
    *out++ = (uint64_t)(((unsigned __int128)a * b + a) >> 64);
    *out++ = (uint64_t)(((__int128)(int64_t)a * (int64_t)b) >> 64);
    *out++ = (uint64_t)((int64_t)i * j) + (uint64_t)u * v;
    *out++ = a / (b | 1) + a % 1000003;
    *out++ = (uint64_t)((int64_t)a / ((int64_t)b | 2) % 77);
    *out++ = u / (v | 1) + u % 7;
    *out++ = (uint64_t)(i % (j / 2 * 2 + 1 == -1 ? 3 : j / 2 * 2 + 1) + (int64_t)(i / 10));
    *out++ = (u << (v & 31)) | (u >> (-v & 31));
    *out++ = (uint64_t)((int64_t)a >> (b & 63)) ^ (a >> (b >> 58));
    *out++ = (uint64_t)((int8_t)a * (int16_t)b);
    *out++ = (uint16_t)((uint8_t)a * (uint8_t)b / 3);
    *out++ = (uint64_t)(i < j ? i : j) + (a > b ? a : b);
    *out++ = (u >> 24) | (u >> 8 & 0xff00) | (u << 8 & 0xff0000) | (u << 24);
    *out++ = (uint64_t)((int32_t)(u << 7) >> 20) + (a >> 37 & 0x3ff);
    *out = (uint64_t)((i < j) != (u < v) && (int64_t)a <= (int64_t)b);
}

/* No product feeds a sum, since a compiler may fuse the two. */
FORMULA void compute_reals(sample *s) {
    double x = s->x, y = s->y, *out = s->reals;
    float f = (float)x, g = (float)y;
    *out++ = (f + g) * f;
    *out++ = f / g;
    *out++ = fmaf(f, g, -(f * g));
    *out++ = sqrtf(fabsf(f));
    *out++ = (x - y) * y;
    *out++ = x / y;
    *out++ = fma(x, y, -(x * y));
    *out++ = copysign(sqrt(fabs(x)), y);
    *out++ = floor(x) + ceilf(g) + trunc(y) + rintf(f);
    *out++ = fmin(x, y) - fmaxf(f, g);
    *out++ = (float)s->a - (float)(int32_t)s->b;
    *out = (double)((int64_t)x + (int32_t)g) + (double)s->b;
}

CALLED_FORMULA record rotate_record(record r, unsigned steps) {
    record rotated = r;
    for (unsigned i = 0; i < 5; i++)
        rotated.list[(i + steps) % 5] = r.list[i] + r.small;
    rotated.real = r.real + r.medium;
    return rotated;
}

CALLED_FORMULA void rotate_twice(record *r, unsigned steps) {
    *r = rotate_record(rotate_record(*r, steps), steps / 2);
}

#endif
