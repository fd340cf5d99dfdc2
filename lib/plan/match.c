#include "plan/match.h"

#include "base/arithmetic.h"
#include "plan/layout.h"
#include "plan/numbers.h"
#include "plan/overlap.h"

#include <string.h>

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)

#define ADD_AXIS \
    "put it in the job's `item_shape`, with GPX_JOB_ITEMS_ALONG_X or GPX_JOB_ITEMS_ALONG_Y for the count's axis"

enum { ASSUMED_WIDTH = 4 /* of an index, where nothing tells */, WIDEST_ELEMENT = 16 };

/* An integer parameter may be signed, so only that much of its range is used. */
gpx_status gpx_fit_width(gpx_plan *plan, const gpx_plan_arg *index, uint64_t width) {
    const gpx_job *job = &plan->job;
    uint64_t largest = gpx_largest_signed(width);
    uint64_t shortest = gpx_min(gpx_max(job->chunk_items, job->align_items), job->items);
    if (index->source == GPX_FROM_FIRST && job->items > 0 && job->items - 1 > largest)
        return GPX_REFUSE_ARGUMENT(gpx_position_of(plan, index),
                                   "the indices of %" PRIu64 " items do not fit a first of %" PRIu64
                                   " bytes: make the parameter wider",
                                   job->items, width);
    if (index->source == GPX_FROM_COUNT && shortest > largest)
        return GPX_REFUSE_ARGUMENT(gpx_position_of(plan, index),
                                   "a chunk of %" PRIu64 " items does not fit a count of %" PRIu64 " bytes", shortest,
                                   width);
    if (index->source == GPX_FROM_PASS)
        plan->last_pass = gpx_min(plan->last_pass, largest);
    if (index->source == GPX_FROM_COUNT)
        plan->most_items = gpx_min(plan->most_items, largest);
    return GPX_OK;
}

static gpx_status match_size(const gpx_plan_arg *arg, const char *kernel, uint32_t declared) {
    if (gpx_is_index(arg) && arg->spec.size == 0) {
        if (declared > sizeof(uint64_t) || declared == 0 || (declared & (declared - 1)) != 0)
            return REFUSE("it is an integer, and the parameter of %s has %" PRIu32 " bytes", kernel, declared);
        return GPX_OK;
    }
    bool is_pointer = arg->home != GPX_HOME_PARAMETER;
    uint64_t size = is_pointer ? sizeof(void *) : arg->spec.size;
    if (size != declared)
        return REFUSE("it is %s of %" PRIu64 " bytes, and the parameter of %s has %" PRIu32,
                      is_pointer ? "a pointer" : "a value", size, kernel, declared);
    return GPX_OK;
}

static gpx_status match_kind(const gpx_plan_arg *arg, const char *kernel, gpx_parameter_kind kind) {
    static const char *const kind_names[] = {[GPX_PARAMETER_INTEGER] = "an integer",
                                             [GPX_PARAMETER_FLOAT] = "a floating-point number",
                                             [GPX_PARAMETER_POINTER] = "a pointer"};
    uint32_t type = (uint32_t)arg->spec.element_type;
    const char *clash = NULL;
    if (arg->home != GPX_HOME_PARAMETER)
        clash = kind == GPX_PARAMETER_FLOAT ? "an array" : NULL;
    else if (gpx_is_index(arg))
        clash = kind == GPX_PARAMETER_FLOAT || kind == GPX_PARAMETER_POINTER ? "a count or an index" : NULL;
    else if (gpx_type_is_float(type))
        clash = kind == GPX_PARAMETER_INTEGER || kind == GPX_PARAMETER_POINTER ? kind_names[GPX_PARAMETER_FLOAT] : NULL;
    else if (type != 0)
        clash = kind == GPX_PARAMETER_FLOAT ? kind_names[GPX_PARAMETER_INTEGER] : NULL;
    return clash ? REFUSE("it is %s, and the kernel %s takes %s there: give each argument the type and the place of "
                          "its parameter",
                          clash, kernel, kind_names[kind])
                 : GPX_OK;
}

/* Integers may hold the bits of floating-point numbers, and the PTX that reinterprets them is that of a float array.
 * So they clash only if the host is to add them up, or if they are signed and of another width. */
