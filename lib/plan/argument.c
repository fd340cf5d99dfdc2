#include "plan/argument.h"

#include "base/arithmetic.h"
#include "plan/numbers.h"

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)

// clang-format off
#define FIELDS(X) X(edge) X(from) X(to) X(size) X(stride) X(halo_before) X(halo_after) X(array) X(type) X(combine) \
    X(offsets) X(capacity) X(item_capacity) X(produced)
// clang-format on

#define NUMBER_FIELD(name) FIELD_##name,
enum { FIELDS(NUMBER_FIELD) };
#define F(name) (1U << FIELD_##name)

static const struct kind {
    const char *name;
    unsigned fields;
    uint64_t flags;
} kinds[] = {
    [GPX_ARG_SPLIT] = {"GPX_ARG_SPLIT",
                       F(from) | F(to) | F(size) | F(stride) | F(halo_before) | F(halo_after) | F(edge) | F(array),
                       GPX_NOT_SCRATCH | GPX_NEEDS_ARRAY},
    [GPX_ARG_WHOLE] = {"GPX_ARG_WHOLE", F(from) | F(size) | F(array), GPX_NEEDS_ARRAY},
    [GPX_ARG_VALUE] = {"GPX_ARG_VALUE", F(from) | F(size)},
    [GPX_ARG_COUNT] = {"GPX_ARG_COUNT", F(size)},
    [GPX_ARG_FIRST] = {"GPX_ARG_FIRST", F(size)},
    [GPX_ARG_PARTIAL] = {"GPX_ARG_PARTIAL", F(from) | F(to) | F(size) | F(type) | F(combine)},
    [GPX_ARG_RAGGED] = {"GPX_ARG_RAGGED", F(from) | F(to) | F(size) | F(type) | F(offsets), GPX_NOT_SCRATCH},
    [GPX_ARG_LENGTHS] = {"GPX_ARG_LENGTHS", F(to)},
    [GPX_ARG_VARIABLE] = {"GPX_ARG_VARIABLE", F(to) | F(size) | F(capacity) | F(item_capacity) | F(produced)},
};

