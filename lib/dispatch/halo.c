/* Each device pulls its own halos. Two rounds of events order that: a reader waits until its neighbours have written
 * their shards, and they wait until it has read them before they go on. */
#include "dispatch/halo.h"

#include "base/arithmetic.h"
#include "dispatch/array.h"
#include "plan/argument.h"
#include "plan/edges.h"
#include "transfer/fill.h"
#include "transfer/peer.h"

#include <string.h>

enum { SET_BITS = 64 };

typedef struct member_set {
    uint64_t bits[GPX_MOST_DEVICES / SET_BITS];
} member_set;

static bool contains(const member_set *set, uint32_t member) {
    return (set->bits[member / SET_BITS] >> (member % SET_BITS)) & 1;
}

typedef struct reader {
    gpx_group *group;
    uint32_t position;
    member_set *sources; /* the other members that it has read from */
} reader;

static bool is_stale(const gpx_arg *arg) {
    if (!arg->array || !gpx_has_halo(arg))
        return false;
    const gpx_halo *fresh = &arg->array->fresh;
    return arg->edge != fresh->edge || arg->halo_before > fresh->before || arg->halo_after > fresh->after;
}

static uint32_t owner_of(const gpx_array *array, uint64_t item) {
    uint32_t owner = 0;
    while (gpx_items_end(array->shards[owner].items) <= item)
        owner++;
    return owner;
}

/* May shorten the run to what one shard holds. */
static gpx_status pull_run(const reader *own, const gpx_array *array, CUdeviceptr to, gpx_edge_run *run) {
    gpx_member *member = &own->group->members[own->position];
    gpx_stream *stream = member->streams[0];
    uint64_t size = array->layout.item_size, source = (uint64_t)run->source;
    if (run->kind == GPX_RUN_ZEROS)
        return GPX_QUEUE(stream, cuMemsetD8Async, to, 0, run->count * size);

    uint32_t position = owner_of(array, source);
    const gpx_member *owner = &own->group->members[position];
    if (owner != member && !contains(own->sources, position)) {
        own->sources->bits[position / SET_BITS] |= UINT64_C(1) << (position % SET_BITS);
        GPX_TRY(gpx_stream_follow(stream, owner->events[GPX_SHARDS_WRITTEN]->handle));
    }
    if (run->kind == GPX_RUN_CONSECUTIVE)
        run->count = gpx_min(run->count, gpx_items_end(array->shards[position].items) - source);
    gpx_peer_copy copy = {member->device->whole, owner->device->whole, to, gpx_array_address(array, position, source),
                          run->kind == GPX_RUN_CONSECUTIVE ? run->count * size : size};
    GPX_TRY(gpx_copy_between_devices(stream, &copy));
    return gpx_queue_repeats(stream, to, copy.size, run->count * size);
}

static gpx_status pull_range(const reader *own, const gpx_arg *arg, int64_t position, int64_t end) {
    while (position < end) {
        gpx_edge_run run = gpx_find_run(arg->edge, arg->array->layout.items, position, end);
        GPX_TRY(pull_run(own, arg->array, gpx_array_address(arg->array, own->position, (uint64_t)position), &run));
        position += (int64_t)run.count;
    }
    return GPX_OK;
}

static gpx_status pull_halos(const reader *own, const gpx_plan *plan) {
    gpx_member *member = &own->group->members[own->position];
    GPX_ENTER(member->device->context);
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        gpx_items shard = is_stale(arg) ? arg->array->shards[own->position].items : (gpx_items){0};
        if (shard.count == 0)
            continue;
        int64_t first = (int64_t)shard.first, end = (int64_t)gpx_items_end(shard);
        GPX_TRY(pull_range(own, arg, first - (int64_t)arg->halo_before, first));
        GPX_TRY(pull_range(own, arg, end, end + (int64_t)arg->halo_after));
    }
    return own->group->size > 1 ? gpx_member_record(member, GPX_HALOS_COPIED, member->streams[0]) : GPX_OK;
}

static gpx_status announce_shards(gpx_member *member) {
    GPX_ENTER(member->device->context);
    return gpx_member_record(member, GPX_SHARDS_WRITTEN, member->streams[0]);
}

static gpx_status await_readers(gpx_group *group, uint32_t position, const member_set *sources) {
    gpx_member *member = &group->members[position];
    GPX_ENTER(member->device->context);
    for (uint32_t other = 0; other < group->size; other++)
        if (contains(&sources[other], position))
            GPX_TRY(gpx_stream_follow(member->streams[0], group->members[other].events[GPX_HALOS_COPIED]->handle));
    return GPX_OK;
}

static gpx_status exchange(gpx_group *group, const gpx_plan *plan) {
    member_set sources[GPX_MOST_DEVICES];
    memset(sources, 0, group->size * sizeof *sources);
    for (uint32_t i = 0; group->size > 1 && i < group->size; i++)
        GPX_TRY(announce_shards(&group->members[i]));
    for (uint32_t i = 0; i < group->size; i++)
        GPX_TRY(pull_halos(&(reader){group, i, &sources[i]}, plan));
    for (uint32_t i = 0; group->size > 1 && i < group->size; i++)
        GPX_TRY(await_readers(group, i, sources));
    return GPX_OK;
}

gpx_status gpx_refresh_halos(gpx_group *group, const gpx_plan *plan) {
    bool any_is_stale = false;
    for (uint32_t i = 0; i < plan->job.arg_count; i++)
        any_is_stale |= is_stale(&plan->args[i].spec);
    gpx_status status = any_is_stale ? exchange(group, plan) : GPX_OK;
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        if (arg->array && (status != GPX_OK || !gpx_has_halo(arg)))
            arg->array->fresh = (gpx_halo){0};
        else if (is_stale(arg))
            arg->array->fresh = (gpx_halo){arg->halo_before, arg->halo_after, arg->edge};
    }
    return status;
}
