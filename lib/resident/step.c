#include "resident/step.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "group/bind.h"
#include "group/collectives.h"
#include "plan/cut.h"
#include "plan/edges.h"
#include "plan/layout.h"
#include "plan/overlap.h"
#include "resident/routes.h"

static uint64_t take(uint64_t *used, uint64_t size) {
    uint64_t offset = *used;
    *used = gpx_add(offset, gpx_round_up(size, GPX_DEVICE_ALIGNMENT));
    return offset;
}

static gpx_status find_relay(gpx_step *step, const gpx_plan_arg *arg, gpx_relay_slot wanted, uint32_t *index) {
    gpx_step_arg *own = gpx_step_arg_of(step, arg);
    for (*index = 0; *index < own->relays.count; ++*index) {
        const gpx_relay_slot *relay = &own->relays.items[*index];
        if (relay->owner == wanted.owner && relay->from == wanted.from && relay->size == wanted.size)
            return GPX_OK;
    }
    gpx_relay_slot *added = GPX_APPEND(&own->relays);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    uint64_t size = gpx_plane_count(&arg->spec) * wanted.size;
    wanted.offset = take(&step->parts[wanted.owner].pinned_bytes, size);
    if (arg->spec.planes > 1)
        wanted.packing = take(&step->parts[wanted.owner].device_bytes, size);
    *added = wanted;
    return GPX_OK;
}

static gpx_status add_fetch(gpx_step *step, const gpx_plan_arg *arg, gpx_fetch fetch) {
    if (fetch.size == 0)
        return GPX_OK;
    bool is_direct = true;
    if (fetch.period > 0)
        GPX_TRY(gpx_can_read_directly(step->group, fetch.reader, fetch.owner, &is_direct));
    fetch.relay = GPX_NO_RELAY;
    if (!is_direct)
        GPX_TRY(find_relay(step, arg, (gpx_relay_slot){fetch.owner, fetch.from, fetch.period}, &fetch.relay));
    if (!is_direct && gpx_needs_landing(arg, &fetch))
        fetch.landing = take(&step->parts[fetch.reader].device_bytes, gpx_plane_count(&arg->spec) * fetch.period);
    gpx_fetch *added = GPX_APPEND(&gpx_step_arg_of(step, arg)->fetches);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    *added = fetch;
    return GPX_OK;
}

static uint32_t owner_of(const gpx_array *array, int64_t item) {
    uint32_t owner = 0;
    while ((int64_t)gpx_range_end(array->holdings[owner].items) <= item)
        owner++;
    return owner;
}

/* Fetches what the reader needs, but for its own shard where that is in place. */
static gpx_status add_window(gpx_step *step, const gpx_plan_arg *arg, uint32_t reader, gpx_window needed) {
    const gpx_array *array = arg->spec.array;
    for (int64_t position = needed.first, end; position < needed.end; position = end) {
        gpx_edge_run run = gpx_find_run(arg->spec.edge, array->layout.items, position, needed.end);
        uint32_t owner = run.kind == GPX_RUN_ZEROS ? reader : owner_of(array, run.source);
        gpx_range shard = array->holdings[owner].items;
        bool is_reversed = run.kind == GPX_RUN_REVERSED;
        if (run.kind == GPX_RUN_CONSECUTIVE)
            run.count = gpx_min(run.count, gpx_range_end(shard) - (uint64_t)run.source);
        else if (is_reversed)
            run.count = gpx_min(run.count, (uint64_t)run.source - shard.first + 1);
        end = position + (int64_t)run.count;
        if (run.kind == GPX_RUN_CONSECUTIVE && owner == reader && run.source == position)
            continue;
        uint64_t to = gpx_byte_of(array, position), size = gpx_byte_of(array, end) - to;
        uint64_t period = run.kind == GPX_RUN_ZEROS ? 0 : run.kind == GPX_RUN_REPEATED ? array->layout.item_size : size;
        uint64_t from = gpx_byte_of(array, is_reversed ? run.source + 1 - (int64_t)run.count : run.source);
        GPX_TRY(
            add_fetch(step, arg, (gpx_fetch){reader, owner, 0, to, from, size, period, is_reversed && run.count > 1}));
    }
    return GPX_OK;
}

static gpx_window find_needed(const gpx_plan *plan, const gpx_plan_arg *arg, gpx_range range) {
    const gpx_arg *spec = &arg->spec;
    if (arg->home != GPX_HOME_ARRAY || range.count == 0)
        return gpx_window_of(range, spec->halo_before, spec->halo_after);
    uint64_t items = spec->array->layout.items;
    gpx_range part = spec->reach ? gpx_call_reach(plan, spec, gpx_with_overlap(plan, range)) : (gpx_range){0, items};
    if ((int64_t)part.first < 0)
        gpx_range_skip(&part, gpx_min(-part.first, part.count));
    uint64_t first = gpx_min(part.first, items);
    return gpx_window_of((gpx_range){first, gpx_min(part.count, items - first)}, 0, 0);
}