static gpx_status match_elements(const gpx_plan_arg *planned, const char *kernel, uint8_t element) {
    const gpx_arg *arg = &planned->spec;
    uint32_t type = arg->combine ? arg->type : (uint32_t)arg->element_type;
    uint32_t used = element == GPX_AS_FLOAT ? GPX_TYPE_FLOAT : element == GPX_AS_DOUBLE ? GPX_TYPE_DOUBLE : type;
    bool holds_numbers = gpx_type_is_float(type) || arg->combine == GPX_COMBINE_SUM ||
                         (gpx_type_is_signed_integer(type) && gpx_type_size(type) != gpx_type_size(used));
    if (!holds_numbers || used == type)
        return GPX_OK;
    return REFUSE("its numbers are %s, and the kernel %s computes with them as %s: give both the same type",
                  gpx_type_name(type), kernel, gpx_type_name(used));
}

/* Narrower numbers may be packed into the kernel's, and unsigned ones may be plain bits. */
static gpx_status match_integers(const gpx_arg *arg, const char *kernel, const gpx_parameter *parameter) {
    uint32_t type = arg->combine ? arg->type : (uint32_t)arg->element_type, used = parameter->element_size;
    bool holds_numbers = arg->combine == GPX_COMBINE_SUM || gpx_type_is_signed_integer(type);
    if (!holds_numbers || parameter->element != GPX_AS_INTEGER)
        return GPX_OK;
    if (gpx_type_is_float(type) && parameter->does == GPX_ACCESS_ATOMIC_ADD)
        return REFUSE("its numbers are %s, and the kernel %s adds integers to them: give both the same type",
                      gpx_type_name(type), kernel);
    if (used == 0 || gpx_type_size(type) <= used)
        return GPX_OK;
    return REFUSE("its numbers are %s, and the kernel %s computes with them as integers of %" PRIu32
                  " bytes: give both the same type",
                  gpx_type_name(type), kernel, used);
}

static gpx_status match_accesses(const gpx_plan_arg *arg, const char *kernel, const gpx_parameter *parameter) {
    if (arg->read_only_as && !gpx_is_sharded(arg) && (parameter->does & GPX_ACCESS_ATOMIC_ADD))
        return REFUSE("it is %s, and the kernel %s adds to it: use GPX_SUM or GPX_SUM_INTO", arg->read_only_as, kernel);
    if (arg->read_only_as && (parameter->does & GPX_ACCESS_WRITE))
        return REFUSE("it is %s, which is read-only, and the kernel %s writes to it: use GPX_OUT, GPX_INOUT or "
                      "GPX_RESIDENT for its own items, GPX_EACH_REPLICA, or a reduction such as GPX_MAX",
                      arg->read_only_as, kernel);
    bool starts_empty = arg->source == GPX_FROM_ZEROS || arg->spec.combine;
    if (!starts_empty || !(parameter->does & GPX_ACCESS_LOAD) ||
        (parameter->never & GPX_ACCESS_WRITE) != GPX_ACCESS_WRITE)
        return GPX_OK;
    if (arg->sink == GPX_TO_NOWHERE)
        return REFUSE("its `from` is NULL, which makes it scratch, and the kernel %s reads it and never writes it: "
                      "give it its input",
                      kernel);
    return REFUSE("it is an output, and the kernel %s reads it and never writes it: use GPX_IN, or check the "
                  "arguments' order",
                  kernel);
}

static gpx_status match_parameter(const gpx_plan_arg *arg, const char *kernel, const gpx_parameter *parameter) {
    GPX_TRY(match_size(arg, kernel, parameter->size));
    GPX_TRY(match_kind(arg, kernel, parameter->kind));
    if (arg->home == GPX_HOME_PARAMETER)
        return GPX_OK;
    GPX_TRY(match_accesses(arg, kernel, parameter));
    GPX_TRY(match_elements(arg, kernel, parameter->element));
    return match_integers(&arg->spec, kernel, parameter);
}

/* What a kernel does with the job's count. */
typedef struct count_use {
    bool is_ignored, is_checked;
    bool is_only_a_size; /* it never bounds an index */
} count_use;

