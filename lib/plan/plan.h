/* A job that has been checked, with what follows from it. Nothing in this folder calls the driver. */
#ifndef GPX_PLAN_PLAN_H
#define GPX_PLAN_PLAN_H

#include "plan/argument.h"
#include "plan/grid.h"

/* Which items a device may take: its range. */
typedef enum gpx_sharing {
    GPX_SHARE_ON_DEMAND, /* any, as it gets through them */
    GPX_SHARE_EVENLY,    /* an even part */
    GPX_SHARE_BY_SHARDS,
    GPX_SHARE_NOTHING, /* all of them: every device runs the whole job */
} gpx_sharing;

/* Where the chunks of a range end. */
typedef enum gpx_chunking {
    GPX_CHUNKS_FREE,    /* at any step that suits the devices */
    GPX_CHUNKS_FIXED,   /* where the job alone decides, so that a reduction has the same bits on any devices */
    GPX_CHUNKS_STEPPED, /* at every step */
    GPX_CHUNKS_WHOLE,   /* with the range */
} gpx_chunking;

/* How a job is cut. */
typedef struct gpx_cut {
    gpx_sharing sharing;
    gpx_chunking chunking;
    bool is_resident;       /* no item passes through the host, and the job is run as a list of operations */
    bool keeps_order;       /* the chunks' results are taken in item order */
    uint64_t step;          /* chunks are its multiples, but at the ends of a range */
    uint64_t indivisible;   /* the items of the longest chunk that cannot be cut further */
    uint64_t heaviest_step; /* the weight of the heaviest such chunk */
    uint64_t longest;       /* the most items that the library gives a chunk by choice */
} gpx_cut;

typedef struct gpx_plan {
    gpx_job job; /* with `item_threads` filled in */
    gpx_grid grid;
    gpx_plan_arg *args;
    const gpx_sharding *sharding; /* of the arrays that it splits, if any */
    bool has_thread_hint, has_count, has_unsized_count, has_ragged, has_partial, has_variable, has_arrays;
    bool runs_on_each_replica;
    bool moves_items; /* between the host and the devices */

    /* Device memory: for each item but for its ragged elements, for each chunk besides, and for each device. */
    uint64_t item_bytes, chunk_bytes, whole_bytes;
    uint64_t result_bytes;                 /* on the host, for each chunk */
    uint64_t upload_bytes, download_bytes; /* of all items together, at most */
    uint64_t halo_items;                   /* the most that any host argument adds to a chunk */
    uint64_t total_weight;                 /* see gpx_plan_weigh */
    uint64_t longest_row_bytes;            /* of all ragged arguments together; UINT64_MAX if their offsets differ */

    /* What the kernel adds. */
    uint64_t most_items;  /* that a chunk's count can express */
    uint64_t last_pass;   /* that GPX_PASS can express */
    uint64_t spare_items; /* past a chunk, that its last block may touch if the kernel has no `if (i < n)` */
    uint64_t block_items; /* if the kernel never checks its count: the fewest items that fill whole blocks; else 0 */

    struct gpx_shadow *shadows;
    gpx_cut cut;
    const struct gpx_modes *caller; /* for the callbacks, while the job runs */
} gpx_plan;

/* For loops over a plan's arguments. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `arg`
#define GPX_EACH_ARGUMENT(arg, plan) \
    for (gpx_plan_arg *arg = (plan)->args; arg < (plan)->args + (plan)->job.arg_count; arg++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t gpx_position_of(const gpx_plan *plan, const gpx_plan_arg *arg) {
    return (uint32_t)(arg - plan->args);
}

#endif
