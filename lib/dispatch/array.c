#include "dispatch/array.h"

#include "base/arithmetic.h"
#include "base/fork.h"
#include "base/sized.h"
#include "base/threads.h"
#include "device/memory.h"
#include "device/place.h"
#include "plan/layout.h"
#include "plan/shards.h"
#include "transfer/copy.h"

#include <stdlib.h>

/* Less than this is moved sooner than threads wake. */
#define LEAST_BYTES_IN_PARALLEL (4 * GPX_MIB)

static bool is_replicated(const gpx_array_layout *layout) {
    return (layout->flags & GPX_ARRAY_REPLICATED) != 0;
}

static gpx_status check_layout(const gpx_array_layout *layout) {
    if (layout->flags & ~(uint64_t)GPX_ARRAY_REPLICATED)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_array_create: unknown flags 0x%" PRIx64, layout->flags);
    if (layout->item_size == 0)
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_array_create: `item_size` is 0");
    if (is_replicated(layout) && (layout->halo_before || layout->halo_after))
        return GPX_FAIL(GPX_ERROR_INVALID, "gpx_array_create: a replicated array has no halo");
    uint64_t reach = gpx_add(layout->items, gpx_add(layout->halo_before, layout->halo_after));
    if (gpx_multiply(reach, layout->item_size) > GPX_MAX_BYTES)
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "gpx_array_create: the size of %" PRIu64 " items of %" PRIu64
                        " bytes and their halos overflows",
                        layout->items, layout->item_size);
    return GPX_OK;
}

static void cut_shards(gpx_array *array) {
    const gpx_group *group = array->group;
    uint64_t items = array->layout.items, total = 0, so_far = 0;
    for (uint32_t i = 0; i < group->size; i++)
        total += (uint64_t)group->members[i].device->multiprocessors;
    for (uint32_t i = 0; i < group->size; i++) {
        uint64_t first = gpx_shard_start(items, group->size, so_far, total);
        so_far += (uint64_t)group->members[i].device->multiprocessors;
        gpx_items own = {first, gpx_shard_start(items, group->size, so_far, total) - first};
        array->shards[i] = (gpx_shard){is_replicated(&array->layout) ? (gpx_items){0, items} : own};
    }
}

static gpx_status allocate_shard(const gpx_array_layout *layout, gpx_stream *stream, gpx_shard *shard) {
    if (shard->items.count == 0)
        return GPX_OK;
    uint64_t lead = gpx_round_up(layout->halo_before * layout->item_size, GPX_DEVICE_ALIGNMENT);
    uint64_t size = lead + (shard->items.count + layout->halo_after) * layout->item_size;
    GPX_TRY(gpx_alloc_own(stream, size, &shard->memory));
    shard->first_item = gpx_address(shard->memory) + lead;
    return gpx_fill(stream, shard->memory, &(char){0}, 1, size);
}

static gpx_status create(gpx_group *group, const gpx_array_layout *layout, gpx_array **array) {
    gpx_array *made = malloc(sizeof *made + group->size * sizeof *made->shards);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("an array");
    *made = (gpx_array){.users = 1, .group = gpx_group_retain(group), .layout = *layout};
    cut_shards(made);
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < group->size && status == GPX_OK; i++)
        status = allocate_shard(layout, group->members[i].streams[0], &made->shards[i]);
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
    GPX_TRY(check_layout(&ours));
    GPX_TRY(gpx_group_begin_turn(group));
    gpx_status status = create(group, &ours, array);
    gpx_group_end_turn(group);
    return status;
}

gpx_status gpx_array_get_layout(const gpx_array *array, gpx_array_layout *layout) {
    GPX_REQUIRE(array);
    GPX_REQUIRE(layout);
    GPX_TRY(gpx_check_not_forked());
    return gpx_sized_write("gpx_array_layout", layout, &array->layout, sizeof array->layout);
}

void gpx_array_release(gpx_array *array) {
    if (!array || gpx_forked || --array->users > 0)
        return;
    /* This needs no turn. Whatever is still queued on a shard, a neighbour's halo copy too, is ahead on this stream. */
    gpx_error_mute();
    for (uint32_t i = 0; i < array->group->size; i++)
        gpx_free(array->group->members[i].streams[0], array->shards[i].memory);
    gpx_error_unmute();
    gpx_group_release(array->group);
    free(array);
}

typedef struct move {
    gpx_array *array;
    char *host;
    bool gathers;
    gpx_crew crew;
} move;

static gpx_status move_shard(void *shared, size_t member) {
    move *all = shared;
    const gpx_array *array = all->array;
    const gpx_shard *shard = &array->shards[member];
    gpx_stream *stream = array->group->members[member].streams[0];
    if (shard->items.count > 0 && !(all->gathers && is_replicated(&array->layout) && member > 0)) {
        char *host = all->host + shard->items.first * array->layout.item_size;
        void *device = gpx_pointer(shard->first_item);
        GPX_TRY(gpx_copy_with_crew(stream, all->gathers ? host : device, all->gathers ? device : host,
                                   shard->items.count * array->layout.item_size, &all->crew));
    }
    return gpx_stream_sync(stream);
}

static gpx_status move_in_turn(move *all) {
    gpx_group *group = all->array->group;
    uint64_t size = all->array->layout.items * all->array->layout.item_size;
    const char *call = all->gathers ? "gpx_gather" : "gpx_scatter";
    if (size > 0 && !all->host)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: `%s` is NULL", call, all->gathers ? "to" : "from");
    gpx_place place = {GPX_MEMORY_PAGEABLE};
    if (size > 0)
        GPX_TRY(gpx_locate(all->host, size, call, &place));
    if (place.kind == GPX_MEMORY_DEVICE)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: %p is device memory, not the host's", call, (void *)all->host);

    if (!all->gathers)
        all->array->fresh = (gpx_halo){0};
    bool in_parallel = size >= LEAST_BYTES_IN_PARALLEL && group->host_threads >= group->size;
    uint32_t at_once = in_parallel ? group->size : 1;
    all->crew = gpx_crew_of(group->host_threads, at_once, at_once);
    gpx_status status = gpx_for_each(group->size, in_parallel, move_shard, all);
    for (uint32_t i = 0; status != GPX_OK && i < group->size; i++)
        gpx_member_drain(&group->members[i]);
    return status;
}

static gpx_status move_all(move *all) {
    GPX_TRY(gpx_check_may_take_turn());
    gpx_array_retain(all->array);
    gpx_turn_take(&all->array->group->turns);
    gpx_status status = move_in_turn(all);
    gpx_turn_end(&all->array->group->turns);
    gpx_array_release(all->array);
    return status;
}

gpx_status gpx_scatter(gpx_array *array, const void *from) {
    GPX_REQUIRE(array);
    return move_all(&(move){array, (char *)from, false});
}

gpx_status gpx_gather(gpx_array *array, void *to) {
    GPX_REQUIRE(array);
    return move_all(&(move){array, to, true});
}
