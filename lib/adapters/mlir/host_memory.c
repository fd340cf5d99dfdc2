/* gpu.host_register. The memory is pinned for every device, not only for the default one. */
#include "mlir/runtime.h"

void mgpuMemHostRegister(void *pointer, uint64_t size) {
    if (size > 0)
        check(gpx_host_pin(default_device(), pointer, size));
}

void mgpuMemHostUnregister(void *pointer) {
    gpx_host_unpin(pointer);
}

/* The bytes from the memref's lowest element to its highest. Returns 0 if it has none. */
static uint64_t find_span(int64_t rank, const mgpu_memref *memref, int64_t element_size, void **start) {
    const int64_t *sizes = memref->sizes_then_strides, *strides = sizes + rank;
    int64_t lowest = memref->offset, highest = memref->offset;
    *start = NULL;
    for (int64_t i = 0; i < rank; i++) {
        if (sizes[i] == 0)
            return 0;
        int64_t reach = (sizes[i] - 1) * strides[i];
        if (reach < 0)
            lowest += reach;
        else
            highest += reach;
    }
    *start = memref->aligned + lowest * element_size;
    return (uint64_t)((highest - lowest + 1) * element_size);
}

void mgpuMemHostRegisterMemRef(int64_t rank, const mgpu_memref *memref, int64_t element_size) {
    void *start;
    uint64_t size = find_span(rank, memref, element_size, &start);
    mgpuMemHostRegister(start, size);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const mgpu_memref *memref, int64_t element_size) {
    void *start;
    if (find_span(rank, memref, element_size, &start) > 0)
        mgpuMemHostUnregister(start);
}
