/* A job that has been checked, with what follows from it. Nothing in this folder calls the driver. */
#ifndef GPX_PLAN_PLAN_H
#define GPX_PLAN_PLAN_H

#include "base/error.h"

#include <gpx/array.h>
#include <gpx/job.h>

#include <inttypes.h>
#include <stdbool.h>

enum { GPX_MOST_ARGUMENTS = 1024 };

typedef struct gpx_items {
    uint64_t first, count;
} gpx_items;

static inline uint64_t gpx_items_end(gpx_items items) {
    return items.first + items.count;
}

static inline bool gpx_is_passed_by_value(const gpx_arg *arg) {
    return arg->kind == GPX_ARG_VALUE || arg->kind == GPX_ARG_COUNT || arg->kind == GPX_ARG_FIRST;
}

typedef struct gpx_plan_arg {
    gpx_arg spec; /* with `size`, `stride` and `item_capacity` filled in where they have a default */
    bool from_is_pinned, to_is_pinned;
    char *bytes;      /* a value's copy, or what a partial starts as; NULL for a partial of zeros */
    uint64_t offset;  /* of a whole argument in a device's memory; of a partial or variable one in a chunk's results */
    uint32_t lengths; /* of a variable argument: the position of its lengths */
} gpx_plan_arg;

typedef struct gpx_plan {
    gpx_job job; /* with `item_threads` filled in */
    gpx_plan_arg *args;
    bool has_thread_hint, has_unsized_count, has_ragged, has_partial, has_variable, has_shards, has_arrays;
    bool moves_items; /* between the host and the devices */

    /* Device memory: for each item but for its ragged elements, for each chunk besides, and for each device. */
    uint64_t item_bytes, chunk_bytes, whole_bytes;
    uint64_t result_bytes;                 /* on the host, for each chunk */
    uint64_t upload_bytes, download_bytes; /* of all items together, at most */
    uint64_t halo_items;                   /* the most that any host argument adds to a chunk */

    uint64_t step;          /* chunks start at its multiples */
    uint64_t total_weight;  /* see gpx_plan_weigh */
    uint64_t heaviest_step; /* the weight of the largest chunk that cannot be cut further */
    uint64_t most_items;    /* that a chunk's count can express */
} gpx_plan;

/* What a plan has to ask about the caller's pointers and handles. A failure's message need not name the argument. */
typedef struct gpx_surroundings {
    gpx_status (*describe_array)(void *user, const gpx_array *array, gpx_array_layout *layout);
    gpx_status (*locate)(void *user, const void *start, uint64_t size, bool *is_pinned);
    void *user;
} gpx_surroundings;

/* Reads and checks a caller's job, and writes to nothing of the caller's. Destroy the plan after a failure too. */
gpx_status gpx_plan_make(const gpx_job *job, const gpx_surroundings *surroundings, gpx_plan *plan);
void gpx_plan_destroy(gpx_plan *plan);

/* Holds the arguments against a kernel's parameters, whose `sizes` are NULL if the driver cannot tell. */
gpx_status gpx_plan_match_kernel(gpx_plan *plan, const char *kernel, const uint32_t *sizes, uint32_t count);

#define GPX_REFUSE_ARGUMENT(position, ...) \
    (gpx_error_set(0, __VA_ARGS__), gpx_blame_argument(position, GPX_ERROR_INVALID))

/* Puts the argument's position before the message of a failure. */
static inline gpx_status gpx_blame_argument(uint32_t position, gpx_status status) {
    if (status != GPX_OK)
        gpx_error_reword("argument %" PRIu32 " of the job: %s", position, gpx_last_error());
    return status;
}

#endif
