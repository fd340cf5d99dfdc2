/* Where the items of a halo come from. */
#ifndef GPX_PLAN_EDGES_H
#define GPX_PLAN_EDGES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum gpx_run_kind { GPX_RUN_CONSECUTIVE, GPX_RUN_REVERSED, GPX_RUN_REPEATED, GPX_RUN_ZEROS } gpx_run_kind;

typedef struct gpx_edge_run {
    gpx_run_kind kind;
    int64_t source; /* the array's item that it starts with; outside the array only for GPX_EDGE_PRESENT */
    uint64_t count;
} gpx_edge_run;

/* Only such an edge gives reversed runs. */
bool gpx_edge_is_mirrored(uint32_t edge);

/* The longest run that starts at `position` and stops by `end`. Both may lie outside the array's `items`. */
gpx_edge_run gpx_find_run(uint32_t edge, uint64_t items, int64_t position, int64_t end);

#endif
