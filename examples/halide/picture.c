#include "picture.h"

#include <stdint.h>

void draw_noise(float *pixels, size_t first, size_t end, unsigned seed) {
    for (size_t i = first; i < end; i++) {
        uint64_t mixed = (i + seed) * UINT64_C(0x9e3779b97f4a7c15);
        pixels[i] = (float)(((mixed ^ (mixed >> 32)) * UINT64_C(0x9e3779b97f4a7c15)) >> 56);
    }
}

static float sum_across(const float *row, int x, int width) {
    return row[x > 0 ? x - 1 : x] + 2 * row[x] + row[x < width - 1 ? x + 1 : x];
}

size_t count_wrong(const float *sharp, const float *blurred, int width, int height, int first_row, int end_row) {
    size_t wrong = 0;
    for (int y = first_row; y < end_row; y++) {
        size_t start = (size_t)y * (size_t)width;
        const float *row = sharp + start, *above = y > 0 ? row - width : row,
                    *below = y < height - 1 ? row + width : row;
        for (int x = 0; x < width; x++) {
            float sum = sum_across(above, x, width) + 2 * sum_across(row, x, width) + sum_across(below, x, width);
            wrong += blurred[start + (size_t)x] != sum / 16;
        }
    }
    return wrong;
}
