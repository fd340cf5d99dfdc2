#include "dispatch/lane.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "dispatch/isolation.h"

static gpx_batch first_output_batch(const gpx_plan *plan) {
    return plan->has_variable ? GPX_YIELDS : GPX_OUTPUTS;
}

static void restart(gpx_feed *feed, gpx_batch batch) {
    feed->cursor = (gpx_cursor){batch};
    feed->transfer = (gpx_transfer){0};
}

void gpx_lane_init(gpx_lane *lane, gpx_group *group, uint32_t position, gpx_ledger *ledger, gpx_crew *crew,
                   void **pointers) {
    const gpx_plan *plan = ledger->plan;
    const gpx_sizes *sizes = &ledger->hands[position].sizes;
    gpx_member *member = &group->members[position];
    /* Field by field: a small job should not pay for clearing the conveyors. */
    lane->group = group;
    lane->member = member;
    lane->position = position;
    lane->ledger = ledger;
    lane->timeline = NULL;
    lane->depth = sizes->depth;
    lane->has_more = gpx_dealer_has_more(&ledger->dealer, &ledger->hands[position]);
    lane->dealt = lane->fed_in = lane->launched = lane->fed_out = lane->finished = 0;

    CUdeviceptr workspace = gpx_address(member->workspace);
    for (uint32_t i = 0; i < lane->depth; i++) {
        void **data = pointers + 2 * (size_t)i * plan->job.arg_count;
        lane->slots[i] = (gpx_slot){
            .plan = plan,
            .memory = workspace + plan->whole_bytes + i * sizes->slot_bytes,
            .whole_memory = workspace,
            .data = data,
            .chunk = {sizeof(gpx_chunk), .device = member->device, .stream = member->streams[i], .data = data,
                      .params = data + plan->job.arg_count, .position = position},
        };
    }
    uint64_t results = plan->result_bytes * lane->depth;
    uint64_t uploads = gpx_fraction_of(plan->upload_bytes, sizes->share, plan->total_weight) + plan->whole_bytes;
    uint64_t downloads = gpx_fraction_of(plan->download_bytes, sizes->share, plan->total_weight);
    gpx_conveyor_init(&lane->in.conveyor, member->device, GPX_UPLOAD, uploads + results, crew);
    gpx_conveyor_init(&lane->out.conveyor, member->device, GPX_DOWNLOAD, downloads + results, crew);
    restart(&lane->in, GPX_INPUTS);
    restart(&lane->out, first_output_batch(plan));
}

gpx_status gpx_lane_start_timeline(gpx_lane *lane) {
    GPX_ENTER(lane->member->device->context);
    return gpx_timeline_open(lane->member, lane->ledger->plan, lane->depth, &lane->timeline);
}

static uint32_t slot_number(const gpx_lane *lane, uint64_t chunk) {
    return (uint32_t)(chunk % lane->depth);
}

static gpx_slot *slot_of(gpx_lane *lane, uint64_t chunk) {
    return &lane->slots[slot_number(lane, chunk)];
}

static bool is_async(const gpx_lane *lane) {
    return (lane->ledger->plan->job.flags & GPX_JOB_ASYNC) != 0;
}

/* A chunk is taken as late as possible, when there is most to know about the devices' speeds. */
static gpx_status take_chunk(gpx_lane *lane, bool *moved) {
    if (!lane->has_more || lane->fed_in < lane->dealt || lane->dealt - lane->finished == lane->depth)
        return GPX_OK;
    gpx_ticket *ticket;
    GPX_TRY(gpx_ledger_deal(lane->ledger, lane->position, &ticket, &lane->has_more));
    if (!ticket)
        return GPX_OK;
    gpx_slot *slot = slot_of(lane, lane->dealt);
    gpx_slot_assign(slot, ticket);
    slot->brings_wholes = lane->dealt++ == 0;
    *moved = true;
    return lane->group->isolates_arguments ? gpx_isolate_arguments(slot) : GPX_OK;
}

