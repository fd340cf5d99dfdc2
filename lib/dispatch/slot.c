#include "dispatch/slot.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "dispatch/array.h"
#include "plan/edges.h"
#include "plan/numbers.h"

#define FINISHED UINT64_MAX

static void *host_value(gpx_slot *slot, const gpx_plan_arg *arg) {
    /* On a little-endian machine the low bytes of a uint64_t serve as an integer of any width. */
    return arg->spec.kind == GPX_ARG_COUNT   ? (void *)&slot->chunk.count
           : arg->spec.kind == GPX_ARG_FIRST ? (void *)&slot->chunk.first
           : arg->spec.kind == GPX_ARG_VALUE ? arg->bytes
                                             : NULL;
}

static CUdeviceptr device_address(const gpx_slot *slot, const gpx_plan_arg *planned, uint64_t *next_free) {
    const gpx_arg *arg = &planned->spec;
    if (arg->array)
        return gpx_array_address(arg->array, slot->ticket->lane, arg->kind == GPX_ARG_SPLIT ? slot->chunk.first : 0);
    if (arg->kind == GPX_ARG_WHOLE)
        return slot->whole_memory + planned->offset;
    return gpx_place_argument(arg, slot->ticket->items, next_free);
}

void gpx_slot_assign(gpx_slot *slot, gpx_ticket *ticket) {
    slot->ticket = ticket;
    slot->chunk.first = ticket->items.first;
    slot->chunk.count = ticket->items.count;
    uint64_t next_free = slot->memory;
    for (uint32_t i = 0; i < slot->plan->job.arg_count; i++) {
        const gpx_plan_arg *arg = &slot->plan->args[i];
        void *value = host_value(slot, arg);
        slot->data[i] = value ? value : gpx_pointer(device_address(slot, arg, &next_free));
        slot->chunk.params[i] = value ? value : (void *)&slot->data[i];
    }
}

/* One argument of one chunk, and the transfer that is being worked out for it. */
typedef struct leg {
    const gpx_plan_arg *planned;
    const gpx_arg *arg;
    gpx_ticket *ticket;
    CUdeviceptr device;
    gpx_transfer *transfer;
} leg;

static void move_bytes(const leg *at, const void *host, CUdeviceptr device, uint64_t size, bool is_pinned) {
    at->transfer->host = gpx_one_row(host, size);
    at->transfer->device = device;
    at->transfer->size = size;
    at->transfer->is_pinned = is_pinned;
}

static void move_items(const leg *at, const char *base, gpx_edge_run run, CUdeviceptr device, bool is_pinned) {
    const gpx_arg *arg = at->arg;
    move_bytes(at, base + run.source * arg->stride, device, run.count * arg->size, is_pinned);
    if (run.count > 1) {
        at->transfer->host.row_bytes = arg->size;
        at->transfer->host.stride = run.kind == GPX_RUN_REPEATED ? 0 : arg->stride;
    }
}

static void move_ragged(const leg *at, const char *base, bool is_pinned) {
    uint64_t start = gpx_offset_at(at->arg, at->ticket->items.first) * at->arg->size;
    uint64_t end = gpx_offset_at(at->arg, gpx_items_end(at->ticket->items)) * at->arg->size;
    move_bytes(at, base + start, at->device + start, end - start, is_pinned);
}

static gpx_status clear(const leg *at, CUdeviceptr device, uint64_t size) {
    return GPX_QUEUE(at->transfer->stream, cuMemsetD8Async, device, 0, size);
}

