/* The host memory that arguments touch, and whether they get in each other's way. */
#ifndef GPX_PLAN_FOOTPRINT_H
#define GPX_PLAN_FOOTPRINT_H

#include "plan/plan.h"

/* Checks that all of it is host memory, and notes which is pinned. Ragged offsets must have been scanned. */
gpx_status gpx_locate_argument(gpx_plan_arg *arg, uint64_t items, const gpx_surroundings *surroundings);

gpx_status gpx_check_overlaps(const gpx_plan *plan);

#endif