/* Puts the rest of the feed's batch on its conveyor. GPX_NOT_READY if that runs out of room. */
static gpx_status feed_batch(gpx_lane *lane, gpx_feed *feed, uint64_t chunk, bool *moved) {
    for (;;) {
        GPX_TRY(gpx_conveyor_load(&feed->conveyor, &feed->transfer, moved));
        if (feed->transfer.loaded < feed->transfer.size)
            return GPX_NOT_READY;
        GPX_TRY(gpx_slot_next_transfer(slot_of(lane, chunk), &feed->cursor, &feed->transfer));
        if (feed->transfer.size == 0)
            return GPX_OK;
        feed->transfer.stopwatch =
            gpx_timeline_stopwatch(lane->timeline, slot_number(lane, chunk), feed->conveyor.direction);
    }
}

static gpx_status feed_inputs(gpx_lane *lane, bool *moved) {
    if (lane->fed_in == lane->dealt)
        return GPX_OK;
    GPX_TRY(feed_batch(lane, &lane->in, lane->fed_in, moved));
    slot_of(lane, lane->fed_in++)->mark = lane->in.conveyor.begun;
    restart(&lane->in, GPX_INPUTS);
    *moved = true;
    return GPX_OK;
}

/* The first stream carries the earlier jobs, the halo copies and the whole arguments. The others follow it once. */
static gpx_status follow_prologue(gpx_lane *lane, gpx_stream *stream) {
    if (lane->depth == 1 || lane->launched >= lane->depth)
        return GPX_OK;
    if (lane->launched == 0)
        return gpx_member_record(lane->member, GPX_PROLOGUE_QUEUED, stream);
    return gpx_stream_follow(stream, lane->member->events[GPX_PROLOGUE_QUEUED]->handle);
}

gpx_shape gpx_chunk_shape(const gpx_job *job, uint64_t count) {
    return (gpx_shape){.threads = {gpx_multiply(count, job->item_threads)},
                       .block = {job->block_threads},
                       .shared_bytes = job->shared_bytes,
                       .flags = GPX_LAUNCH_FOREIGN_POINTERS}; /* the job's values are checked once, beforehand */
}

static gpx_status call_body(const gpx_job *job, const gpx_chunk *chunk) {
    chunk->stream->chunk = chunk;
    chunk->stream->chunk_arguments = job->arg_count;
    gpx_status status = gpx_call_back(job->body, "body", chunk, job->user);
    chunk->stream->chunk = NULL;
    /* A body may have met a fault or reset the device, and gone on. */
    return status == GPX_OK ? gpx_context_check(chunk->device->context) : status;
}

static gpx_status queue_work(const gpx_lane *lane, const gpx_slot *slot) {
    const gpx_plan *plan = slot->plan;
    const gpx_job *job = &plan->job;
    gpx_items items = slot->ticket->items;
    if (job->kernel) {
        gpx_shape shape = gpx_chunk_shape(job, items.count);
        GPX_TRY(gpx_launch(slot->chunk.stream, job->kernel, &shape, slot->chunk.params));
    } else {
        GPX_TRY(call_body(job, &slot->chunk));
    }
    for (uint32_t i = 0; plan->has_variable && i < job->arg_count; i++) {
        const gpx_plan_arg *arg = &plan->args[i];
        if (arg->spec.kind == GPX_ARG_VARIABLE)
            GPX_TRY(gpx_queue_compaction(&lane->group->compactor, slot->chunk.stream, &arg->spec, items.count,
                                         gpx_address(slot->data[arg->lengths]),
                                         gpx_place_variable(&arg->spec, items.count, gpx_address(slot->data[i]))));
    }
    return GPX_OK;
}

/* Unlike the other stages, this one passes on any status as a failure: a body may return a positive one. */
static gpx_status launch_chunks(gpx_lane *lane, bool *moved) {
    for (; lane->launched < lane->fed_in && !lane->ledger->has_failed; lane->launched++) {
        uint32_t number = slot_number(lane, lane->launched);
        gpx_slot *slot = &lane->slots[number];
        if (!gpx_conveyor_has_delivered(&lane->in.conveyor, slot->mark))
            break;
        GPX_TRY(gpx_timeline_mark(lane->timeline, number, GPX_UPLOAD_END));
        GPX_TRY(follow_prologue(lane, slot->chunk.stream));
        GPX_TRY(gpx_timeline_mark(lane->timeline, number, GPX_KERNEL_START));
        GPX_TRY(queue_work(lane, slot));
        GPX_TRY(gpx_timeline_mark(lane->timeline, number, GPX_KERNEL_END));
        *moved = true;
    }
    return GPX_OK;
}

