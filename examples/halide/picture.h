/* Pictures to blur, and the CPU's answer. Pixels are whole numbers below 256, so every step of the blur is exact. */
#ifndef EXAMPLE_PICTURE_H
#define EXAMPLE_PICTURE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fills the pixels from `first` up to `end` with noise that depends on their place and the seed. */
void draw_noise(float *pixels, size_t first, size_t end, unsigned seed);

/* Counts the pixels of `blurred`, in the rows from `first_row` up to `end_row`, that are not the blur of `sharp`. */
size_t count_wrong(const float *sharp, const float *blurred, int width, int height, int first_row, int end_row);

#ifdef __cplusplus
}
#endif
#endif
