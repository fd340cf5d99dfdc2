/* Where resident arrays are cut.
 *
 * Shards are made of whole blocks, and the blocks depend only on the number of items. A reduction over resident arrays
 * takes a block at a time, so it too gives the same bits on any number of devices, up to the number of blocks. */
#ifndef GPX_PLAN_SHARDS_H
#define GPX_PLAN_SHARDS_H

#include <stdint.h>

/* Where a shard starts if the devices before it have `before` of the group's `total` strength. */
uint64_t gpx_shard_start(uint64_t items, uint32_t devices, uint64_t before, uint64_t total);

/* The end of the block that holds `item`. */
uint64_t gpx_block_end(uint64_t items, uint32_t devices, uint64_t item);

#endif
