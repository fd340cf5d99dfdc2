/* Descriptors for the tensor memory accelerator: nvgpu.tma.create.descriptor. */
#include "mlir/runtime.h"

#include <inttypes.h>

enum { MAX_RANK = 5 };

void mgpuTensorMapEncodeTiled(CUtensorMap *map, int type, uint32_t rank, void *address, const uint64_t *sizes,
                              const uint64_t *strides, const uint32_t *box, const uint32_t *element_strides,
                              int interleave, int swizzle, int l2_promotion, int fill) {
    CUresult (*encode)(CUtensorMap *, int, uint32_t, void *, const uint64_t *, const uint64_t *, const uint32_t *,
                       const uint32_t *, int, int, int, int) = driver_call("cuTensorMapEncodeTiled");
    gpx_device *device = default_device();
    check(gpx_device_enter(device));
    check_driver(
        encode(map, type, rank, address, sizes, strides, box, element_strides, interleave, swizzle, l2_promotion, fill),
        "cuTensorMapEncodeTiled");
    check(gpx_device_leave(device));
}

/* `type` is a CUtensorMapDataType. */
static int64_t element_size_of(int type) {
    enum { U8, U16, U32, I32, U64, I64, F16, F32, F64, BF16, F32_FTZ, TF32, TF32_FTZ, TYPE_COUNT };
    static const uint8_t sizes[TYPE_COUNT] = {
        [U8] = 1,  [U16] = 2, [U32] = 4,  [I32] = 4,     [U64] = 8,  [I64] = 8,      [F16] = 2,
        [F32] = 4, [F64] = 8, [BF16] = 2, [F32_FTZ] = 4, [TF32] = 4, [TF32_FTZ] = 4,
    };
    if (type < 0 || type >= TYPE_COUNT)
        fail("nvgpu.tma.create.descriptor: element type %d is not supported", type);
    return sizes[type];
}

/* Returns device memory, which generated code never frees. */
void *mgpuTensorMapEncodeTiledMemref(int64_t rank, const mgpu_memref *memref, int type, int interleave, int swizzle,
                                     int l2_promotion, int fill, const int64_t *box) {
    if (rank < 1 || rank > MAX_RANK)
        fail("nvgpu.tma.create.descriptor: the rank is %" PRId64 ", and must be from 1 to %d", rank, MAX_RANK);
    int64_t element_size = element_size_of(type);

    /* The driver lists the innermost dimension first, and takes no stride for it. */
    uint64_t sizes[MAX_RANK], strides[MAX_RANK];
    uint32_t box_sizes[MAX_RANK], element_strides[MAX_RANK];
    for (int64_t i = 0, dimension = rank - 1; i < rank; i++, dimension--) {
        sizes[i] = (uint64_t)memref->sizes_then_strides[dimension];
        strides[i] = (uint64_t)(memref->sizes_then_strides[rank + dimension] * element_size);
        box_sizes[i] = (uint32_t)box[dimension];
        element_strides[i] = 1;
    }

    CUtensorMap map = {{0}};
    mgpuTensorMapEncodeTiled(&map, type, (uint32_t)rank, memref->aligned + memref->offset * element_size, sizes,
                             strides + 1, box_sizes, element_strides, interleave, swizzle, l2_promotion, fill);
    CUstream stream = mgpuStreamCreate();
    void *on_device = mgpuMemAlloc(sizeof map, stream, 0);
    mgpuMemcpy(on_device, &map, sizeof map, stream);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
    return on_device;
}
