#include "resident/array.h"

#include "base/arithmetic.h"
#include "base/fork.h"
#include "base/sized.h"
#include "device/memory.h"
#include "device/place.h"
#include "plan/layout.h"
#include "resident/shardings.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, "gpx_array_create: " __VA_ARGS__)

static gpx_status check_offsets(gpx_group *group, const gpx_array_layout *layout, uint64_t *elements) {
    GPX_TRY(gpx_check_offset_type(layout->offset_type));
    uint64_t size = gpx_multiply(gpx_add(layout->items, 1), gpx_type_size(layout->offset_type)), longest;
    if (size > GPX_MAX_BYTES)
        return GPX_FAIL(GPX_ERROR_INVALID, "the size of its offsets overflows");
    gpx_place place;
    GPX_TRY(gpx_locate(layout->offsets, size, "the offsets", &place));
    if (place.kind == GPX_MEMORY_DEVICE)
        return GPX_FAIL(GPX_ERROR_INVALID, "its offsets are in device memory, not the host's");
    GPX_TRY(gpx_await_access(&group->hazards, (gpx_access){gpx_one_run(layout->offsets, 0, size), .reads = true}));
    GPX_TRY(gpx_scan_offsets(layout->offsets, layout->offset_type, layout->items, &longest));
    *elements = gpx_read_offset(layout->offsets, layout->offset_type, layout->items);
    return GPX_OK;
}

static gpx_status check_layout(gpx_group *group, const gpx_array_layout *layout) {
    if (layout->flags & ~(uint64_t)GPX_ARRAY_REPLICATED)
        return REFUSE("unknown flags 0x%" PRIx64, layout->flags);
    if (layout->reserved != 0)
        return REFUSE("`reserved` is not 0");
    if (layout->item_size == 0)
        return REFUSE("`item_size` is 0");
    if ((layout->flags || layout->offsets) && (layout->halo_before || layout->halo_after))
        return REFUSE("a %s array has no halo", layout->offsets ? "ragged" : "replicated");
    if ((layout->flags || layout->offsets) && layout->planes)
        return REFUSE("a %s array has no `planes`", layout->offsets ? "ragged" : "replicated");
    if (layout->offset_type && !layout->offsets)
        return REFUSE("it has an `offset_type`, and its `offsets` are NULL");
    uint64_t count = layout->items;
    gpx_status status = layout->offsets ? check_offsets(group, layout, &count) : GPX_OK;
    if (status != GPX_OK) {
        gpx_error_reword("gpx_array_create: %s", gpx_last_error());
        return status;
    }
    uint64_t item_bytes = gpx_multiply(layout->item_size, gpx_max(layout->planes, 1));
    if (gpx_multiply(gpx_add(count, gpx_add(layout->halo_before, layout->halo_after)), item_bytes) > GPX_MAX_BYTES)
        return REFUSE("the size of %" PRIu64 " items of %" PRIu64 " bytes and their halos overflows", count,
                      item_bytes);
    return GPX_OK;
}

/* Gives the holding new memory, of zeros, that spans `room`. */
static gpx_status allocate(const gpx_array *array, gpx_stream *stream, gpx_holding *holding, gpx_window room) {
    *holding = (gpx_holding){holding->items, .room = room, .zeros = room};
    uint64_t start = gpx_byte_of(array, room.first), size = gpx_byte_of(array, room.end) - start;
    size += gpx_more_planes(array) * size;
    /* What a kernel gets is aligned: a ragged array's element 0, or the shard's first item. */
    bool is_from_shard = !array->layout.offsets && holding->items.count > 0;
    uint64_t aligned = is_from_shard ? gpx_byte_of(array, (int64_t)holding->items.first) : 0;
    uint64_t lead = (start - aligned) % GPX_DEVICE_ALIGNMENT;
    if (size == 0)
        return GPX_OK;
    GPX_TRY(gpx_alloc_own(stream, lead + size, &holding->memory));
    holding->origin = gpx_address(holding->memory) + lead - start;
    return gpx_fill(stream, holding->memory, &(char){0}, 1, lead + size);
}

static gpx_status upload_offsets(gpx_array *array, uint32_t member) {
    gpx_stream *stream = gpx_group_stream(array->group, member);
    gpx_range items = array->holdings[member].items;
    uint64_t width = gpx_type_size(array->layout.offset_type), size = (items.count + 1) * width;
    void **offsets = &array->annexes[member].offsets;
    GPX_TRY(gpx_alloc_own(stream, size, offsets));
    return gpx_copy(stream, *offsets, (const char *)array->layout.offsets + items.first * width, size);
}

static gpx_status allocate_shards(gpx_array *array) {
    const gpx_array_layout *layout = &array->layout;
    for (uint32_t i = 0; i < array->group->size; i++) {
        gpx_holding *holding = &array->holdings[i];
        holding->items = array->sharding ? gpx_shard_range(array->sharding, i) : (gpx_range){0, layout->items};
        gpx_window room = gpx_window_of(holding->items, layout->halo_before, layout->halo_after);
        /* So that the spare threads of a kernel whose code cannot be read need not move the shard. */
        if (!layout->offsets && layout->planes <= 1 && !array->group->isolates_arguments && holding->items.count > 0)
            room.end += (int64_t)gpx_min(GPX_USUAL_SPARE_ITEMS, GPX_MOST_PRECAUTIONARY_BYTES / layout->item_size);
        GPX_TRY(allocate(array, gpx_group_stream(array->group, i), holding, room));
        if (layout->offsets && array->sharding && holding->items.count > 0)
            GPX_TRY(upload_offsets(array, i));
    }
    return GPX_OK;
}

