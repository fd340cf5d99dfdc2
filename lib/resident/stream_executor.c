#include "resident/stream_executor.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "group/bind.h"
#include "kernel/launch.h"
#include "plan/cut.h"
#include "resident/collectives.h"
#include "resident/watch.h"

/* Forking to a further stream and joining it costs about as much as this many launches. */
enum { LEAST_CHUNKS_PER_STREAM = 4 };

typedef struct executor {
    const gpx_ops *list;
    const gpx_execution *how;
    gpx_event **events; /* of the operations that are awaited */
    /* The operation under way: */
    const gpx_op *op;
    gpx_member *member;
    gpx_stream *stream;
    gpx_tally *tally;
} executor;

static gpx_status queue_chunk(const executor *at, uint32_t stream, gpx_range items, uint64_t number, void **data) {
    const gpx_step *step = at->op->chunks.step;
    const gpx_plan *plan = step->plan;
    const gpx_job *job = &plan->job;
    uint32_t position = at->op->member;
    uint64_t pass = at->how->first_pass + at->op->chunks.pass;
    gpx_chunk chunk = {sizeof chunk,
                       items.first,
                       items.count,
                       at->member->device,
                       stream > 0 ? at->member->streams[stream] : at->stream,
                       data,
                       data + job->arg_count,
                       position};
    for (uint32_t i = 0; i < job->arg_count; i++) {
        const gpx_plan_arg *arg = &plan->args[i];
        CUdeviceptr base = at->list->bases.items[at->op->chunks.bases + i];
        void *value = arg->source == GPX_FROM_PASS ? &pass : gpx_value_of(arg, &chunk);
        data[i] = value ? value : gpx_pointer(gpx_step_chunk_address(step, arg, position, base, items.first, number));
        chunk.params[i] = value ? value : &data[i];
    }
    GPX_TRY(gpx_span_begin(at->how->spans, at->member, stream, gpx_job_name(job), "kernel", items));
    GPX_TRY(job->kernel ? gpx_launch_watched(step->group, plan, step, &chunk) : gpx_call_body(plan, &chunk));
    if (at->how->launched)
        GPX_TRY(at->how->launched(at->how->user, at->op, chunk.stream));
    at->tally->chunks++;
    at->tally->items += items.count;
    at->tally->launches += job->kernel != NULL;
    return gpx_span_end(at->how->spans);
}

static gpx_status follow(gpx_member *member, uint32_t later, uint32_t earlier) {
    GPX_TRY(GPX_QUEUE(member->streams[earlier], cuEventRecord, member->events[earlier]->handle));
    return gpx_stream_follow(member->streams[later], member->events[earlier]->handle);
}

/* The many small chunks of a reduction fill the device only side by side. */
static gpx_status queue_chunks_with(const executor *at, void **data) {
    const gpx_plan *plan = at->op->chunks.step->plan;
    const gpx_step_part *part = &at->op->chunks.step->parts[at->op->member];
    uint32_t streams = 1;
    if (!(plan->job.flags & GPX_JOB_ASYNC) && plan->job.kernel)
        streams = (uint32_t)gpx_max(gpx_min(part->chunks / LEAST_CHUNKS_PER_STREAM, GPX_DEEPEST_QUEUE), 1);
    GPX_TRY(gpx_member_lease_streams(at->member, streams));
    for (uint32_t i = 1; i < streams; i++)
        GPX_TRY(follow(at->member, i, 0));
    gpx_range left = part->range;
    for (uint64_t number = 0; left.count > 0; number++) {
        gpx_range items = gpx_first_chunk(plan, left, UINT64_MAX);
        GPX_TRY(queue_chunk(at, (uint32_t)(number % streams), items, number, data));
        gpx_range_skip(&left, items.count);
    }
    for (uint32_t i = 1; i < streams; i++) {
        GPX_TRY(follow(at->member, 0, i));
        /* Only the first stream is waited for, so it answers for the others' chunks. */
        gpx_stream_note_launch(at->stream, plan->job.kernel->name, part->range.first, part->range.count);
        gpx_stream_note_idle(at->member->streams[i]);
    }
    return GPX_OK;
}

