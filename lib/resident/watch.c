#include "resident/watch.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "group/bind.h"
#include "plan/layout.h"

#include <string.h>

/* Bytes that the launch must leave as they are. */
typedef struct guarded {
    uint32_t position;
    gpx_extent extent;
    char *contents; /* before the launch, and then as many after it */
} guarded;

typedef struct watch {
    const gpx_plan *plan;
    const gpx_step *step;
    gpx_chunk chunk;
    void **data, **copies; /* one for each argument */
    GPX_VECTOR(guarded) all;
} watch;

static bool is_updated_by_any_argument(const gpx_plan *plan, const gpx_array *array) {
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->spec.array == array && gpx_updates_array(arg))
            return true;
    return false;
}

static bool guards_all(const gpx_plan *plan, const gpx_plan_arg *arg) {
    return arg->read_only_as && !arg->is_never_written && !is_updated_by_any_argument(plan, arg->spec.array);
}

/* An input is the kernel's to use as scratch, and an overlap is there to be written. */
static bool guards_halos(const gpx_plan_arg *arg) {
    return gpx_has_halo(&arg->spec) && !arg->has_overlap && !arg->is_never_written && arg->sink != GPX_TO_NOWHERE;
}

static bool needs_tight_copy(const gpx_plan *plan, const gpx_plan_arg *arg) {
    const gpx_arg *spec = &arg->spec;
    return arg->home == GPX_HOME_SHARD && spec->planes <= 1 && !arg->has_overlap &&
           (spec->halo_before < spec->array->layout.halo_before || spec->halo_after < spec->array->layout.halo_after) &&
           !is_updated_by_any_argument(plan, spec->array);
}

/* A body is left alone: its work may wait for that of a body that has yet to be called. */
bool gpx_needs_watching(const gpx_group *group, const gpx_plan *plan) {
    if (!group->isolates_arguments || !plan->job.kernel)
        return false;
    GPX_EACH_ARGUMENT (arg, plan)
        if (guards_all(plan, arg) || guards_halos(arg) || needs_tight_copy(plan, arg))
            return true;
    return false;
}

static gpx_status make_tight_copy(watch *at, uint32_t position) {
    const gpx_arg *spec = &at->plan->args[position].spec;
    uint64_t before = spec->halo_before * spec->size, size = gpx_plane_pitch(spec, at->chunk.count);
    uint64_t lead = gpx_round_up(before, GPX_DEVICE_ALIGNMENT) - before;
    gpx_status status = gpx_alloc_own(at->chunk.stream, lead + size, &at->copies[position]);
    if (status != GPX_OK)
        return status == GPX_ERROR_NO_MEMORY ? GPX_OK : status; /* a job that fits is not refused for a check's sake */
    CUdeviceptr from = gpx_address(at->data[position]) - before, to = gpx_address(at->copies[position]) + lead;
    at->data[position] = gpx_pointer(to + before);
    at->chunk.params[position] = &at->data[position];
    return gpx_copy(at->chunk.stream, gpx_pointer(to), gpx_pointer(from), size);
}

static gpx_status download(const watch *at, char *to, gpx_extent from) {
    GPX_TRY(GPX_QUEUE(at->chunk.stream, cuMemcpyDtoHAsync, to, from.start, from.size));
    return gpx_stream_finish(at->chunk.stream);
}

/* `start` counts from the argument's pointer, and wraps around for what lies before it. */
static gpx_status guard(watch *at, uint32_t position, uint64_t start, uint64_t size) {
    if (size == 0)
        return GPX_OK;
    guarded *added = GPX_APPEND(&at->all);
    if (added)
        *added = (guarded){position, {gpx_address(at->data[position]) + start, size}, malloc(2 * size)};
    return added && added->contents ? download(at, added->contents, added->extent) : GPX_OUT_OF_HOST_MEMORY("a job");
}

/* In each plane. What lies past the job's ends is no item on one device either. */
static gpx_status guard_items(watch *at, uint32_t position, gpx_window items) {
    const gpx_arg *spec = &at->plan->args[position].spec;
    const gpx_array *array = spec->array;
    uint64_t gap = array ? array->layout.halo_before + array->layout.halo_after : spec->halo_before + spec->halo_after;
    items = gpx_window_overlap(items, (gpx_window){0, (int64_t)at->plan->job.items});
    for (uint64_t plane = 0; plane < gpx_plane_count(spec); plane++)
        GPX_TRY(guard(at, position,
                      (plane * (at->chunk.count + gap) + (uint64_t)items.first - at->chunk.first) * spec->size,
                      (uint64_t)(items.end - items.first) * spec->size));
    return GPX_OK;
}

