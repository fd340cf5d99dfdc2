/* How large a device's chunks are, and where they end. Sizes are weights, as gpx_plan_weigh gives them. */
#ifndef GPX_PLAN_CUT_H
#define GPX_PLAN_CUT_H

#include "plan/plan.h"

/* A device holds this many chunks: one for each stage, and one so that no stage waits for the host. */
enum { GPX_DEEPEST_QUEUE = 4 };

typedef struct gpx_sizes {
    uint64_t least, most; /* equal if the job decides the cuts, and not the devices' progress */
    uint64_t share;       /* the device's likely part of the job */
    uint32_t depth;       /* how many chunks it holds at once */
    uint64_t slot_bytes;  /* device memory for each of them */
} gpx_sizes;

/* Whether each device has its own run of the items. If not, they all take from one. */
static inline bool gpx_plan_has_territories(const gpx_plan *plan) {
    return plan->has_shards || (plan->job.flags & (GPX_JOB_EVEN_SPLIT | GPX_JOB_ASYNC));
}

/* For one of `devices`, which runs `threads` at once and may take from `territory`. Memory is no object yet. */
gpx_sizes gpx_choose_sizes(const gpx_plan *plan, uint32_t devices, uint64_t threads, gpx_items territory);

/* All the device memory that the sizes need, and the least that any sizes could. */
uint64_t gpx_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes);
uint64_t gpx_least_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes);

/* Shrinks the sizes to a budget, which is no less than gpx_least_bytes_needed. */
void gpx_fit_sizes(const gpx_plan *plan, uint64_t budget, gpx_sizes *sizes);

/* The most items that any chunk within these sizes can have. */
uint64_t gpx_longest_chunk(const gpx_plan *plan, const gpx_sizes *sizes, gpx_items territory);

/* The first chunk of `items`. It weighs at most `wanted`, unless it is a single step. */
gpx_items gpx_cut(const gpx_plan *plan, uint32_t devices, gpx_items items, uint64_t wanted);

/* A territory that no resident array decides: the first of `takers` even parts of the items from `first` on. None is
 * empty if there are steps enough. */
gpx_items gpx_even_part(const gpx_plan *plan, uint64_t first, uint32_t takers);

#endif
