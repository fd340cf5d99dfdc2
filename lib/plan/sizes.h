/* How large a device's chunks are, and how many it holds. Sizes are weights, as gpx_plan_weigh gives them. */
#ifndef GPX_PLAN_SIZES_H
#define GPX_PLAN_SIZES_H

#include "plan/cut.h"

/* A device holds this many chunks: one for each stage, and one so that no stage waits for the host. */
enum { GPX_DEEPEST_QUEUE = 4 };

typedef struct gpx_sizes {
    uint64_t least, most; /* equal if the job decides the cuts, and not the devices' progress */
    uint64_t expected;    /* the device's likely part of the job */
    uint32_t depth;       /* how many chunks it holds at once */
    uint64_t slot_bytes;  /* device memory for each of them */
} gpx_sizes;

/* What is known of a device's part in a job beforehand. */
typedef struct gpx_prospect {
    gpx_range range;    /* that it may take from */
    double fraction;    /* of the whole job, that it is likely to get if it competes for chunks; above 0 */
    uint64_t threads;   /* that it runs at once */
    uint32_t sharers;   /* of its context's hardware queues, among the devices that take part, and with itself */
    bool has_company;   /* other devices take part */
    bool is_slow;       /* beside those */
    bool is_link_bound; /* the kernel is known to take less time than the transfers */
    bool is_one_piece;  /* other jobs overlap with this one, so its own stages need not */
} gpx_prospect;

/* As if the device's memory had no limit. */
gpx_sizes gpx_choose_sizes(const gpx_plan *plan, gpx_prospect prospect);

/* All the device memory that the sizes need, and the least that any sizes could. */
uint64_t gpx_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes);
uint64_t gpx_least_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes);

/* Shrinks the sizes to a budget, which is no less than gpx_least_bytes_needed. */
void gpx_fit_sizes(const gpx_plan *plan, uint64_t budget, gpx_sizes *sizes);

#endif