/* For a pointer to the array's item 0. */
static gpx_status guard_part(watch *at, uint32_t position, gpx_window items) {
    const gpx_array *array = at->plan->args[position].spec.array;
    uint64_t start = gpx_byte_of(array, items.first);
    return guard(at, position, start, gpx_byte_of(array, items.end) - start);
}

static gpx_status guard_argument(watch *at, uint32_t position) {
    const gpx_plan_arg *arg = &at->plan->args[position];
    const gpx_arg *spec = &arg->spec;
    gpx_range chunk = {at->chunk.first, at->chunk.count};
    gpx_window reached = gpx_window_of(chunk, spec->halo_before, spec->halo_after);
    if (guards_halos(arg)) {
        /* The chunks of one shard see each other's items in place. */
        gpx_range own = spec->array ? at->step->parts[at->chunk.position].range : chunk;
        GPX_TRY(guard_items(at, position, (gpx_window){reached.first, (int64_t)own.first}));
        return guard_items(at, position, (gpx_window){(int64_t)gpx_range_end(own), reached.end});
    }
    if (!guards_all(at->plan, arg))
        return GPX_OK;
    switch (arg->home) {
    case GPX_HOME_SHARD:
        return guard_items(at, position, reached);
    case GPX_HOME_ROWS:
        return guard_part(at, position, reached);
    case GPX_HOME_OFFSETS:
        return guard(at, position, 0, (chunk.count + 1) * spec->size);
    case GPX_HOME_ARRAY:
        return guard_part(at, position,
                          arg->source == GPX_FROM_PEERS
                              ? gpx_step_arg_of(at->step, arg)->operands[at->chunk.position].needed
                              : (gpx_window){0, (int64_t)spec->array->layout.items});
    default:
        return guard(at, position, 0, spec->size);
    }
}

static gpx_status check_unchanged(const watch *at, const guarded *bytes) {
    char *after = bytes->contents + bytes->extent.size;
    GPX_TRY(download(at, after, bytes->extent));
    if (memcmp(bytes->contents, after, bytes->extent.size) == 0)
        return GPX_OK;
    const char *kernel = gpx_job_name(&at->plan->job), *read_only_as = at->plan->args[bytes->position].read_only_as;
    if (read_only_as)
        return GPX_REFUSE_ARGUMENT(
            bytes->position,
            "it is %s, which is read-only, and the kernel %s wrote to it: use GPX_OUT, GPX_INOUT "
            "or GPX_RESIDENT for its own items, GPX_EACH_REPLICA, or a reduction such as GPX_SUM",
            read_only_as, kernel);
    return GPX_REFUSE_ARGUMENT(bytes->position,
                               "the kernel %s wrote to the halo of %" PRIu64 " items from %" PRIu64
                               ", and that write is lost: let each item read from its neighbours and write only "
                               "itself, or use GPX_SUM_INTO",
                               kernel, at->chunk.count, at->chunk.first);
}

static gpx_status launch(watch *at) {
    for (uint32_t i = 0; i < at->plan->job.arg_count; i++) {
        if (needs_tight_copy(at->plan, &at->plan->args[i]))
            GPX_TRY(make_tight_copy(at, i));
        GPX_TRY(guard_argument(at, i));
    }
    GPX_TRY(gpx_launch_for_chunk(at->plan, &at->chunk));
    GPX_EACH (bytes, &at->all)
        GPX_TRY(check_unchanged(at, bytes));
    return GPX_OK;
}

gpx_status gpx_launch_watched(const gpx_group *group, const gpx_plan *plan, const gpx_step *step,
                              const gpx_chunk *chunk) {
    if (!gpx_needs_watching(group, plan))
        return gpx_launch_for_chunk(plan, chunk);
    size_t count = plan->job.arg_count;
    void **data = calloc(3 * count, sizeof *data);
    if (!data)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    watch at = {plan, step, *chunk, data, data + count};
    at.chunk.data = memcpy(data, chunk->data, count * sizeof *data);
    at.chunk.params = memcpy(data + 2 * count, chunk->params, count * sizeof *data);
    gpx_status status = launch(&at);
    for (size_t i = 0; i < count; i++)
        gpx_free_own(chunk->stream, &at.copies[i]);
    GPX_EACH (bytes, &at.all)
        free(bytes->contents);
    free(at.all.items);
    free(data);
    return status;
}