static gpx_status allow_only(const gpx_arg *arg, unsigned fields, const char *what) {
#define CHECK_FIELD(name)                 \
    if (arg->name && !(fields & F(name))) \
        return REFUSE("`%s` must be zero in %s", #name, what);
    FIELDS(CHECK_FIELD)
#undef CHECK_FIELD
    return GPX_OK;
}

gpx_status gpx_check_scratch_is_meant(const gpx_arg *arg, uint64_t count) {
    bool is_scratch = !arg->from && !arg->to;
    return is_scratch && count > 0 && (arg->flags & GPX_NOT_SCRATCH) ? REFUSE("its pointer is NULL") : GPX_OK;
}

static gpx_status require_size(const gpx_arg *arg) {
    return arg->size == 0 ? REFUSE("its `size` is 0") : GPX_OK;
}

static gpx_status check_product(uint64_t count, uint64_t size) {
    if (gpx_multiply(count, size) > GPX_MAX_BYTES)
        return REFUSE("the size of %" PRIu64 " items of %" PRIu64 " bytes overflows", count, size);
    return GPX_OK;
}

static gpx_status check_edge(const gpx_arg *arg) {
    if (arg->edge > GPX_EDGE_PRESENT)
        return REFUSE("unknown edge mode %" PRIu32, arg->edge);
    if (gpx_has_halo(arg) && arg->edge == 0)
        return REFUSE("a halo needs an `edge` mode, to say what lies past the array's ends");
    return GPX_OK;
}

static gpx_status check_shard(gpx_arg *arg, const gpx_job *job, const gpx_array_layout *layout) {
    GPX_TRY(allow_only(arg, F(array) | F(halo_before) | F(halo_after) | F(edge), "an argument with an `array`"));
    if (layout->flags & GPX_ARRAY_REPLICATED)
        return REFUSE("a replicated array cannot be split: pass it as GPX_ARG_WHOLE");
    if (layout->items != job->items)
        return REFUSE("the array has %" PRIu64 " items, and the job %" PRIu64, layout->items, job->items);
    if (arg->edge == GPX_EDGE_PRESENT)
        return REFUSE("the edge mode GPX_EDGE_PRESENT is not for resident arrays");
    if (arg->halo_before > layout->halo_before || arg->halo_after > layout->halo_after)
        return REFUSE("a halo of %" PRIu64 " and %" PRIu64 " items is more than the array's room of %" PRIu64
                      " and %" PRIu64,
                      arg->halo_before, arg->halo_after, layout->halo_before, layout->halo_after);
    arg->size = layout->item_size;
    return check_edge(arg);
}

static gpx_status check_array(gpx_arg *arg, const gpx_job *job, const gpx_surroundings *surroundings) {
    gpx_array_layout layout;
    GPX_TRY(surroundings->describe_array(surroundings->user, arg->array, &layout));
    if (arg->kind == GPX_ARG_SPLIT)
        return check_shard(arg, job, &layout);
    GPX_TRY(allow_only(arg, F(array), "an argument with an `array`"));
    return layout.flags & GPX_ARRAY_REPLICATED ? GPX_OK : REFUSE("GPX_ARG_WHOLE needs a replicated array");
}

static gpx_status check_split(gpx_arg *arg, const gpx_job *job) {
    GPX_TRY(require_size(arg));
    GPX_TRY(check_edge(arg));
    GPX_TRY(gpx_check_scratch_is_meant(arg, job->items));
    uint64_t reach = gpx_add(job->items, gpx_add(arg->halo_before, arg->halo_after));
    GPX_TRY(check_product(gpx_max(reach, 1), gpx_max(arg->size, gpx_magnitude(arg->stride))));
    if (arg->stride == 0)
        arg->stride = (int64_t)arg->size;
    if (gpx_has_halo(arg) && !arg->from && job->items > 0)
        return REFUSE("only an input can have a halo, and `from` is NULL");
    if (arg->to && gpx_magnitude(arg->stride) < arg->size)
        return REFUSE("with a stride of %" PRId64 ", output items of %" PRIu64 " bytes overlap each other", arg->stride,
                      arg->size);
    return GPX_OK;
}

static gpx_status check_bytes(const gpx_arg *arg) {
    GPX_TRY(check_product(1, arg->size));
    return arg->size > 0 && !arg->from ? REFUSE("its `from` is NULL") : GPX_OK;
}

static gpx_status check_width(const gpx_arg *arg) {
    if (arg->size > sizeof(uint64_t) || (arg->size & (arg->size - 1)) != 0)
        return REFUSE("its `size` is %" PRIu64 ", and an integer has 1, 2, 4 or 8 bytes", arg->size);
    return GPX_OK;
}

static gpx_status check_partial(const gpx_arg *arg) {
    GPX_TRY(require_size(arg));
    GPX_TRY(check_product(1, arg->size));
    if (arg->combine == 0)
        return allow_only(arg, F(from) | F(size), "a partial without `combine`");
    GPX_TRY(allow_only(arg, ~F(from), "a partial with `combine`"));
    if (arg->combine > GPX_COMBINE_MAX)
        return REFUSE("unknown `combine` %" PRIu32, arg->combine);
    uint64_t width = gpx_type_size(arg->type);
    if (width == 0)
        return REFUSE("unknown `type` %" PRIu32, arg->type);
    if (arg->size % width != 0)
        return REFUSE("its `size` of %" PRIu64 " is not a multiple of its type's, %" PRIu64, arg->size, width);
    return arg->to ? GPX_OK : REFUSE("its `to` is NULL, so the combination has nowhere to go");
}

static gpx_status check_ragged(const gpx_arg *arg, const gpx_job *job) {
    GPX_TRY(require_size(arg));
    if (arg->type < GPX_TYPE_INT32 || arg->type > GPX_TYPE_UINT64)
        return REFUSE("the `type` of its offsets is %" PRIu32 ", and must be a 32- or 64-bit integer", arg->type);
    if (!arg->offsets && job->items > 0)
        return REFUSE("its `offsets` are NULL");
    return check_product(gpx_add(job->items, 1), gpx_type_size(arg->type));
}

static gpx_status check_variable(gpx_arg *arg, const gpx_job *job) {
    GPX_TRY(require_size(arg));
    if (!arg->produced)
        return REFUSE("its `produced` is NULL");
    if (!arg->to && arg->capacity > 0)
        return REFUSE("its `to` is NULL");
    arg->item_capacity = gpx_max(arg->item_capacity, 1);
    GPX_TRY(check_product(arg->capacity, arg->size));
    return check_product(gpx_multiply(gpx_max(job->items, 1), arg->item_capacity), arg->size);
}

gpx_status gpx_argument_check(gpx_arg *arg, const gpx_job *job, const gpx_surroundings *surroundings) {
    if (arg->kind == 0 || arg->kind >= GPX_LENGTH(kinds))
        return REFUSE("unknown kind %" PRIu32, arg->kind);
    GPX_TRY(allow_only(arg, kinds[arg->kind].fields, kinds[arg->kind].name));
    uint64_t stray_flags = arg->flags & ~kinds[arg->kind].flags;
    if (stray_flags)
        return REFUSE("%s takes no `flags` 0x%" PRIx64, kinds[arg->kind].name, stray_flags);
    if ((arg->flags & GPX_NEEDS_ARRAY) && !arg->array)
        return REFUSE("its `array` is NULL");
    if ((job->flags & GPX_JOB_ASYNC) && !arg->array && !gpx_is_passed_by_value(arg))
        return REFUSE("GPX_JOB_ASYNC takes only resident arrays, values, count and first");
    if (arg->array)
        return check_array(arg, job, surroundings);
    switch (arg->kind) {
    case GPX_ARG_SPLIT:
        return check_split(arg, job);
    case GPX_ARG_WHOLE:
        return check_bytes(arg);
    case GPX_ARG_VALUE:
        GPX_TRY(require_size(arg));
        return check_bytes(arg);
    case GPX_ARG_PARTIAL:
        return check_partial(arg);
    case GPX_ARG_RAGGED:
        return check_ragged(arg, job);
    case GPX_ARG_LENGTHS:
        arg->size = sizeof(uint32_t);
        return check_split(arg, job);
    case GPX_ARG_VARIABLE:
        return check_variable(arg, job);
    default:
        return check_width(arg);
    }
}
