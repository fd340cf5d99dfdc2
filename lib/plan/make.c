#include "plan/make.h"

#include "base/arithmetic.h"
#include "base/sized.h"
#include "plan/footprint.h"
#include "plan/layout.h"
#include "plan/match.h"
#include "plan/numbers.h"
#include "plan/overlap.h"
#include "plan/shadows.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)
/* Shorter ones could not describe anything. */
#define SHORTEST_JOB offsetof(gpx_job, body)
#define SHORTEST_ARG offsetof(gpx_arg, stride)

static gpx_status check_job(const gpx_job *job) {
    uint64_t unknown_flags =
        job->flags & ~(uint64_t)(GPX_JOB_EVEN_SPLIT | GPX_JOB_ASYNC | GPX_JOB_FOREIGN_POINTERS | GPX_JOB_ITEMS_ALONG_X |
                                 GPX_JOB_ITEMS_ALONG_Y | GPX_JOB_COOPERATIVE);
    if (unknown_flags)
        return REFUSE("the job has unknown flags 0x%" PRIx64, unknown_flags);
    if (!job->kernel == !job->body)
        return REFUSE("a job needs either a `kernel` or a `body`, and this one has %s",
                      job->kernel ? "both" : "neither");
    if (job->arg_count > GPX_MOST_ARGUMENTS)
        return REFUSE("the job's %" PRIu32 " arguments are over the limit of %d", job->arg_count, GPX_MOST_ARGUMENTS);
    if (job->arg_count > 0 && !job->args)
        return REFUSE("the job's `args` is NULL");
    if (job->arg_count > 0 && (job->arg_size < SHORTEST_ARG || job->arg_size % _Alignof(gpx_arg) != 0))
        return REFUSE("the job's `arg_size` of %" PRIu32 " is wrong: set it to sizeof(gpx_arg)", job->arg_size);
    if ((job->flags & GPX_JOB_ASYNC) && job->done)
        return REFUSE("a job with GPX_JOB_ASYNC, or in a loop, cannot have a `done`");
    if ((job->flags & GPX_JOB_EVEN_SPLIT) && job->chunk_items)
        return REFUSE("a job with GPX_JOB_EVEN_SPLIT cannot have `chunk_items`");
    if (job->least_items && job->chunk_items)
        return REFUSE("a job with `least_items` cannot have `chunk_items`: use `align_items`");
    if (job->align_items && job->chunk_items % job->align_items != 0)
        return REFUSE("the job's `chunk_items` of %" PRIu64 " is not a multiple of its `align_items` of %" PRIu64,
                      job->chunk_items, job->align_items);
    return GPX_OK;
}

static gpx_status read_job(const gpx_job *job, bool is_in_loop, gpx_plan *plan) {
    GPX_TRY(gpx_sized_read("gpx_job", &plan->job, sizeof plan->job, job, job->struct_size));
    if (job->struct_size < SHORTEST_JOB)
        return REFUSE("the job's `struct_size` of %" PRIu64 " is too small: set it to sizeof(gpx_job)",
                      job->struct_size);
    plan->job.flags |= is_in_loop ? GPX_JOB_ASYNC : 0;
    GPX_TRY(check_job(&plan->job));
    plan->has_thread_hint = plan->job.kernel || plan->job.item_threads != 0 || plan->job.item_shape[0] != 0;
    GPX_TRY(gpx_grid_read(&plan->job, &plan->grid));
    plan->most_items = plan->last_pass = UINT64_MAX;
    plan->args = calloc(gpx_max(plan->job.arg_count, 1), sizeof *plan->args);
    return plan->args ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a job");
}

static gpx_status find_lengths(gpx_plan *plan, uint32_t position) {
    for (uint32_t i = position; i-- > 0;) {
        if (plan->args[i].holds_lengths) {
            plan->args[position].lengths = i;
            return GPX_OK;
        }
    }
    return REFUSE("GPX_ARG_VARIABLE needs a GPX_ARG_LENGTHS before it");
}

static gpx_status read_argument(gpx_plan *plan, uint32_t position, const gpx_surroundings *surroundings) {
    const gpx_job *job = &plan->job;
    gpx_plan_arg *arg = &plan->args[position];
    const char *given = (const char *)job->args + (size_t)position * job->arg_size;
    GPX_TRY(gpx_sized_read("gpx_arg", &arg->spec, sizeof arg->spec, given, job->arg_size));
    GPX_TRY(gpx_lower_argument(arg, job, surroundings));
    plan->has_ragged |= arg->home == GPX_HOME_ELEMENTS;
    plan->has_partial |= arg->sink == GPX_TO_RESULTS;
    plan->has_variable |= arg->sink == GPX_TO_PACKED;
    plan->has_arrays |= arg->spec.array != NULL;
    plan->runs_on_each_replica |= arg->home == GPX_HOME_ARRAY && arg->sink == GPX_TO_ARRAY;
    if (gpx_is_sharded(arg))
        plan->sharding = arg->sharding;
    return arg->sink == GPX_TO_PACKED ? find_lengths(plan, position) : GPX_OK;
}

/* What the scans of the ragged arguments have shown so far. */
typedef struct rows_seen {
    const gpx_arg *latest;
    uint64_t longest;       /* of its rows */
    uint64_t longest_bytes; /* of all arguments' longest rows together */
    bool offsets_differ;
} rows_seen;

