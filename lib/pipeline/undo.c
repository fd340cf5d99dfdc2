#include "pipeline/undo.h"

#include "base/arithmetic.h"
#include "base/rows.h"
#include "device/memory.h"
#include "plan/footprint.h"
#include "plan/layout.h"
#include "resident/array.h"

#include <stdlib.h>

typedef struct gpx_original {
    struct gpx_original *next;
    gpx_stream *stream; /* NULL for a host array */
    gpx_rows place;
    uint64_t size;
    void *copy;
    bool copy_is_on_device;
} original;

static bool may_overflow(const gpx_plan *plan) {
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->sink == GPX_TO_PACKED && arg->spec.capacity < plan->job.items * arg->spec.item_capacity)
            return true;
    return false;
}

static bool is_updated_in_place(const gpx_plan *plan, const gpx_plan_arg *output) {
    GPX_EACH_ARGUMENT (input, plan)
        if (gpx_is_in_place(output, input) && !(input == output && output->is_never_written))
            return true;
    return false;
}

static gpx_status copy(const original *saved, bool restores) {
    if (!saved->stream) {
        gpx_copy_rows(
            &(gpx_row_copy){.rows = saved->place, .size = saved->size, .packed = saved->copy, .unpack = restores});
        return GPX_OK;
    }
    void *shard = saved->place.first;
    GPX_TRY(gpx_copy(saved->stream, restores ? shard : saved->copy, restores ? saved->copy : shard, saved->size));
    return gpx_stream_sync(saved->stream);
}

static gpx_status save(gpx_undo *undo, gpx_stream *stream, gpx_rows place, uint64_t size, bool prefers_device) {
    if (size == 0)
        return GPX_OK;
    original *saved = malloc(sizeof *saved);
    if (!saved)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    *saved = (original){undo->originals, stream, place, size};
    undo->originals = saved;
    gpx_status status = prefers_device ? gpx_alloc_own(stream, size, &saved->copy) : GPX_ERROR_NO_MEMORY;
    saved->copy_is_on_device = status == GPX_OK;
    if (status == GPX_ERROR_NO_MEMORY)
        status =
            (saved->copy = malloc(size)) ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a copy of what a job updates in place");
    return status == GPX_OK ? copy(saved, false) : status;
}

static gpx_status save_host_array(gpx_undo *undo, const gpx_plan_arg *arg, uint64_t items) {
    const gpx_arg *spec = &arg->spec;
    if (arg->home != GPX_HOME_ITEMS) {
        gpx_extent all = gpx_chunk_extent(arg, (gpx_range){0, items}, gpx_address(spec->to));
        return save(undo, NULL, gpx_one_row(gpx_pointer(all.start), all.size), all.size, false);
    }
    for (int64_t plane = 0; plane < (int64_t)gpx_plane_count(spec); plane++)
        GPX_TRY(save(undo, NULL, (gpx_rows){(char *)spec->to + plane * spec->plane_stride, spec->size, spec->stride},
                     items * spec->size, false));
    return GPX_OK;
}

static gpx_status save_shards(gpx_undo *undo, gpx_group *group, const gpx_array *array) {
    for (uint32_t i = 0; i < group->size; i++) {
        gpx_extent own = gpx_items_extent(array, i, array->holdings[i].items);
        GPX_TRY(save(undo, gpx_group_stream(group, i), gpx_one_row(gpx_pointer(own.start), own.size), own.size,
                     group->device_memory_limit == 0));
    }
    return GPX_OK;
}

gpx_status gpx_undo_save(gpx_undo *undo, gpx_group *group, const gpx_plan *plan) {
    if (!plan->has_variable || !may_overflow(plan))
        return GPX_OK;
    GPX_EACH_ARGUMENT (arg, plan) {
        if (gpx_updates_array(arg))
            GPX_TRY(save_shards(undo, group, arg->spec.array));
        else if (is_updated_in_place(plan, arg))
            GPX_TRY(save_host_array(undo, arg, plan->job.items));
    }
    return GPX_OK;
}

gpx_status gpx_undo_restore(const gpx_undo *undo) {
    for (const original *saved = undo->originals; saved; saved = saved->next)
        GPX_TRY(copy(saved, true));
    return GPX_OK;
}

void gpx_undo_discard(gpx_undo *undo) {
    for (original *saved; (saved = undo->originals);) {
        undo->originals = saved->next;
        if (saved->copy_is_on_device)
            gpx_free_own(saved->stream, &saved->copy);
        else
            free(saved->copy);
        free(saved);
    }
}
