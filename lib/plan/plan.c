#include "plan/plan.h"

#include "base/arithmetic.h"
#include "base/sized.h"
#include "plan/argument.h"
#include "plan/footprint.h"
#include "plan/layout.h"
#include "plan/numbers.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)
/* Shorter ones could not describe anything. */
#define SHORTEST_JOB offsetof(gpx_job, body)
#define SHORTEST_ARG offsetof(gpx_arg, stride)

enum { ASSUMED_WIDTH = 4 /* of a count or first, where the driver cannot tell */ };

static gpx_status check_job(const gpx_job *job) {
    uint64_t unknown_flags = job->flags & ~(uint64_t)(GPX_JOB_EVEN_SPLIT | GPX_JOB_ASYNC | GPX_JOB_FOREIGN_POINTERS);
    if (unknown_flags)
        return REFUSE("the job has unknown flags 0x%" PRIx64, unknown_flags);
    if (!job->kernel == !job->body)
        return REFUSE("a job needs either a `kernel` or a `body`, and this one has %s",
                      job->kernel ? "both" : "neither");
    if (job->arg_count > GPX_MOST_ARGUMENTS)
        return REFUSE("the job's %" PRIu32 " arguments are over the limit of %d", job->arg_count, GPX_MOST_ARGUMENTS);
    if (job->arg_count > 0 && !job->args)
        return REFUSE("the job's `args` is NULL");
    if (job->arg_count > 0 && job->arg_size < SHORTEST_ARG)
        return REFUSE("the job's `arg_size` of %" PRIu32 " is too small: set it to sizeof(gpx_arg)", job->arg_size);
    if ((job->flags & GPX_JOB_ASYNC) && job->done)
        return REFUSE("a job with GPX_JOB_ASYNC cannot have a `done`");
    if ((job->flags & GPX_JOB_EVEN_SPLIT) && job->chunk_items)
        return REFUSE("a job with GPX_JOB_EVEN_SPLIT cannot have `chunk_items`");
    if (job->align_items && job->chunk_items % job->align_items != 0)
        return REFUSE("the job's `chunk_items` of %" PRIu64 " is not a multiple of its `align_items` of %" PRIu64,
                      job->chunk_items, job->align_items);
    return GPX_OK;
}

static gpx_status read_job(const gpx_job *job, gpx_plan *plan) {
    GPX_TRY(gpx_sized_read("gpx_job", &plan->job, sizeof plan->job, job, job->struct_size));
    if (job->struct_size < SHORTEST_JOB)
        return REFUSE("the job's `struct_size` of %" PRIu64 " is too small: set it to sizeof(gpx_job)",
                      job->struct_size);
    GPX_TRY(check_job(&plan->job));
    plan->has_thread_hint = plan->job.kernel || plan->job.item_threads != 0;
    plan->job.item_threads = gpx_max(plan->job.item_threads, 1);
    plan->step = gpx_max(gpx_max(plan->job.chunk_items, plan->job.align_items), 1);
    plan->most_items = UINT64_MAX;
    plan->args = calloc(gpx_max(plan->job.arg_count, 1), sizeof *plan->args);
    return plan->args ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a job");
}

static gpx_status find_lengths(gpx_plan *plan, uint32_t position) {
    for (uint32_t i = position; i-- > 0;) {
        if (plan->args[i].spec.kind == GPX_ARG_LENGTHS) {
            plan->args[position].lengths = i;
            return GPX_OK;
        }
    }
    return REFUSE("GPX_ARG_VARIABLE needs a GPX_ARG_LENGTHS before it");
}

static gpx_status read_argument(gpx_plan *plan, uint32_t position, const gpx_surroundings *surroundings) {
    const gpx_job *job = &plan->job;
    gpx_arg *arg = &plan->args[position].spec;
    const char *given = (const char *)job->args + (size_t)position * job->arg_size;
    GPX_TRY(gpx_sized_read("gpx_arg", arg, sizeof *arg, given, job->arg_size));
    GPX_TRY(gpx_argument_check(arg, job, surroundings));
    plan->has_ragged |= arg->kind == GPX_ARG_RAGGED;
    plan->has_partial |= arg->kind == GPX_ARG_PARTIAL;
    plan->has_variable |= arg->kind == GPX_ARG_VARIABLE;
    plan->has_shards |= arg->array && arg->kind == GPX_ARG_SPLIT;
    plan->has_arrays |= arg->array != NULL;
    return arg->kind == GPX_ARG_VARIABLE ? find_lengths(plan, position) : GPX_OK;
}

/* What the scans of the ragged arguments have shown so far. */
typedef struct rows_seen {
    const gpx_arg *latest;
    uint64_t longest;       /* of its rows */
    uint64_t longest_bytes; /* of all arguments' longest rows together */
    bool offsets_differ;
} rows_seen;

