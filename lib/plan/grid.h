/* The blocks that cover a chunk. A job's items run along one axis of its grid, and only that differs from chunk to
 * chunk. */
#ifndef GPX_PLAN_GRID_H
#define GPX_PLAN_GRID_H

#include "ptx/facts.h"

#include <gpx/job.h>

/* A tile that covers all of its axis. */
#define GPX_WHOLE_AXIS UINT32_MAX

typedef struct gpx_grid {
    uint32_t axis;      /* of the items */
    uint64_t extent[3]; /* the elements to cover along each axis; along the items', for each item */
    uint32_t block[3], tile[3], cluster[3];
    bool binds_cuts;     /* the kernel may count on which items share a block or a cluster */
    bool is_cooperative; /* it has a barrier for the whole grid */
    /* GPX_AXIS_*: those that it lacks, though the kernel takes a place from blockIdx there, with no size to go by. */
    unsigned unreached_axes;
} gpx_grid;

/* Checks the job's fields that shape a launch. Afterwards `item_threads` and `block_threads` hold totals. */
gpx_status gpx_grid_read(gpx_job *job, gpx_grid *grid);

/* Fills in what the job leaves to its kernel. A block that the library picks has at most `most_threads`. */
gpx_status gpx_grid_fit(gpx_grid *grid, const gpx_job *job, const gpx_signature *signature, uint32_t most_threads,
                        bool uses_count);

/* The fewest items that fill whole clusters, which are single blocks for most kernels. */
uint64_t gpx_grid_unit(const gpx_grid *grid);

/* How far past a chunk its blocks can reach, in items. */
uint64_t gpx_grid_overhang(const gpx_grid *grid);

/* The most items that one launch can cover. */
uint64_t gpx_grid_capacity(const gpx_grid *grid);

/* The blocks of a launch over that many items: along one axis, and in all. */
uint64_t gpx_grid_side(const gpx_grid *grid, uint32_t axis, uint64_t items);
uint64_t gpx_grid_blocks(const gpx_grid *grid, uint64_t items);

#endif
