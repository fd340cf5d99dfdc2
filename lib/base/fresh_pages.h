/* Output that goes to memory that was never touched. Faulting it in page by page takes several times as long as the
 * copy. Neither call changes a byte, and a refusal by the kernel costs only speed. */
#ifndef GPX_BASE_FRESH_PAGES_H
#define GPX_BASE_FRESH_PAGES_H

#include <stdbool.h>
#include <stdint.h>

/* For a range that is about to be written in full. If it is large and looks untouched, asks for huge pages there and
 * returns true. */
bool gpx_ask_huge_pages_if_fresh(void *start, uint64_t size);

/* Faults in the huge pages that start within the range. Threads that met on one would each clear a page for it. */
void gpx_fault_in_huge_pages(void *start, uint64_t size);

#endif