/* Variable output goes last: its size and its place are known only once the yields are on the host. */
static gpx_status feed_output_batches(gpx_lane *lane, gpx_slot *slot, bool *moved) {
    gpx_feed *feed = &lane->out;
    if (feed->cursor.batch == GPX_YIELDS) {
        GPX_TRY(feed_batch(lane, feed, lane->fed_out, moved));
        slot->mark = feed->conveyor.begun;
        restart(feed, GPX_OUTPUTS);
    }
    if (feed->cursor.batch == GPX_OUTPUTS) {
        GPX_TRY(feed_batch(lane, feed, lane->fed_out, moved));
        if (!slot->plan->has_variable)
            return GPX_OK;
        if (!gpx_conveyor_has_delivered(&feed->conveyor, slot->mark))
            return GPX_NOT_READY;
        GPX_TRY(gpx_ledger_place(lane->ledger, slot->ticket));
        restart(feed, GPX_VARIABLE_OUTPUTS);
    }
    return feed_batch(lane, feed, lane->fed_out, moved);
}

static gpx_status feed_outputs(gpx_lane *lane, bool *moved) {
    gpx_conveyor *conveyor = &lane->out.conveyor;
    for (; lane->fed_out < lane->launched; lane->fed_out++) {
        uint32_t number = slot_number(lane, lane->fed_out);
        gpx_slot *slot = &lane->slots[number];
        GPX_TRY(feed_output_batches(lane, slot, moved));
        GPX_TRY(gpx_timeline_mark(lane->timeline, number, GPX_DOWNLOAD_END));
        slot->mark = conveyor->begun;
        /* If a piece is the last thing on the stream, its arrival tells that all is done. */
        slot->awaits_event = !is_async(lane) && (!conveyor->last_was_staged || lane->timeline);
        if (slot->awaits_event)
            GPX_TRY(gpx_member_record(lane->member, GPX_CHUNK_FINISHED + (int)number, slot->chunk.stream));
        conveyor->last_was_staged = false;
        restart(&lane->out, first_output_batch(slot->plan));
        *moved = true;
    }
    return GPX_OK;
}

static gpx_status finish_chunks(gpx_lane *lane, bool *moved) {
    gpx_device *device = lane->member->device;
    while (lane->finished < lane->fed_out) {
        uint32_t number = slot_number(lane, lane->finished);
        gpx_slot *slot = &lane->slots[number];
        if (!gpx_conveyor_has_delivered(&lane->out.conveyor, slot->mark))
            break;
        if (slot->awaits_event)
            GPX_TRY(
                GPX_DRIVER_POLL(device->name, cuEventQuery, lane->member->events[GPX_CHUNK_FINISHED + number]->handle));
        GPX_TRY(gpx_timeline_write(lane->timeline, number, slot->ticket->items));
        gpx_count(&device->counters.chunks, 1);
        gpx_count(&device->counters.items, slot->ticket->items.count);
        gpx_ledger_finish(lane->ledger, slot->ticket);
        lane->finished++;
        *moved = true;
    }
    return GPX_OK;
}

/* A stage that has to wait has not failed. */
static gpx_status unless_waiting(gpx_status status) {
    return status == GPX_NOT_READY ? GPX_OK : status;
}

gpx_status gpx_lane_step(gpx_lane *lane, bool *moved) {
    GPX_ENTER(lane->member->device->context);
    GPX_TRY(take_chunk(lane, moved));
    GPX_TRY(unless_waiting(feed_inputs(lane, moved)));
    GPX_TRY(gpx_conveyor_advance(&lane->in.conveyor, moved));
    GPX_TRY(launch_chunks(lane, moved));
    GPX_TRY(unless_waiting(feed_outputs(lane, moved)));
    GPX_TRY(gpx_conveyor_advance(&lane->out.conveyor, moved));
    return unless_waiting(finish_chunks(lane, moved));
}

void gpx_lane_close(gpx_lane *lane) {
    gpx_conveyor_close(&lane->in.conveyor);
    gpx_conveyor_close(&lane->out.conveyor);
    for (; lane->finished < lane->dealt; lane->finished++)
        gpx_ledger_recycle(lane->ledger, slot_of(lane, lane->finished)->ticket);
    for (uint32_t i = 0; i < lane->depth; i++)
        gpx_isolation_release(&lane->slots[i]);
    gpx_timeline_close(lane->timeline);
}