/* This needs no turn. Whatever is still queued on a shard, another device's read of it too, is ahead on its stream. */
static void free_shards(gpx_array *array) {
    for (uint32_t i = 0; i < array->group->size; i++) {
        gpx_free_own(gpx_group_stream(array->group, i), &array->holdings[i].memory);
        gpx_free_own(gpx_group_stream(array->group, i), &array->annexes[i].offsets);
    }
}

static gpx_status complete(gpx_array *array, const gpx_array_layout *layout) {
    if (layout->offsets) {
        size_t size = (layout->items + 1) * gpx_type_size(layout->offset_type);
        void *copy = malloc(size);
        if (!copy)
            return GPX_OUT_OF_HOST_MEMORY("an array's offsets");
        array->layout.offsets = memcpy(copy, layout->offsets, size);
    }
    bool decides_cuts = false;
    if (!(layout->flags & GPX_ARRAY_REPLICATED))
        GPX_TRY(gpx_sharding_acquire(array->group, layout, &array->sharding, &decides_cuts));
    gpx_status status = allocate_shards(array);
    if (status != GPX_ERROR_NO_MEMORY || !decides_cuts || array->group->size == 1)
        return status;
    free_shards(array);
    GPX_TRY(gpx_sharding_fit_to_memory(array->group, array->sharding));
    return allocate_shards(array);
}

static gpx_status create(gpx_group *group, const gpx_array_layout *layout, gpx_array **array) {
    GPX_TRY(check_layout(group, layout));
    gpx_array *made = calloc(1, sizeof *made + group->size * (sizeof *made->holdings + sizeof *made->annexes));
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("an array");
    *made = (gpx_array){.users = 1,
                        .group = gpx_group_retain(group),
                        .layout = *layout,
                        .annexes = (gpx_annex *)(made->holdings + group->size)};
    made->layout.offsets = NULL;
    gpx_status status = complete(made, layout);
    if (status == GPX_OK)
        *array = made;
    else
        gpx_array_release(made);
    return status;
}

gpx_status gpx_array_create(gpx_group *group, const gpx_array_layout *layout, gpx_array **array) {
    GPX_REQUIRE_AND_CLEAR(array);
    GPX_REQUIRE(group);
    GPX_REQUIRE(layout);
    gpx_array_layout ours;
    GPX_TRY(gpx_sized_read("gpx_array_layout", &ours, sizeof ours, layout, layout->struct_size));
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_status status = create(group, &ours, array);
    gpx_group_end_turn(group);
    return status;
}

gpx_status gpx_array_get_layout(const gpx_array *array, gpx_array_layout *layout) {
    GPX_REQUIRE(array);
    GPX_REQUIRE(layout);
    GPX_TRY(gpx_check_not_forked());
    gpx_array_layout shown = array->layout;
    shown.offsets = NULL;
    return gpx_sized_write("gpx_array_layout", layout, &shown, sizeof shown);
}

void gpx_array_release(gpx_array *array) {
    if (!array || gpx_forked || --array->users > 0)
        return;
    free_shards(array);
    gpx_sharding_release(array->group, array->sharding);
    gpx_group_release(array->group);
    free((void *)array->layout.offsets);
    free(array);
}

gpx_status gpx_array_make_room(gpx_array *array, uint32_t member, gpx_window needed) {
    gpx_holding *holding = &array->holdings[member];
    if (gpx_window_covers(holding->room, needed))
        return GPX_OK;
    if (array->annexes[member].loan != GPX_NOT_LENT)
        return GPX_FAIL(GPX_ERROR_BUSY, "its shard %" PRIu32 " is lent, and would have to move: give it back first",
                        member);
    gpx_stream *stream = gpx_group_stream(array->group, member);
    gpx_extent old = gpx_items_extent(array, member, holding->items);
    gpx_holding wider = *holding;
    gpx_status status = allocate(array, stream, &wider, gpx_window_hull(holding->room, needed));
    if (status == GPX_ERROR_NO_MEMORY && old.size > 0)
        gpx_error_reword("%s. To hold more items beside it, its shard %" PRIu32 " of %" PRIu64
                         " bytes is copied, and needs its memory twice for a moment%s",
                         gpx_last_error(), member, old.size,
                         array->layout.offsets || !array->sharding
                             ? ""
                             : ": for nearby items, make room with `halo_before` and `halo_after` in its layout");
    if (status == GPX_OK && old.size > 0)
        status =
            gpx_copy(stream, gpx_pointer(old.start - holding->origin + wider.origin), gpx_pointer(old.start), old.size);
    gpx_free_own(stream, status == GPX_OK ? &holding->memory : &wider.memory);
    if (status == GPX_OK)
        *holding = wider;
    return status;
}

void gpx_array_mark_written(gpx_array *array, bool past_shards) {
    for (gpx_holding *holding = array->holdings; holding < array->holdings + array->group->size; holding++) {
        holding->fresh = (gpx_window){0};
        holding->edge = 0;
        if (past_shards)
            holding->zeros = (gpx_window){0};
    }
}

gpx_status gpx_array_check_available(const gpx_array *array, bool to_write) {
    for (uint32_t i = 0; array->loans > 0 && i < array->group->size; i++)
        if (array->annexes[i].loan >= (to_write ? GPX_LENT_TO_READ : GPX_LENT_TO_WRITE))
            return GPX_FAIL(GPX_ERROR_BUSY, "the array's shard %" PRIu32 " is lent: give it back first", i);
    return GPX_OK;
}
