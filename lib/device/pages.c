#include "device/pages.h"

#include "base/arithmetic.h"
#include "base/topology.h"

#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 * GPX_MIB)

static size_t whole_pages(size_t size) {
    return gpx_round_up(size, (uint64_t)getpagesize());
}

/* Returns NULL on failure. */
static char *map_aligned(size_t size) {
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (slack == 0)
        return mapped;
    size_t head = -(uintptr_t)mapped % HUGE_PAGE;
    if (head > 0)
        munmap(mapped, head);
    munmap(mapped + head + size, slack - head);
    madvise(mapped + head, size, MADV_HUGEPAGE);
    return mapped + head;
}

gpx_status gpx_pages_allocate(const gpx_context *context, size_t size, void **pages) {
    char *mapped = size <= GPX_MAX_BYTES ? map_aligned(whole_pages(size)) : NULL;
    if (!mapped)
        return GPX_FAIL(GPX_ERROR_NO_MEMORY, "%s: out of host memory for %zu pinned bytes", context->name, size);
    gpx_prefer_node(mapped, size, context->info.numa_node);
    gpx_status status = GPX_DRIVER_CALL(context->name, cuMemHostRegister, mapped, size, GPX_PIN_FLAGS);
    if (status == GPX_OK)
        *pages = mapped;
    else
        munmap(mapped, whole_pages(size));
    return status;
}

void gpx_pages_free(void *pages, size_t size, bool alive) {
    if (alive)
        gpx_cuda.cuMemHostUnregister(pages);
    munmap(pages, whole_pages(size));
}