/* The chunk and its halos go as runs, and in one unless they reach past an end of the array. */
static gpx_status next_input_run(const leg *at, uint64_t job_items, uint64_t *progress) {
    const gpx_arg *arg = at->arg;
    gpx_items chunk = at->ticket->items;
    int64_t from_first = (int64_t)*progress - (int64_t)arg->halo_before;
    int64_t position = (int64_t)chunk.first + from_first, end = (int64_t)(gpx_items_end(chunk) + arg->halo_after);
    gpx_edge_run run = gpx_find_run(arg->edge, job_items, position, end);
    *progress = position + (int64_t)run.count == end ? FINISHED : *progress + run.count;
    CUdeviceptr device = at->device + (uint64_t)from_first * arg->size;
    if (run.kind == GPX_RUN_ZEROS)
        return clear(at, device, run.count * arg->size);
    move_items(at, arg->from, run, device, at->planned->from_is_pinned);
    return GPX_OK;
}

static gpx_status next_input(const gpx_slot *slot, const leg *at, uint64_t *progress) {
    const gpx_arg *arg = at->arg;
    if (arg->kind == GPX_ARG_SPLIT && arg->from)
        return next_input_run(at, slot->plan->job.items, progress);
    *progress = FINISHED;
    if (arg->kind == GPX_ARG_LENGTHS)
        return clear(at, at->device, at->ticket->items.count * arg->size);
    if (arg->kind == GPX_ARG_PARTIAL && !at->planned->bytes)
        return clear(at, at->device, arg->size);
    if (arg->kind == GPX_ARG_PARTIAL)
        move_bytes(at, at->planned->bytes, at->device, arg->size, false);
    else if (arg->kind == GPX_ARG_WHOLE && arg->from && slot->brings_wholes)
        move_bytes(at, arg->from, at->device, arg->size, at->planned->from_is_pinned);
    else if (arg->kind == GPX_ARG_RAGGED && arg->from)
        move_ragged(at, arg->from, at->planned->from_is_pinned);
    return GPX_OK;
}

static void find_output(const leg *at) {
    const gpx_arg *arg = at->arg;
    gpx_items chunk = at->ticket->items;
    if (arg->kind == GPX_ARG_PARTIAL)
        move_bytes(at, at->ticket->results + at->planned->offset, at->device, arg->size, false);
    else if (arg->kind == GPX_ARG_RAGGED && arg->to)
        move_ragged(at, arg->to, at->planned->to_is_pinned);
    else if (arg->kind != GPX_ARG_VARIABLE && arg->to)
        move_items(at, arg->to, (gpx_edge_run){GPX_RUN_CONSECUTIVE, (int64_t)chunk.first, chunk.count}, at->device,
                   at->planned->to_is_pinned);
}

static void find_variable_output(const leg *at, gpx_batch batch) {
    const gpx_arg *arg = at->arg;
    gpx_variable_layout memory = gpx_place_variable(arg, at->ticket->items.count, at->device);
    gpx_yield *yield = gpx_ticket_yield(at->ticket, at->planned);
    if (batch == GPX_YIELDS)
        move_bytes(at, yield, memory.yield, sizeof *yield, false);
    else if (yield->start < arg->capacity)
        move_bytes(at, (char *)arg->to + yield->start * arg->size, memory.packed,
                   gpx_min(yield->produced, arg->capacity - yield->start) * arg->size, at->planned->to_is_pinned);
}

gpx_status gpx_slot_next_transfer(const gpx_slot *slot, gpx_cursor *cursor, gpx_transfer *transfer) {
    *transfer = (gpx_transfer){slot->chunk.stream};
    while (transfer->size == 0 && cursor->argument < slot->plan->job.arg_count) {
        const gpx_plan_arg *planned = &slot->plan->args[cursor->argument];
        leg at = {planned, &planned->spec, slot->ticket, gpx_address(slot->data[cursor->argument]), transfer};
        if (cursor->batch == GPX_INPUTS)
            GPX_TRY(next_input(slot, &at, &cursor->progress));
        else if (cursor->batch == GPX_OUTPUTS)
            find_output(&at);
        else if (at.arg->kind == GPX_ARG_VARIABLE)
            find_variable_output(&at, cursor->batch);
        if (cursor->batch != GPX_INPUTS || cursor->progress == FINISHED)
            *cursor = (gpx_cursor){cursor->batch, cursor->argument + 1};
    }
    return GPX_OK;
}