static gpx_status scan_rows(const gpx_arg *arg, uint64_t items, const gpx_surroundings *surroundings, rows_seen *seen) {
    if (!seen->latest || seen->latest->offsets != arg->offsets || seen->latest->type != arg->type) {
        GPX_TRY(surroundings->locate(surroundings->user, arg->offsets, (items + 1) * gpx_type_size(arg->type),
                                     &(bool){false}));
        GPX_TRY(gpx_scan_offsets(arg, items, &seen->longest));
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

static uint64_t find_heaviest_step(const gpx_plan *plan, const rows_seen *seen) {
    uint64_t items = plan->job.items, heaviest = 0;
    if (!plan->has_ragged)
        return gpx_plan_weigh(plan, (gpx_items){0, gpx_min(plan->step, items)});
    if (plan->step == 1 && !seen->offsets_differ)
        return gpx_max(plan->item_bytes, 1) + seen->longest_bytes;
    for (uint64_t first = 0; first < items; first = gpx_add(first, plan->step))
        heaviest = gpx_max(heaviest, gpx_plan_weigh(plan, (gpx_items){first, gpx_min(plan->step, items - first)}));
    return heaviest;
}

/* Values are copied because `done` may change them, and a chunk's results must not depend on when it ran. */
static gpx_status keep_bytes(gpx_plan_arg *planned) {
    const gpx_arg *arg = &planned->spec;
    bool starts_as_identity = arg->combine == GPX_COMBINE_MIN || arg->combine == GPX_COMBINE_MAX;
    if (arg->kind != GPX_ARG_VALUE && !(arg->kind == GPX_ARG_PARTIAL && (arg->from || starts_as_identity)))
        return GPX_OK;
    planned->bytes = malloc(arg->size);
    if (!planned->bytes)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    if (starts_as_identity)
        gpx_write_identity(arg, planned->bytes);
    else
        memcpy(planned->bytes, arg->from, arg->size);
    return GPX_OK;
}

/* An integer parameter may be signed, so only that much of its range is used. */
static gpx_status fit_width(gpx_plan *plan, uint32_t position, uint64_t width) {
    uint64_t largest = gpx_largest_signed(width), items = plan->job.items;
    uint32_t kind = plan->args[position].spec.kind;
    if (kind == GPX_ARG_FIRST && items > 0 && items - 1 > largest)
        return GPX_REFUSE_ARGUMENT(position,
                                   "the indices of %" PRIu64 " items do not fit a first of %" PRIu64
                                   " bytes: make the parameter wider",
                                   items, width);
    if (kind == GPX_ARG_COUNT && gpx_min(plan->step, items) > largest)
        return GPX_REFUSE_ARGUMENT(position, "a chunk of %" PRIu64 " items does not fit a count of %" PRIu64 " bytes",
                                   gpx_min(plan->step, items), width);
    if (kind == GPX_ARG_COUNT)
        plan->most_items = gpx_min(plan->most_items, largest);
    return GPX_OK;
}

static bool is_integer(const gpx_arg *arg) {
    return arg->kind == GPX_ARG_COUNT || arg->kind == GPX_ARG_FIRST;
}

static gpx_status check_integers(gpx_plan *plan) {
    bool has_count = false;
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        has_count |= arg->kind == GPX_ARG_COUNT;
        plan->has_unsized_count |= arg->kind == GPX_ARG_COUNT && arg->size == 0;
        if (is_integer(arg))
            GPX_TRY(fit_width(plan, i, arg->size ? arg->size : sizeof(uint64_t)));
    }
    if (plan->job.kernel && !has_count)
        return REFUSE(
            "a job with a `kernel` needs a GPX_ARG_COUNT: a launch has more threads than its chunk has items");
    return GPX_OK;
}

gpx_status gpx_plan_make(const gpx_job *job, const gpx_surroundings *surroundings, gpx_plan *plan) {
    *plan = (gpx_plan){0};
    GPX_TRY(read_job(job, plan));
    uint64_t items = plan->job.items;
    rows_seen seen = {0};
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        gpx_plan_arg *arg = &plan->args[i];
        GPX_TRY(gpx_blame_argument(i, read_argument(plan, i, surroundings)));
        if (arg->spec.kind == GPX_ARG_RAGGED && items > 0)
            GPX_TRY(gpx_blame_argument(i, scan_rows(&arg->spec, items, surroundings, &seen)));
        GPX_TRY(gpx_blame_argument(i, gpx_locate_argument(arg, items, surroundings)));
    }
    GPX_TRY(check_integers(plan));
    GPX_TRY(gpx_measure(plan));
    GPX_TRY(gpx_check_overlaps(plan));
    plan->heaviest_step = find_heaviest_step(plan, &seen);
    for (uint32_t i = 0; i < plan->job.arg_count; i++)
        GPX_TRY(keep_bytes(&plan->args[i]));
    return GPX_OK;
}

void gpx_plan_destroy(gpx_plan *plan) {
    for (uint32_t i = 0; plan->args && i < plan->job.arg_count; i++)
        free(plan->args[i].bytes);
    free(plan->args);
}

static gpx_status match_parameter(gpx_plan *plan, uint32_t position, const char *kernel, uint32_t declared) {
    const gpx_arg *arg = &plan->args[position].spec;
    if (is_integer(arg) && arg->size == 0) {
        if (declared > sizeof(uint64_t) || declared == 0 || (declared & (declared - 1)) != 0)
            return GPX_REFUSE_ARGUMENT(position, "it is an integer, and the parameter of %s has %" PRIu32 " bytes",
                                       kernel, declared);
        return fit_width(plan, position, declared);
    }
    bool is_pointer = !gpx_is_passed_by_value(arg);
    uint64_t size = is_pointer ? sizeof(void *) : arg->size;
    if (size != declared)
        return GPX_REFUSE_ARGUMENT(position, "it is %s of %" PRIu64 " bytes, and the parameter of %s has %" PRIu32,
                                   is_pointer ? "a pointer" : "a value", size, kernel, declared);
    return GPX_OK;
}

gpx_status gpx_plan_match_kernel(gpx_plan *plan, const char *kernel, const uint32_t *sizes, uint32_t count) {
    if (sizes && count != plan->job.arg_count)
        return REFUSE("the job has %" PRIu32 " arguments, and its kernel %s takes %" PRIu32 " parameters",
                      plan->job.arg_count, kernel, count);
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        if (sizes)
            GPX_TRY(match_parameter(plan, i, kernel, sizes[i]));
        else if (is_integer(arg) && arg->size == 0)
            GPX_TRY(fit_width(plan, i, ASSUMED_WIDTH));
    }
    return GPX_OK;
}
