/* Large host arrays, filled and checked by all the CPUs. */
#ifndef BENCH_ARRAYS_H
#define BENCH_ARRAYS_H

#include <gpx/gpx.h>

#include <stdbool.h>

/* What an output holds before a run. As floats, these bytes are a NaN that no arithmetic produces. */
enum { POISON = 0xff };

/* A job's input, filled by fill_input, and room for its output. */
typedef struct arrays {
    float *x, *y;
    size_t items;
    bool pinned;
} arrays;

/* `pair` starts as zeros. Pages that were touched before are kept. */
void grow_pageable_arrays(arrays *pair, size_t items);
arrays pinned_arrays(gpx_device *near, size_t items);
void free_arrays(arrays *pair);

/* A malloc that does not return NULL. */
void *allocate(size_t bytes);

/* Scattered multiples of 2^-22, from 0 up to 1. Twice one of them plus one is exact. */
void fill_input(float *x, size_t items);
void poison(void *memory, size_t bytes);

/* Whether every y is exactly `slope` * x + `offset`, for the x of fill_input. Prints the first that is not. */
bool follows_input(const float *y, size_t items, float slope, float offset);
/* A hash of every item's bits and place, to compare results without keeping a copy of one. */
uint64_t digest(const float *y, size_t items);
/* The digest of a result that others will be held against. Ends the program if any item is still poison. */
uint64_t digest_of_written(const float *y, size_t items);

#endif
