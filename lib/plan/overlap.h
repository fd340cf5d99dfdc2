/* Launches that reach past their chunk, for kernels that were written to see a whole array.
 *
 * Such a kernel is wrong near the ends of a launch, which it takes for the array's. So every argument that is split
 * gets a halo, the launch covers the halos too, and what it leaves there goes nowhere. */
#ifndef GPX_PLAN_OVERLAP_H
#define GPX_PLAN_OVERLAP_H

#include "plan/plan.h"

/* Once the arguments are lowered, and before they are measured. Rounds the job's `overlap_items`. */
gpx_status gpx_add_overlap(gpx_plan *plan);

/* Rounds it again, for the blocks and clusters that the kernel requires. If it grew, measure the plan again. */
bool gpx_round_overlap(gpx_plan *plan);

/* The items that a chunk's launch covers. */
gpx_range gpx_with_overlap(const gpx_plan *plan, gpx_range chunk);

#endif
