#include "plan/shards.h"

#include "base/arithmetic.h"

enum { BLOCKS = 48 /* shared evenly by 1, 2, 3, 4, 6, 8, 12 or 16 devices */ };

static uint64_t count_blocks(uint64_t items, uint32_t devices) {
    return gpx_max(gpx_min(items, gpx_round_up(devices, BLOCKS)), 1);
}

uint64_t gpx_shard_start(uint64_t items, uint32_t devices, uint64_t before, uint64_t total) {
    uint64_t blocks = count_blocks(items, devices);
    return gpx_fraction_of(items, (blocks * before + total / 2) / total, blocks);
}

uint64_t gpx_block_end(uint64_t items, uint32_t devices, uint64_t item) {
    uint64_t blocks = count_blocks(items, devices), block = gpx_fraction_of(blocks, item, items) + 1;
    while (gpx_fraction_of(items, block, blocks) <= item)
        block++;
    return gpx_fraction_of(items, block, blocks);
}