static gpx_status plan_exchange(gpx_step *step, const gpx_plan_arg *arg) {
    gpx_operand *operands = gpx_step_arg_of(step, arg)->operands;
    for (uint32_t i = 0; i < step->group->size; i++) {
        operands[i].needed = find_needed(step->plan, arg, step->parts[i].range);
        GPX_TRY(add_window(step, arg, i, operands[i].needed));
    }
    return GPX_OK;
}

static gpx_status plan_collection(gpx_step *step, const gpx_plan_arg *arg, uint32_t reader) {
    const gpx_step_arg *own = gpx_step_arg_of(step, arg);
    gpx_operand *reading = &own->operands[reader];
    uint64_t sources = 0, all_bytes = 0;
    for (uint32_t owner = 0; owner < step->group->size; owner++) {
        bool is_direct = true;
        if (own->operands[owner].rows > 0)
            GPX_TRY(gpx_can_read_directly(step->group, reader, owner, &is_direct));
        sources += own->operands[owner].rows > 0;
        all_bytes = gpx_add(all_bytes, gpx_multiply(own->operands[owner].rows, own->row_bytes));
        reading->collects_rows |= !is_direct || sources > GPX_MOST_SOURCES;
    }
    if (!reading->collects_rows)
        return GPX_OK;
    uint64_t to = reading->collected_offset = take(&step->parts[reader].device_bytes, all_bytes);
    for (uint32_t owner = 0; owner < step->group->size; owner++) {
        uint64_t size = own->operands[owner].rows * own->row_bytes;
        GPX_TRY(add_fetch(step, arg, (gpx_fetch){reader, owner, 0, to, own->operands[owner].rows_offset, size, size}));
        to += size;
    }
    return GPX_OK;
}

static gpx_status plan_reduction(gpx_step *step, const gpx_plan_arg *arg) {
    gpx_step_arg *own = gpx_step_arg_of(step, arg);
    bool is_by_block = arg->home == GPX_HOME_BLOCKS;
    own->row_bytes = is_by_block ? arg->spec.size : gpx_round_up(arg->spec.size, GPX_DEVICE_ALIGNMENT);
    for (uint32_t i = 0; i < step->group->size; i++) {
        gpx_step_part *part = &step->parts[i];
        gpx_operand *operand = &own->operands[i];
        operand->rows = is_by_block ? gpx_grid_blocks(&step->plan->grid, part->range.count) : part->chunks;
        operand->rows_offset = take(&part->device_bytes, gpx_multiply(operand->rows, own->row_bytes));
    }
    for (uint32_t i = 0; i < step->group->size; i++) {
        gpx_relay_slot rows = {i, own->operands[i].rows_offset, own->operands[i].rows * own->row_bytes};
        if (arg->spec.array && arg->spec.array->holdings[i].items.count > 0)
            GPX_TRY(plan_collection(step, arg, i));
        else if (!arg->spec.array && rows.size > 0)
            GPX_TRY(find_relay(step, arg, rows, &(uint32_t){0}));
    }
    return GPX_OK;
}

static gpx_status count_chunks(const gpx_plan *plan, gpx_device *device, gpx_step_part *part) {
    GPX_TRY(gpx_check_longest_chunk(plan, device, gpx_longest_chunk(plan, part->range, UINT64_MAX)));
    for (gpx_range left = part->range; left.count > 0; part->chunks++)
        gpx_range_skip(&left, gpx_first_chunk(plan, left, UINT64_MAX).count);
    return GPX_OK;
}

static gpx_status load_kernels(const gpx_step *step) {
    gpx_group *group = step->group;
    GPX_EACH_ARGUMENT (arg, step->plan) {
        const gpx_step_arg *own = gpx_step_arg_of(step, arg);
        for (uint32_t i = 0; (own->fetches.count > 0 || own->row_bytes > 0) && i < group->size; i++) {
            gpx_device *device = group->members[i].device;
            gpx_own_kernel combining = gpx_combining_kernel(arg->spec.type, arg->spec.combine);
            GPX_TRY(gpx_own_kernel_load(&group->own_kernels, GPX_MOVE_BYTES, device));
            if (own->row_bytes > 0 && arg->spec.array)
                GPX_TRY(gpx_own_kernel_load(&group->own_kernels, combining, device));
        }
    }
    return GPX_OK;
}

bool gpx_chunks_may_need_scratch(const gpx_plan *plan) {
    GPX_EACH_ARGUMENT (arg, plan) {
        bool is_mirrored = gpx_edge_is_mirrored(arg->spec.edge);
        if (arg->home == GPX_HOME_BLOCKS || (arg->source == GPX_FROM_PEERS && (is_mirrored || arg->spec.planes > 1)))
            return true;
    }
    return false;
}

