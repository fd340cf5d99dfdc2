#include "base/fresh_pages.h"

#include "base/arithmetic.h"
#include "base/topology.h"

#include <sys/mman.h>

/* From this size on, malloc as a rule makes a mapping of its own, so the advice ends with the array. */
#define LEAST_BYTES (32 * GPX_MIB)
enum { POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, which the headers of older systems lack */ };

static uint64_t distance_to_huge_page(const void *address) {
    return -(uintptr_t)address % GPX_HUGE_PAGE;
}

bool gpx_ask_huge_pages_if_fresh(void *start, uint64_t size) {
    if (size < LEAST_BYTES)
        return false;
    char *first = (char *)start + distance_to_huge_page(start);
    uint64_t whole = gpx_round_down(size - distance_to_huge_page(start), GPX_HUGE_PAGE);
    unsigned char state;
    if (mincore(first + gpx_round_down(whole / 2, GPX_HUGE_PAGE), 1, &state) != 0 || (state & 1))
        return false;
    return madvise(first, whole, MADV_HUGEPAGE) == 0;
}

void gpx_fault_in_huge_pages(void *start, uint64_t size) {
    for (uint64_t offset = distance_to_huge_page(start); offset < size; offset += GPX_HUGE_PAGE)
        madvise((char *)start + offset, 1, POPULATE_WRITE);
}
