/* The GPX_TYPE_* numbers: reductions over them, and arrays of offsets. No pointer needs to be aligned. */
#ifndef GPX_PLAN_NUMBERS_H
#define GPX_PLAN_NUMBERS_H

#include <gpx/arg.h>
#include <gpx/status.h>

/* 0 if the type is unknown. */
uint64_t gpx_type_size(uint32_t type);

/* Both take a checked partial with `combine`, and work on its `size` bytes. */
void gpx_write_identity(const gpx_arg *partial, void *numbers);
void gpx_combine(const gpx_arg *partial, void *totals, const void *numbers);

uint64_t gpx_offset_at(const gpx_arg *ragged, uint64_t item);

/* Refuses offsets that are negative or fall, and finds the most elements that one item has. */
gpx_status gpx_scan_offsets(const gpx_arg *ragged, uint64_t items, uint64_t *longest);

#endif