static gpx_status check_memory_limit(const gpx_step *step) {
    uint64_t limit = step->group->device_memory_limit;
    for (uint32_t i = 0; limit > 0 && i < step->group->size; i++)
        if (step->parts[i].device_bytes > limit)
            return GPX_FAIL(GPX_ERROR_NO_MEMORY,
                            "the job's reductions and halos need %" PRIu64
                            " bytes on %s, and the group's device_memory_limit is %" PRIu64
                            ": raise it, or use larger blocks for block sums",
                            step->parts[i].device_bytes, step->group->members[i].device->name, limit);
    return GPX_OK;
}

gpx_status gpx_step_open(gpx_step *step, gpx_group *group, const gpx_plan *plan, const gpx_range *ranges) {
    size_t members = group->size, arguments = plan->job.arg_count;
    gpx_step_part *parts =
        calloc(1, members * sizeof *parts + arguments * (sizeof(gpx_step_arg) + members * sizeof(gpx_operand)));
    if (!parts)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    *step = (gpx_step){group, plan, parts, (gpx_step_arg *)(parts + members)};
    for (uint32_t i = 0; i < members; i++) {
        parts[i].range = ranges[i];
        if (plan->cut.is_resident)
            GPX_TRY(count_chunks(plan, group->members[i].device, &parts[i]));
    }
    GPX_EACH_ARGUMENT (arg, plan) {
        gpx_step_arg_of(step, arg)->operands =
            (gpx_operand *)(step->args + arguments) + gpx_position_of(plan, arg) * members;
        if (arg->source == GPX_FROM_PEERS)
            GPX_TRY(plan_exchange(step, arg));
        else if (arg->home == GPX_HOME_BLOCKS || (arg->spec.combine && plan->cut.is_resident))
            GPX_TRY(plan_reduction(step, arg));
    }
    GPX_TRY(check_memory_limit(step));
    return load_kernels(step);
}

void gpx_step_close(gpx_step *step) {
    for (uint32_t i = 0; step->parts && i < step->plan->job.arg_count; i++) {
        free(step->args[i].fetches.items);
        free(step->args[i].relays.items);
    }
    free(step->parts);
}

/* With the items past the range that the spare threads of a last block may touch. */
static gpx_window room_needed(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member) {
    const gpx_plan *plan = step->plan;
    gpx_window room = gpx_step_arg_of(step, arg)->operands[member].needed;
    if (plan->job.overlap_items && arg->home == GPX_HOME_SHARD)
        room = find_needed(plan, arg, step->parts[member].range);
    bool is_indexed_by_thread =
        arg->home == GPX_HOME_SHARD || (arg->home == GPX_HOME_ARRAY && arg->sink == GPX_TO_ARRAY);
    if (!plan->block_items || !is_indexed_by_thread || arg->spec.array->layout.offsets || arg->spec.planes > 1 ||
        step->group->isolates_arguments)
        return room;
    return gpx_window_hull(room, gpx_window_of(step->parts[member].range, 0, arg->spec.halo_after + plan->spare_items));
}

static gpx_status claim(const gpx_step *step, const gpx_plan_arg *arg) {
    GPX_TRY(gpx_array_check_available(arg->spec.array, gpx_updates_array(arg) || gpx_reduces_into_array(arg)));
    for (uint32_t i = 0; i < step->group->size; i++)
        GPX_TRY(gpx_array_make_room(arg->spec.array, i, room_needed(step, arg, i)));
    return GPX_OK;
}

gpx_status gpx_step_claim_arrays(const gpx_step *step) {
    GPX_EACH_ARGUMENT (arg, step->plan)
        if (arg->spec.array)
            GPX_TRY(gpx_blame_argument(gpx_position_of(step->plan, arg), claim(step, arg)));
    return GPX_OK;
}

CUdeviceptr gpx_step_base(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member) {
    if (gpx_step_arg_of(step, arg)->row_bytes > 0)
        return gpx_address(step->parts[member].scratch->device);
    if (!arg->spec.array)
        return 0;
    return arg->home == GPX_HOME_OFFSETS ? gpx_address(arg->spec.array->annexes[member].offsets)
                                         : arg->spec.array->holdings[member].origin;
}

CUdeviceptr gpx_step_chunk_address(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member, CUdeviceptr base,
                                   uint64_t first, uint64_t chunk) {
    const gpx_step_arg *own = gpx_step_arg_of(step, arg);
    uint64_t before = first - step->parts[member].range.first;
    switch (arg->home) {
    case GPX_HOME_SHARD:
        return base + first * arg->spec.size;
    case GPX_HOME_OFFSETS:
        return base + before * arg->spec.size;
    case GPX_HOME_BLOCKS:
        return base + own->operands[member].rows_offset + gpx_grid_blocks(&step->plan->grid, before) * own->row_bytes;
    case GPX_HOME_CHUNK:
        return base + own->operands[member].rows_offset + chunk * own->row_bytes;
    default:
        return base;
    }
}