static count_use find_count_use(const gpx_plan *plan, const gpx_signature *signature) {
    count_use use = {.is_ignored = signature->is_known, .is_only_a_size = signature->is_known};
    for (uint32_t i = 0; signature->is_known && i < plan->job.arg_count; i++) {
        if (plan->args[i].source == GPX_FROM_COUNT) {
            const gpx_parameter *count = &signature->parameters[i];
            use.is_ignored &= count->is_unused;
            use.is_checked |= count->kind == GPX_PARAMETER_INTEGER && count->bounds_axes != 0;
            use.is_only_a_size &= count->kind == GPX_PARAMETER_INTEGER && count->bounds_axes == 0;
        }
    }
    return use;
}

static bool has_planes(const gpx_plan *plan) {
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->spec.planes > 1)
            return true;
    return false;
}

/* A launch is rounded up to whole blocks. If the kernel may not check its index, the spare threads get room. */
static gpx_status allow_for_spare_threads(gpx_plan *plan, count_use use) {
    uint64_t spare = gpx_grid_overhang(&plan->grid);
    if (use.is_checked || spare == 0)
        return GPX_OK;
    if (!plan->has_count) { /* then the cut leaves no thread to spare */
        plan->block_items = gpx_grid_unit(&plan->grid);
        return GPX_OK;
    }
    uint64_t affordable = GPX_MOST_PRECAUTIONARY_BYTES / gpx_max(plan->item_bytes, 1);
    /* Between planes there is no room, and a single launch of whole blocks would have needed none. */
    bool needs_whole_blocks =
        use.is_only_a_size && has_planes(plan) && plan->job.items % gpx_grid_unit(&plan->grid) == 0;
    if (use.is_ignored || needs_whole_blocks)
        plan->block_items = gpx_grid_unit(&plan->grid);
    else if (spare > affordable)
        spare = affordable;
    else /* spare threads might add to a reduction, and with whole blocks there are only those of one launch */
        plan->grid.binds_cuts |= plan->has_partial && !plan->has_ragged && spare < plan->most_items;
    plan->spare_items = gpx_max(plan->spare_items, spare);
    return gpx_measure(plan);
}

static char outermost_of(unsigned axes) {
    return (char)('x' + (axes & GPX_AXIS_Z ? 2 : (axes & GPX_AXIS_Y) != 0));
}

/* An index that the kernel holds against its count must run along the items, or most of them are never reached. */
static gpx_status match_count_axis(const gpx_plan *plan, const char *kernel, const gpx_parameter *count) {
    if (count->bounds_axes == 0 || (count->bounds_axes & 1U << plan->grid.axis) || plan->job.items <= 1 ||
        plan->job.chunk_items == 1)
        return GPX_OK;
    static const char *const mends[] = {
        "pass the count for the outermost size, or give the job no `item_shape`, or set GPX_JOB_ITEMS_ALONG_X",
        "an item is a row, so give the job an `item_shape` of {width}; with GPX_JOB_ITEMS_ALONG_Y, of {width, planes}",
        "an item is a plane, so give the job an `item_shape` of {width, height}",
    };
    char axis = outermost_of(count->bounds_axes);
    return REFUSE(
        "it counts the job's items, which run along %c, and the kernel %s compares it with an index along %c: %s",
        (char)('x' + plan->grid.axis), kernel, axis, mends[axis - 'x']);
}

/* A value that bounds an index along y or z is a size there, which one layer of blocks would not cover. */
static gpx_status match_size_axis(const gpx_plan *plan, const char *kernel, const gpx_parameter *parameter,
                                  const char *bytes) {
    const gpx_grid *grid = &plan->grid;
    uint32_t axis = parameter->bounds_axes == GPX_AXIS_Y ? 1 : parameter->bounds_axes == GPX_AXIS_Z ? 2 : 0;
    if (axis <= grid->axis || grid->extent[axis] > 1 || parameter->kind != GPX_PARAMETER_INTEGER ||
        parameter->size > sizeof(uint64_t))
        return GPX_OK;
    uint64_t size = 0;
    memcpy(&size, bytes, parameter->size);
    if (size <= grid->tile[axis] || size > gpx_largest_signed(parameter->size))
        return GPX_OK;
    return REFUSE("it is %" PRIu64
                  ", the kernel %s compares it with an index along %c, and the job's grid does not run "
                  "that way: " ADD_AXIS,
                  size, kernel, (char)('x' + axis));
}

