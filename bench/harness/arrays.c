#include "harness/arrays.h"

#include "harness/calls.h"
#include "harness/threads.h"

#include <stdatomic.h>
#include <string.h>

/* Less than this is not worth a thread. */
enum { LEAST_ITEMS = 1 << 18 };

typedef struct scan {
    const float *y;
    float slope, offset;
    _Atomic uint64_t sum;
} scan;

static float input_at(size_t index) {
    return (float)(int32_t)((uint32_t)index * 2654435761U >> 10) * 0x1p-22F;
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void *reallocate(void *old, size_t bytes) {
    void *memory = realloc(old, bytes);
    if (!memory)
        err(EXIT_FAILURE, "cannot allocate %zu bytes", bytes);
    return memory;
}

void *allocate(size_t bytes) {
    return reallocate(NULL, bytes);
}

static void fill_share(void *context, size_t first, size_t end) {
    float *x = context;
    for (size_t i = first; i < end; i++)
        x[i] = input_at(i);
}

void fill_input(float *x, size_t items) {
    run_shares(items, LEAST_ITEMS, fill_share, x);
}

static void poison_share(void *context, size_t first, size_t end) {
    memset((char *)context + first, POISON, end - first);
}

void poison(void *memory, size_t bytes) {
    run_shares(bytes, LEAST_ITEMS * sizeof(float), poison_share, memory);
}

void grow_pageable_arrays(arrays *pair, size_t items) {
    pair->x = reallocate(pair->x, items * sizeof(float));
    pair->y = reallocate(pair->y, items * sizeof(float));
    pair->items = items;
    fill_input(pair->x, items);
}

arrays pinned_arrays(gpx_device *near, size_t items) {
    void *x, *y;
    require(gpx_host_alloc(near, items * sizeof(float), &x));
    require(gpx_host_alloc(near, items * sizeof(float), &y));
    fill_input(x, items);
    return (arrays){x, y, items, true};
}

void free_arrays(arrays *pair) {
    void (*release)(void *) = pair->pinned ? gpx_host_free : free;
    release(pair->x);
    release(pair->y);
    *pair = (arrays){0};
}

static float expected_at(const scan *line, size_t index) {
    return line->slope * input_at(index) + line->offset;
}

/* No early exit, so that the loop is vectorised. */
static void count_wrong(void *context, size_t first, size_t end) {
    scan *line = context;
    uint64_t wrong = 0;
    for (size_t i = first; i < end; i++)
        wrong += line->y[i] != expected_at(line, i);
    line->sum += wrong;
}

bool follows_input(const float *y, size_t items, float slope, float offset) {
    scan line = {y, slope, offset, 0};
    run_shares(items, LEAST_ITEMS, count_wrong, &line);
    size_t wrong = line.sum;
    for (size_t i = 0; wrong > 0 && i < items; i++) {
        if (y[i] != expected_at(&line, i)) {
            warnx("%zu of %zu items are wrong; item %zu is %.9g, not %.9g", wrong, items, i, y[i],
                  expected_at(&line, i));
            break;
        }
    }
    return wrong == 0;
}

static void count_poison(void *context, size_t first, size_t end) {
    scan *search = context;
    uint64_t found = 0;
    for (size_t i = first; i < end; i++)
        found += bits_of(search->y[i]) == UINT32_MAX;
    search->sum += found;
}

static void hash_share(void *context, size_t first, size_t end) {
    scan *hash = context;
    uint64_t sum = 0;
    for (size_t i = first; i < end; i++) {
        uint64_t mixed = ((uint64_t)i << 32 | bits_of(hash->y[i])) * 0x9e3779b97f4a7c15U;
        sum += (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    }
    hash->sum += sum;
}

uint64_t digest(const float *y, size_t items) {
    scan hash = {.y = y};
    run_shares(items, LEAST_ITEMS, hash_share, &hash);
    return hash.sum;
}

uint64_t digest_of_written(const float *y, size_t items) {
    scan search = {.y = y};
    run_shares(items, LEAST_ITEMS, count_poison, &search);
    size_t unwritten = search.sum;
    if (unwritten > 0)
        errx(EXIT_FAILURE, "the kernel left %zu of %zu outputs unwritten", unwritten, items);
    return digest(y, items);
}
