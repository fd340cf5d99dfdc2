#include "plan/layout.h"

#include "base/arithmetic.h"
#include "plan/numbers.h"

enum { RESULT_ALIGNMENT = 64 };

static uint64_t aligned(uint64_t size) {
    return gpx_round_up(size, GPX_DEVICE_ALIGNMENT);
}

static void grow(uint64_t *total, uint64_t amount) {
    *total = gpx_add(*total, amount);
}

static uint64_t ragged_bytes(const gpx_arg *arg, gpx_items items) {
    if (items.count == 0)
        return 0;
    return (gpx_offset_at(arg, gpx_items_end(items)) - gpx_offset_at(arg, items.first)) * arg->size;
}

static void add_traffic(gpx_plan *plan, const gpx_arg *arg, uint64_t bytes) {
    grow(&plan->upload_bytes, arg->from ? bytes : 0);
    grow(&plan->download_bytes, arg->to ? bytes : 0);
    plan->moves_items = plan->moves_items || arg->from || arg->to;
}

static uint64_t add_result(gpx_plan *plan, uint64_t size) {
    uint64_t offset = plan->result_bytes;
    grow(&plan->result_bytes, gpx_round_up(size, RESULT_ALIGNMENT));
    return offset;
}

/* What this adds for a chunk must cover what gpx_place_argument takes, with its rounding. */
static void measure_argument(gpx_plan *plan, gpx_plan_arg *planned) {
    const gpx_arg *arg = &planned->spec;
    uint64_t items = plan->job.items;
    switch (arg->kind) {
    case GPX_ARG_SPLIT:
    case GPX_ARG_LENGTHS:
        grow(&plan->item_bytes, arg->size);
        grow(&plan->chunk_bytes,
             aligned(arg->halo_before * arg->size) + arg->halo_after * arg->size + GPX_DEVICE_ALIGNMENT);
        plan->halo_items = gpx_max(plan->halo_items, arg->halo_before + arg->halo_after);
        add_traffic(plan, arg, (items + arg->halo_before + arg->halo_after) * arg->size);
        break;
    case GPX_ARG_WHOLE:
        planned->offset = plan->whole_bytes;
        grow(&plan->whole_bytes, aligned(arg->size));
        break;
    case GPX_ARG_PARTIAL:
        planned->offset = add_result(plan, arg->size);
        grow(&plan->chunk_bytes, aligned(arg->size));
        break;
    case GPX_ARG_RAGGED:
        grow(&plan->chunk_bytes, 2 * GPX_DEVICE_ALIGNMENT);
        add_traffic(plan, arg, ragged_bytes(arg, (gpx_items){0, items}));
        break;
    case GPX_ARG_VARIABLE:
        planned->offset = add_result(plan, sizeof(gpx_yield));
        grow(&plan->item_bytes, 2 * arg->item_capacity * arg->size + 1);
        grow(&plan->chunk_bytes, 5 * GPX_DEVICE_ALIGNMENT);
        add_traffic(plan, arg, gpx_min(arg->capacity, items * arg->item_capacity) * arg->size);
        break;
    default:
        break;
    }
}

gpx_status gpx_measure(gpx_plan *plan) {
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        if (!plan->args[i].spec.array)
            measure_argument(plan, &plan->args[i]);
        if (gpx_add(gpx_add(plan->chunk_bytes, plan->whole_bytes), gpx_multiply(plan->item_bytes, plan->job.items)) >
            GPX_MAX_BYTES)
            return GPX_REFUSE_ARGUMENT(i, "with it, the size of the job overflows");
    }
    plan->total_weight = gpx_plan_weigh(plan, (gpx_items){0, plan->job.items});
    if (plan->has_ragged && plan->total_weight > GPX_MAX_BYTES)
        return GPX_FAIL(GPX_ERROR_INVALID, "the size of the job's ragged arguments overflows");
    return GPX_OK;
}

uint64_t gpx_plan_weigh(const gpx_plan *plan, gpx_items items) {
    uint64_t weight = items.count * gpx_max(plan->item_bytes, 1);
    for (uint32_t i = 0; plan->has_ragged && i < plan->job.arg_count; i++)
        if (plan->args[i].spec.kind == GPX_ARG_RAGGED)
            grow(&weight, ragged_bytes(&plan->args[i].spec, items));
    return weight;
}

uint64_t gpx_bytes_for_weight(const gpx_plan *plan, uint64_t weight) {
    return aligned(gpx_add(plan->chunk_bytes, gpx_items_take_memory(plan) ? weight : 0));
}

uint64_t gpx_weight_for_bytes(const gpx_plan *plan, uint64_t bytes) {
    return gpx_items_take_memory(plan) ? gpx_round_down(bytes, GPX_DEVICE_ALIGNMENT) - plan->chunk_bytes : UINT64_MAX;
}

uint64_t gpx_smallest_footprint(const gpx_plan *plan, const gpx_arg *arg) {
    uint64_t count = gpx_min(plan->step, plan->job.items);
    switch (arg->array ? 0 : arg->kind) {
    case GPX_ARG_WHOLE:
    case GPX_ARG_PARTIAL:
        return arg->size;
    case GPX_ARG_SPLIT:
    case GPX_ARG_LENGTHS:
        return (arg->halo_before + count + arg->halo_after) * arg->size;
    case GPX_ARG_RAGGED:
        return gpx_min(ragged_bytes(arg, (gpx_items){0, plan->job.items}), plan->heaviest_step);
    case GPX_ARG_VARIABLE:
        return 2 * count * arg->item_capacity * arg->size;
    default:
        return 0;
    }
}

gpx_variable_layout gpx_place_variable(const gpx_arg *arg, uint64_t count, uint64_t start) {
    uint64_t room = aligned(count * arg->item_capacity * arg->size);
    uint64_t tile_bytes = aligned(gpx_divide_up(count, GPX_TILE_ITEMS) * sizeof(uint64_t));
    return (gpx_variable_layout){start, start + room, start + 2 * room, start + 2 * room + tile_bytes};
}

uint64_t gpx_place_argument(const gpx_arg *arg, gpx_items chunk, uint64_t *cursor) {
    uint64_t address = aligned(*cursor), end;
    switch (arg->kind) {
    case GPX_ARG_WHOLE:
    case GPX_ARG_PARTIAL:
        end = address + arg->size;
        break;
    case GPX_ARG_RAGGED: {
        /* The kernel gets the address that element 0 would have, which lies outside the chunk's memory. */
        uint64_t skipped = gpx_offset_at(arg, chunk.first) * arg->size;
        address -= gpx_round_down(skipped, GPX_DEVICE_ALIGNMENT);
        end = address + skipped + ragged_bytes(arg, chunk);
        break;
    }
    case GPX_ARG_VARIABLE:
        end = gpx_place_variable(arg, chunk.count, address).yield + sizeof(gpx_yield);
        break;
    default:
        address += aligned(arg->halo_before * arg->size);
        end = address + (chunk.count + arg->halo_after) * arg->size;
    }
    *cursor = end;
    return address;
}
