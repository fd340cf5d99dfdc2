#include "plan/footprint.h"

#include "base/arithmetic.h"
#include "plan/argument.h"
#include "plan/numbers.h"

typedef enum part { PART_FROM, PART_TO, PART_OFFSETS, PART_PRODUCED, PARTS } part;

static const char *const part_names[PARTS] = {"from", "to", "offsets", "produced"};

/* Runs of `run_bytes` that start `period` apart, from `start` until `end`. A period of 0 means one run. */
typedef struct region {
    uint64_t start, end, run_bytes, period;
} region;

static region one_run(const void *base, uint64_t skip, uint64_t size) {
    uint64_t start = gpx_add((uintptr_t)base, skip);
    return base ? (region){start, gpx_add(start, size), size} : (region){0};
}

static region rows(const gpx_arg *arg, const void *base, uint64_t before, uint64_t count) {
    if (!base || count == 0)
        return (region){0};
    uint64_t period = gpx_magnitude(arg->stride);
    uint64_t below = (arg->stride < 0 ? count - 1 - before : before) * period;
    if (below > (uintptr_t)base)
        return (region){0, UINT64_MAX};
    uint64_t start = (uintptr_t)base - below, span = (count - 1) * period + arg->size;
    bool has_gaps = count > 1 && period > arg->size;
    return (region){start, gpx_add(start, span), has_gaps ? arg->size : span, has_gaps ? period : 0};
}

static region data_region(const gpx_arg *arg, const void *base, bool is_input, uint64_t items) {
    switch (arg->kind) {
    case GPX_ARG_SPLIT:
    case GPX_ARG_LENGTHS:
        if (is_input && arg->edge == GPX_EDGE_PRESENT && items > 0)
            return rows(arg, base, arg->halo_before, arg->halo_before + items + arg->halo_after);
        return rows(arg, base, 0, items);
    case GPX_ARG_RAGGED: {
        uint64_t first = items ? gpx_offset_at(arg, 0) : 0, end = items ? gpx_offset_at(arg, items) : 0;
        return one_run(base, first * arg->size, (end - first) * arg->size);
    }
    case GPX_ARG_VARIABLE:
        return one_run(base, 0, arg->capacity * arg->size);
    default:
        return one_run(base, 0, arg->size);
    }
}

static region region_of(const gpx_arg *arg, part which, uint64_t items) {
    switch (which) {
    case PART_FROM:
        return data_region(arg, arg->from, true, items);
    case PART_TO:
        return data_region(arg, arg->to, false, items);
    case PART_OFFSETS:
        return one_run(arg->offsets, 0, items ? (items + 1) * gpx_type_size(arg->type) : 0);
    default:
        return one_run(arg->produced, 0, sizeof *arg->produced);
    }
}

static gpx_status locate(const gpx_arg *arg, part which, uint64_t items, const gpx_surroundings *surroundings,
                         bool *is_pinned) {
    region own = region_of(arg, which, items);
    if (own.end == UINT64_MAX)
        return GPX_FAIL(GPX_ERROR_INVALID, "its `%s` overflows the address space", part_names[which]);
    if (own.start == own.end)
        return GPX_OK;
    return surroundings->locate(surroundings->user, (void *)(uintptr_t)own.start, own.end - own.start, is_pinned);
}

gpx_status gpx_locate_argument(gpx_plan_arg *arg, uint64_t items, const gpx_surroundings *surroundings) {
    GPX_TRY(locate(&arg->spec, PART_FROM, items, surroundings, &arg->from_is_pinned));
    GPX_TRY(locate(&arg->spec, PART_TO, items, surroundings, &arg->to_is_pinned));
    return locate(&arg->spec, PART_PRODUCED, items, surroundings, &(bool){false});
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Exact for equal periods, as the fields of an array of structs have. Otherwise it errs towards yes. */
static bool may_overlap(region a, region b) {
    if (a.start == a.end || b.start == b.end || a.end <= b.start || b.end <= a.start)
        return false;
    uint64_t period = greatest_common_divisor(a.period, b.period);
    if (period == 0)
        return true;
    uint64_t distance = (b.start % period + period - a.start % period) % period;
    return distance < a.run_bytes || distance + b.run_bytes > period;
}

/* Each chunk then reads only what it alone will write, and reads it first. */
static bool is_in_place(const gpx_arg *output, const gpx_arg *input) {
    return (output->kind == GPX_ARG_SPLIT || output->kind == GPX_ARG_RAGGED) && input->kind == output->kind &&
           input->from == output->to && input->size == output->size && input->stride == output->stride &&
           input->offsets == output->offsets && input->type == output->type && !gpx_has_halo(input);
}

static gpx_status check_output(const gpx_plan *plan, uint32_t position, part written) {
    const gpx_arg *output = &plan->args[position].spec;
    region own = region_of(output, written, plan->job.items);
    for (uint32_t i = 0; own.start != own.end && i < plan->job.arg_count; i++) {
        const gpx_arg *other = &plan->args[i].spec;
        for (part which = PART_FROM; which < PARTS; which++) {
            bool is_allowed = (i == position && which == written) ||
                              (written == PART_TO && which == PART_FROM && is_in_place(output, other));
            if (!is_allowed && may_overlap(own, region_of(other, which, plan->job.items)))
                return GPX_REFUSE_ARGUMENT(position,
                                           "its `%s` overlaps the `%s` of argument %" PRIu32
                                           "; an output may share memory only with an identical input without a halo",
                                           part_names[written], part_names[which], i);
        }
    }
    return GPX_OK;
}

/* An array has one halo, and what a job writes would make it stale half way. */
static gpx_status check_shared_array(const gpx_plan *plan, uint32_t position) {
    const gpx_arg *arg = &plan->args[position].spec;
    for (uint32_t i = 0; arg->array && i < position; i++) {
        const gpx_arg *other = &plan->args[i].spec;
        if (other->array != arg->array)
            continue;
        if (gpx_has_halo(arg) != gpx_has_halo(other))
            return GPX_REFUSE_ARGUMENT(position,
                                       "it overlaps argument %" PRIu32
                                       ": one reads the array with a halo, and the other "
                                       "may write it",
                                       i);
        if (gpx_has_halo(arg) && arg->edge != other->edge)
            return GPX_REFUSE_ARGUMENT(position, "argument %" PRIu32 " reads the same array with another edge mode", i);
    }
    return GPX_OK;
}

gpx_status gpx_check_overlaps(const gpx_plan *plan) {
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        GPX_TRY(check_output(plan, i, PART_TO));
        GPX_TRY(check_output(plan, i, PART_PRODUCED));
        GPX_TRY(check_shared_array(plan, i));
    }
    return GPX_OK;
}
