#include "dispatch/compact.h"

#include "base/arithmetic.h"
#include "dispatch/compact_ptx.h"

/* Long items get several blocks to a tile, each with about this much of every item to move. */
enum { ITEM_BYTES_PER_BLOCK = 256, MOST_BLOCKS_PER_TILE = 64 };

gpx_status gpx_compactor_create(gpx_compactor *compactor) {
    static const char *const names[GPX_COMPACTOR_KERNELS] = {"gpx_sum_tiles", "gpx_place_tiles", "gpx_close_gaps"};
    if (!compactor->module)
        GPX_TRY(gpx_module_from_image(compact_ptx, sizeof compact_ptx, &compactor->module));
    for (int i = 0; i < GPX_COMPACTOR_KERNELS; i++)
        if (!compactor->kernels[i])
            GPX_TRY(gpx_module_kernel(compactor->module, names[i], &compactor->kernels[i]));
    return GPX_OK;
}

void gpx_compactor_destroy(gpx_compactor *compactor) {
    gpx_module_release(compactor->module);
}

gpx_status gpx_compactor_load(const gpx_compactor *compactor, gpx_device *device) {
    for (int i = 0; i < GPX_COMPACTOR_KERNELS; i++)
        GPX_TRY(gpx_kernel_function(compactor->kernels[i], device, &(CUfunction){NULL}));
    return GPX_OK;
}

gpx_status gpx_queue_compaction(const gpx_compactor *compactor, gpx_stream *stream, const gpx_arg *arg, uint64_t count,
                                CUdeviceptr lengths, gpx_variable_layout memory) {
    uint64_t capacity = arg->item_capacity, size = arg->size, tile_count = gpx_divide_up(count, GPX_TILE_ITEMS);
    gpx_shape one_block = {.grid = {1}, .block = {GPX_TILE_ITEMS}, .flags = GPX_LAUNCH_FOREIGN_POINTERS};
    gpx_shape tiles = {.threads = {count}, .block = {GPX_TILE_ITEMS}, .flags = GPX_LAUNCH_FOREIGN_POINTERS};
    GPX_TRY(GPX_QUEUE(stream, cuMemsetD8Async, memory.yield, 0, sizeof(gpx_yield)));
    GPX_TRY(gpx_launch(stream, compactor->kernels[GPX_SUM_TILES], &tiles,
                       (void *[]){&lengths, &count, &capacity, &memory.tiles, &memory.yield}));
    GPX_TRY(gpx_launch(stream, compactor->kernels[GPX_PLACE_TILES], &one_block,
                       (void *[]){&memory.tiles, &tile_count, &memory.yield}));
    tiles.threads[1] = gpx_min(gpx_divide_up(capacity * size, ITEM_BYTES_PER_BLOCK), MOST_BLOCKS_PER_TILE);
    return gpx_launch(stream, compactor->kernels[GPX_CLOSE_GAPS], &tiles,
                      (void *[]){&lengths, &count, &capacity, &memory.tiles, &memory.spread, &memory.packed, &size});
}
