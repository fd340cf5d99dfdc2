#include "jobs/reference.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint64_t random_scale(test_random *random, uint64_t high) {
    uint64_t top = high >> test_random_between(random, 0, (uint64_t)(63 - __builtin_clzll(high)));
    return test_random_between(random, top / 2 + 1, top);
}

bool one_in(test_random *random, uint64_t chances) {
    return test_random_next(random) % chances == 0;
}

void *allocate_pages(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = aligned_alloc(page, (size / page + 1) * page);
    if (!memory)
        abort();
    return memset(memory, 0, size);
}

static int64_t stride_of(const gpx_arg *arg) {
    return arg->stride ? arg->stride : (int64_t)arg->size;
}

/* NULL stands for zeros. */
static const uint8_t *source_of(const gpx_arg *arg, int64_t items, int64_t item) {
    if (item < 0 || item >= items) {
        if (arg->edge == GPX_EDGE_ZERO)
            return NULL;
        if (arg->edge == GPX_EDGE_CLAMP)
            item = item < 0 ? 0 : items - 1;
        if (arg->edge == GPX_EDGE_WRAP)
            item = (item % items + items) % items;
    }
    return (const uint8_t *)arg->from + item * stride_of(arg);
}

void *pack_items(const gpx_arg *arg, uint64_t items) {
    uint64_t total = arg->halo_before + items + arg->halo_after;
    uint8_t *packed = allocate_pages(total * arg->size);
    if (items == 0 || !arg->from)
        return packed;
    for (uint64_t i = 0; i < total; i++) {
        const uint8_t *source = source_of(arg, (int64_t)items, (int64_t)i - (int64_t)arg->halo_before);
        if (source)
            memcpy(packed + i * arg->size, source, arg->size);
    }
    return packed;
}

void unpack_items(const gpx_arg *arg, uint64_t items, const void *packed) {
    for (uint64_t i = 0; i < items; i++)
        memcpy((uint8_t *)arg->to + (int64_t)i * stride_of(arg), (const uint8_t *)packed + i * arg->size, arg->size);
}

void reference_stencil(const gpx_arg *input, uint64_t items, uint32_t *output) {
    uint32_t *packed = pack_items(input, items);
    uint64_t width = input->size / sizeof *packed;
    for (uint64_t i = 0; i < items * width; i++) {
        output[i] = 1;
        for (uint64_t k = 0; k <= input->halo_before + input->halo_after; k++)
            output[i] = output[i] * 31 + packed[i + k * width];
    }
    free(packed);
}