/* With one layer of blocks, such a kernel would reach only a part of each item. A job that states its block knows. */
static gpx_status match_unreached_axes(const gpx_plan *plan, const gpx_plan_arg *arg, const char *kernel) {
    if (!plan->grid.unreached_axes || plan->job.block_threads || !gpx_is_split(arg) ||
        (arg->spec.planes <= 1 && arg->spec.size / WIDEST_ELEMENT <= plan->job.item_threads))
        return GPX_OK;
    return REFUSE("its items have more elements than threads, the kernel %s reads blockIdx.%c, and the job's grid does "
                  "not run that way: state the `block` if that is meant, or else take the size along it and " ADD_AXIS,
                  kernel, outermost_of(plan->grid.unreached_axes));
}

static gpx_status match_axes(const gpx_plan *plan, const gpx_plan_arg *arg, const char *kernel,
                             const gpx_parameter *parameter) {
    if (arg->source == GPX_FROM_COUNT)
        return match_count_axis(plan, kernel, parameter);
    return arg->home == GPX_HOME_PARAMETER && arg->bytes ? match_size_axis(plan, kernel, parameter, arg->bytes)
                                                         : match_unreached_axes(plan, arg, kernel);
}

/* What is only written needs room for an overlap, and none of its neighbours' items. */
static void choose_overlap_source(gpx_plan_arg *arg, const gpx_parameter *parameter, bool is_first_device) {
    bool is_only_written = (parameter->never | GPX_ACCESS_STORE) == (GPX_ACCESS_LOAD | GPX_ACCESS_WRITE);
    bool is_so_on_others = is_first_device || arg->source == GPX_FROM_NOWHERE;
    arg->source = is_only_written && is_so_on_others ? GPX_FROM_NOWHERE : GPX_FROM_PEERS;
}

static gpx_status fit_grid(gpx_plan *plan, const gpx_kernel_facts *kernel, count_use use) {
    gpx_grid *grid = &plan->grid;
    GPX_TRY(gpx_grid_fit(grid, &plan->job, kernel->signature, kernel->block_threads, !use.is_ignored));
    bool is_length_known = plan->has_count || plan->job.chunk_items || plan->runs_on_each_replica;
    if (grid->tile[grid->axis] == GPX_WHOLE_AXIS && !is_length_known && plan->job.items > 1)
        return REFUSE("the kernel %s walks through its chunk's items itself, so it needs a GPX_ARG_COUNT",
                      kernel->name);
    return gpx_round_overlap(plan) ? gpx_measure(plan) : GPX_OK;
}

gpx_status gpx_match_kernel(gpx_plan *plan, const gpx_kernel_facts *kernel, bool is_first_device) {
    const gpx_signature *signature = kernel->signature;
    if (signature->is_known && signature->count != plan->job.arg_count)
        return REFUSE("the job has %" PRIu32 " arguments, and its kernel %s takes %" PRIu32 " parameters",
                      plan->job.arg_count, kernel->name, signature->count);
    count_use use = find_count_use(plan, signature);
    if (is_first_device)
        GPX_TRY(fit_grid(plan, kernel, use));
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        gpx_plan_arg *arg = &plan->args[i];
        gpx_parameter parameter = signature->is_known ? signature->parameters[i] : (gpx_parameter){ASSUMED_WIDTH};
        if (signature->is_known)
            GPX_TRY(gpx_blame_argument(i, match_parameter(arg, kernel->name, &parameter)));
        GPX_TRY(gpx_blame_argument(i, match_axes(plan, arg, kernel->name, &parameter)));
        if (plan->job.overlap_items && arg->home == GPX_HOME_SHARD)
            choose_overlap_source(arg, &parameter, is_first_device);
        if (gpx_is_index(arg) && arg->spec.size == 0)
            GPX_TRY(gpx_fit_width(plan, arg, parameter.size));
        arg->is_updated |= (parameter.does & GPX_ACCESS_WRITE) && parameter.does != GPX_ACCESS_STORE;
        arg->is_never_written =
            (is_first_device || arg->is_never_written) && (parameter.never & GPX_ACCESS_WRITE) == GPX_ACCESS_WRITE;
    }
    return allow_for_spare_threads(plan, use);
}