static gpx_status queue_chunks(const executor *at) {
    void **data = malloc((2 * (size_t)at->op->chunks.step->plan->job.arg_count + 1) * sizeof *data);
    gpx_status status = data ? queue_chunks_with(at, data) : GPX_OUT_OF_HOST_MEMORY("a job");
    free(data);
    return status;
}

static gpx_status queue_exchange(const executor *at) {
    const gpx_op *op = at->op;
    at->tally->bytes_from_peers += op->bytes_from_peers;
    switch (op->kind) {
    case GPX_OP_MOVES:
        return gpx_queue_moves(at->how->group, at->stream, &op->moves.all, op->moves.count);
    case GPX_OP_COMBINE:
        return gpx_queue_combination(at->how->group, at->stream, &op->combination);
    case GPX_OP_DOWNLOAD:
        at->tally->bytes_downloaded += op->copy.is_for_host ? op->copy.size : 0;
        return GPX_QUEUE(at->stream, cuMemcpyDtoHAsync, op->copy.host, op->copy.device, op->copy.size);
    default:
        at->tally->bytes_relayed += op->bytes_from_peers;
        return GPX_QUEUE(at->stream, cuMemcpyHtoDAsync, op->copy.device, op->copy.host, op->copy.size);
    }
}

static gpx_status queue_op(const executor *at, gpx_event **event) {
    static const char *const names[] = {[GPX_OP_MOVES] = "fetch and fill",
                                        [GPX_OP_COMBINE] = "combine",
                                        [GPX_OP_DOWNLOAD] = "download",
                                        [GPX_OP_UPLOAD] = "upload"};
    const gpx_op *op = at->op;
    GPX_ENTER(at->member->device->context);
    for (uint32_t wait = op->waits; wait != GPX_NO_OP; wait = at->list->waits.items[wait].next)
        GPX_TRY(gpx_stream_follow(at->stream, at->events[at->list->waits.items[wait].op]->handle));
    if (op->kind == GPX_OP_CHUNKS) {
        GPX_TRY(queue_chunks(at));
    } else if (op->kind != GPX_OP_MARK) {
        GPX_TRY(gpx_span_begin(at->how->spans, at->member, 0, names[op->kind], "exchange", (gpx_range){0}));
        GPX_TRY(queue_exchange(at));
        GPX_TRY(gpx_span_end(at->how->spans));
    }
    return op->is_awaited ? gpx_stream_record(at->stream, false, event) : GPX_OK;
}

gpx_status gpx_execute_on_streams(const gpx_ops *list, const gpx_execution *how) {
    gpx_event **events = calloc(list->ops.count, sizeof *events);
    if (!events)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    gpx_status status = GPX_OK;
    for (uint32_t i = 0; i < list->ops.count && status == GPX_OK; i++) {
        const gpx_op *op = gpx_op_at(list, i);
        if (op->kind == GPX_OP_MARK && op->waits == GPX_NO_OP && !op->is_awaited)
            continue;
        gpx_member *member = &how->group->members[op->member];
        gpx_tally tally = {0};
        executor at = {list,
                       how,
                       events,
                       op,
                       member,
                       how->streams ? how->streams[op->member] : member->streams[0],
                       how->tallies ? &how->tallies[op->member] : &tally};
        status = queue_op(&at, &events[i]);
        gpx_count_tally(member->device, &tally);
    }
    for (uint32_t i = 0; i < list->ops.count; i++)
        gpx_event_give_back(events[i]);
    free(events);
    return status;
}

void gpx_count_tally(gpx_device *device, const gpx_tally *tally) {
    gpx_counters *counters = &device->counters;
    gpx_count(&counters->chunks, tally->chunks);
    gpx_count(&counters->items, tally->items);
    gpx_count(&counters->launches, tally->launches);
    gpx_count(&counters->bytes_downloaded, tally->bytes_downloaded);
    gpx_count(&counters->bytes_from_peers, tally->bytes_from_peers);
    gpx_count(&counters->bytes_relayed, tally->bytes_relayed);
}