static gpx_status await_bytes(const gpx_surroundings *surroundings, const void *start, uint64_t size) {
    return surroundings->await_bytes ? surroundings->await_bytes(surroundings->user, start, size) : GPX_OK;
}

static gpx_status scan_rows(const gpx_arg *arg, uint64_t items, const gpx_surroundings *surroundings, rows_seen *seen) {
    if (!seen->latest || seen->latest->offsets != arg->offsets || seen->latest->type != arg->type) {
        uint64_t size = (items + 1) * gpx_type_size(arg->type);
        GPX_TRY(surroundings->locate(surroundings->user, arg->offsets, size, &(bool){false}));
        GPX_TRY(await_bytes(surroundings, arg->offsets, size));
        GPX_TRY(gpx_scan_offsets(arg->offsets, arg->type, items, &seen->longest));
        seen->offsets_differ |= seen->latest != NULL;
    }
    seen->latest = arg;
    GPX_TRY(gpx_check_scratch_is_meant(arg, gpx_offset_at(arg, items) - gpx_offset_at(arg, 0)));
    if (gpx_multiply(gpx_offset_at(arg, items), arg->size) > GPX_MAX_BYTES)
        return REFUSE("the size of %" PRIu64 " elements of %" PRIu64 " bytes overflows", gpx_offset_at(arg, items),
                      arg->size);
    seen->longest_bytes = gpx_add(seen->longest_bytes, seen->longest * arg->size);
    return GPX_OK;
}

/* Values are copied because `done` may change them, and a chunk's results must not depend on when it ran. */
static gpx_status keep_bytes(gpx_plan_arg *planned, const gpx_surroundings *surroundings) {
    const gpx_arg *arg = &planned->spec;
    planned->bytes = malloc(arg->size);
    if (!planned->bytes)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    if (arg->combine) {
        gpx_write_identity(arg, planned->bytes);
    } else {
        /* A failure shows again once the plan is whole, and can then be passed on to what needs its outputs. */
        await_bytes(surroundings, arg->from, arg->size);
        memcpy(planned->bytes, arg->from, arg->size);
    }
    return GPX_OK;
}

static gpx_status check_indices(gpx_plan *plan) {
    GPX_EACH_ARGUMENT (arg, plan) {
        plan->has_count |= arg->source == GPX_FROM_COUNT;
        plan->has_unsized_count |= arg->source == GPX_FROM_COUNT && arg->spec.size == 0;
        if (gpx_is_index(arg))
            GPX_TRY(gpx_fit_width(plan, arg, arg->spec.size ? arg->spec.size : sizeof(uint64_t)));
    }
    if (plan->job.kernel && !plan->has_count && !plan->grid.binds_cuts)
        return REFUSE(
            "a job with a `kernel` needs a GPX_ARG_COUNT: a launch has more threads than its chunk has items, unless "
            "the job states a `block` that divides them");
    return GPX_OK;
}

static gpx_status check_replicas(const gpx_plan *plan) {
    if (plan->job.done)
        return REFUSE("a job with GPX_EACH_REPLICA runs whole on every device, and cannot have a `done`");
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->home != GPX_HOME_PARAMETER && arg->home != GPX_HOME_ARRAY)
            return GPX_REFUSE_ARGUMENT(
                gpx_position_of(plan, arg),
                "a job with GPX_EACH_REPLICA runs whole on every device, and takes no sharded or "
                "host argument and no reduction: use GPX_REPLICATED or GPX_GATHERED");
    if (plan->job.chunk_items)
        return REFUSE("a job with GPX_EACH_REPLICA is one launch on every device, and cannot have `chunk_items`");
    return GPX_OK;
}

gpx_status gpx_plan_make(const gpx_job *job, const gpx_surroundings *surroundings, gpx_plan *plan) {
    *plan = (gpx_plan){0};
    GPX_TRY(read_job(job, surroundings->is_loop, plan));
    uint64_t items = plan->job.items;
    rows_seen seen = {0};
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        gpx_plan_arg *arg = &plan->args[i];
        GPX_TRY(gpx_blame_argument(i, read_argument(plan, i, surroundings)));
        if (arg->home == GPX_HOME_ELEMENTS && items > 0)
            GPX_TRY(gpx_blame_argument(i, scan_rows(&arg->spec, items, surroundings, &seen)));
        GPX_TRY(gpx_blame_argument(i, gpx_locate_argument(arg, items, surroundings)));
    }
    plan->longest_row_bytes = seen.offsets_differ ? UINT64_MAX : seen.longest_bytes;
    GPX_TRY(check_indices(plan));
    if (plan->runs_on_each_replica)
        GPX_TRY(check_replicas(plan));
    GPX_TRY(gpx_add_overlap(plan));
    GPX_TRY(gpx_measure(plan));
    GPX_TRY(gpx_check_overlaps(plan));
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->source == GPX_FROM_BYTES)
            GPX_TRY(keep_bytes(arg, surroundings));
    return GPX_OK;
}

void gpx_plan_destroy(gpx_plan *plan) {
    gpx_shadows_end(plan);
    for (uint32_t i = 0; plan->args && i < plan->job.arg_count; i++) {
        free(plan->args[i].bytes);
        free(plan->args[i].totals);
        free(plan->args[i].carries);
    }
    free(plan->args);
}
