#include "transfer/conveyor.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "device/pinned.h"
#include "device/place.h"
#include "transfer/direct.h"

/* Below the largest, each halving costs the link more; above the smallest, a short transfer's steps still overlap. */
#define LARGEST_PIECE GPX_LARGE_BUFFER_BYTES
#define SMALLEST_PIECE (128 * GPX_KIB)
/* Less output than this fits the caches, and the caller finds it there. */
#define LEAST_WORTH_STREAMING_OUT (4 * GPX_MIB)
/* Less input than this reaches the device sooner if it is left in the cache. */
#define LEAST_WORTH_STREAMING_IN (32 * GPX_KIB)
/* With this much, a piece has left its core's own cache by the time that the link reads it, and the variants differ. */
#define LEAST_WORTH_TUNING (64 * GPX_MIB)
enum { PIECES_PER_TRANSFER = 4, PIECE_ALIGNMENT = 256 };

/* A way to stage a large transfer. */
typedef struct variant {
    gpx_copy_method upload_method;
    uint32_t ring_buffers[2];  /* how much of the ring each direction uses */
    bool faults_while_copying; /* else untouched pages are faulted in while their data is on the link */
} variant;

/* A thread fills the ring fastest with streaming stores. With so many threads that memory holds them back, it is better
 * to keep the rings in the shared cache, unless other tenants fight for it: then only a short download ring stays. */
static const variant variants[2][GPX_VARIANTS] = {
    {{GPX_COPY_PREFETCHING, {12, 16}}, {GPX_COPY_STREAMING, {16, 16}}, {GPX_COPY_STREAMING, {16, 8}}},
    /* While downloads fault pages in, each piece keeps a thread busy for long, and a short ring would idle the others.
     */
    {{GPX_COPY_PREFETCHING, {12, 16}}, {GPX_COPY_STREAMING, {16, 16}}, {GPX_COPY_STREAMING, {16, 16}, true}},
};

void gpx_conveyor_init(gpx_conveyor *conveyor, gpx_device *device, gpx_direction direction, uint64_t expected_bytes,
                       gpx_copy_team *team) {
    /* Field by field: a small job should not pay for clearing the pieces. */
    conveyor->device = device;
    conveyor->direction = direction;
    conveyor->team = team;
    conveyor->expected_bytes = expected_bytes;
    conveyor->ring.count = 0;
    conveyor->is_tuned = false;
    conveyor->buffers_in_use = GPX_MOST_RING_BUFFERS;
    conveyor->ring_head = conveyor->ring_tail = 0;
    conveyor->begun = conveyor->handed_on = conveyor->ended = 0;
    conveyor->wants_room = conveyor->last_was_staged = conveyor->is_broken = false;
}

static uint64_t buffer_bytes(const gpx_conveyor *conveyor) {
    return conveyor->ring.buffers[0]->size;
}

static uint64_t ring_bytes(const gpx_conveyor *conveyor) {
    return conveyor->ring.count * buffer_bytes(conveyor);
}

static gpx_tuner *tuner_of(const gpx_conveyor *conveyor) {
    return &conveyor->device->context->tuner;
}

static gpx_status take_ring(gpx_conveyor *conveyor) {
    GPX_TRY(gpx_staging_take_ring(&conveyor->device->staging, conveyor->expected_bytes, &conveyor->ring));
    uint64_t piece_bytes = SMALLEST_PIECE;
    while (piece_bytes < gpx_min(LARGEST_PIECE, ring_bytes(conveyor) / 4) &&
           piece_bytes * PIECES_PER_TRANSFER < conveyor->expected_bytes)
        piece_bytes *= 2;
    conveyor->piece_bytes = piece_bytes;
    conveyor->is_tuned = conveyor->expected_bytes >= LEAST_WORTH_TUNING;
    if (conveyor->is_tuned)
        gpx_tuner_enter(tuner_of(conveyor), conveyor->direction);
    return GPX_OK;
}

static gpx_piece *piece_at(gpx_conveyor *conveyor, uint64_t number) {
    return &conveyor->pieces[number % GPX_BUFFER_EVENTS];
}

static CUevent event_of(const gpx_conveyor *conveyor, const gpx_piece *piece) {
    return conveyor->ring.buffers[0]->events[piece - conveyor->pieces];
}

static gpx_status note_link_start(gpx_stream *stream, gpx_stopwatch *stopwatch) {
    if (!stopwatch || stopwatch->link_started)
        return GPX_OK;
    stopwatch->link_started = true;
    return GPX_QUEUE(stream, cuEventRecord, stopwatch->link_start);
}

static bool can_go_direct(const gpx_conveyor *conveyor, const gpx_transfer *transfer) {
    return transfer->is_pinned && gpx_rows_suit_copy_engine(&transfer->host, conveyor->device->context) &&
           (conveyor->direction == GPX_UPLOAD || !gpx_is_pinned_read_only(transfer->host.first));
}

/* Managed memory is staged like any other, unless the copy threads may not touch it. */
static gpx_status check_off_limits(const gpx_conveyor *conveyor, const gpx_transfer *transfer, bool *is_off_limits) {
    gpx_place place = {GPX_MEMORY_PAGEABLE};
    if (!conveyor->device->context->limits.concurrent_managed_access && !transfer->is_pinned && transfer->loaded == 0)
        GPX_TRY(gpx_locate(transfer->host.first, 1, conveyor->device->name, &place));
    *is_off_limits = place.kind == GPX_MEMORY_MANAGED;
    return GPX_OK;
}

static void count_loaded(gpx_conveyor *conveyor, gpx_transfer *transfer, uint64_t size, bool staged) {
    gpx_counters *counters = &conveyor->device->counters;
    gpx_count(conveyor->direction == GPX_UPLOAD ? &counters->bytes_uploaded : &counters->bytes_downloaded, size);
    transfer->loaded += size;
    conveyor->last_was_staged = staged;
}

static gpx_status load_direct(gpx_conveyor *conveyor, gpx_transfer *transfer, bool is_managed) {
    GPX_TRY(note_link_start(transfer->stream, transfer->stopwatch));
    gpx_direct_copy copy = {conveyor->direction, transfer->host, is_managed, transfer->device, transfer->size};
    GPX_TRY(gpx_queue_direct(transfer->stream, &copy));
    count_loaded(conveyor, transfer, transfer->size, false);
    return GPX_OK;
}

static gpx_status start_on_link(gpx_conveyor *conveyor, const gpx_piece *piece) {
    GPX_TRY(note_link_start(piece->stream, piece->stopwatch));
    gpx_direct_copy copy = {conveyor->direction, gpx_one_row(piece->copy.packed, piece->copy.size), false,
                            piece->device, piece->copy.size};
    GPX_TRY(gpx_queue_direct(piece->stream, &copy));
    return GPX_QUEUE(piece->stream, cuEventRecord, event_of(conveyor, piece));
}

static gpx_status poll_link(const gpx_conveyor *conveyor, const gpx_piece *piece) {
    return GPX_DRIVER_POLL(conveyor->device->name, cuEventQuery, event_of(conveyor, piece));
}

static void start_on_host(gpx_conveyor *conveyor, gpx_piece *piece, gpx_copy_work work) {
    if (piece->stopwatch && piece->stopwatch->host_start == 0)
        piece->stopwatch->host_start = gpx_now();
    gpx_copiers_post(conveyor->device->context->copy_queue, &piece->task, &piece->copy, work, conveyor->team);
}

static bool poll_host(const gpx_piece *piece) {
    bool done = gpx_copy_task_is_done(&piece->task);
    if (done && piece->stopwatch)
        piece->stopwatch->host_end = gpx_now();
    return done;
}

static gpx_copy_method usual_method(const gpx_conveyor *conveyor) {
    uint64_t least = conveyor->direction == GPX_DOWNLOAD ? LEAST_WORTH_STREAMING_OUT : LEAST_WORTH_STREAMING_IN;
    return conveyor->expected_bytes >= least ? GPX_COPY_STREAMING : GPX_COPY_PLAIN;
}

static void tune(gpx_conveyor *conveyor, gpx_piece *piece) {
    bool is_untouched = conveyor->direction == GPX_DOWNLOAD && gpx_rows_look_untouched(&piece->copy);
    int guess = conveyor->team->saturates_memory ? GPX_CACHED_UPLOADS : GPX_STREAMED_UPLOADS;
    gpx_choice choice = gpx_tuner_choose(tuner_of(conveyor), conveyor->direction, is_untouched, guess);
    const variant *chosen = &variants[choice.faults_pages][choice.variant];
    conveyor->buffers_in_use = chosen->ring_buffers[conveyor->direction];
    if (conveyor->direction == GPX_UPLOAD) {
        piece->copy.method = chosen->upload_method;
    } else if (is_untouched && chosen->faults_while_copying) {
        /* Linux has just cleared each page, so it is in the cache. */
        piece->copy.method = GPX_COPY_PLAIN;
        piece->work = GPX_COPY_WHOLE;
    } else {
        piece->faults_ahead = is_untouched;
    }
}

/* Where in the ring the next piece can start. It must lie within one buffer, so `*size` may shrink. */
static uint64_t next_start(const gpx_conveyor *conveyor, uint64_t *size) {
    uint64_t start = conveyor->ring_head, left = buffer_bytes(conveyor) - start % buffer_bytes(conveyor);
    if (*size > left && left >= SMALLEST_PIECE)
        *size = left;
    else if (*size > left)
        start += left;
    bool is_past_use = start % ring_bytes(conveyor) / buffer_bytes(conveyor) >= conveyor->buffers_in_use;
    return is_past_use ? gpx_round_up(start, ring_bytes(conveyor)) : start;
}

/* Returns NULL if the ring has no room for the transfer's next piece. */
static gpx_piece *reserve_piece(gpx_conveyor *conveyor, const gpx_transfer *transfer) {
    uint64_t size = gpx_min(transfer->size - transfer->loaded, conveyor->piece_bytes);
    uint64_t start = next_start(conveyor, &size), end = gpx_round_up(start + size, PIECE_ALIGNMENT);
    conveyor->wants_room =
        conveyor->begun - conveyor->ended == GPX_BUFFER_EVENTS || end - conveyor->ring_tail > ring_bytes(conveyor);
    if (conveyor->wants_room)
        return NULL;

    const gpx_buffer *buffer = conveyor->ring.buffers[start % ring_bytes(conveyor) / buffer_bytes(conveyor)];
    bool unpack = conveyor->direction == GPX_DOWNLOAD;
    gpx_piece *piece = piece_at(conveyor, conveyor->begun);
    *piece = (gpx_piece){
        .copy = {transfer->host, transfer->loaded, size, buffer->bytes + start % buffer->size, unpack,
                 usual_method(conveyor)},
        .work = GPX_COPY_IN_SLICES,
        .stream = transfer->stream,
        .device = transfer->device + transfer->loaded,
        .stopwatch = transfer->stopwatch,
        .ring_end = end,
    };
    conveyor->ring_head = end;
    if (conveyor->is_tuned && size >= SMALLEST_PIECE)
        tune(conveyor, piece);
    return piece;
}

static void count_handed_on(gpx_conveyor *conveyor, const gpx_piece *piece, bool *moved) {
    if (conveyor->is_tuned)
        gpx_tuner_count(tuner_of(conveyor), piece->copy.size, gpx_now());
    conveyor->handed_on++;
    *moved = true;
}

static gpx_status queue_staged_uploads(gpx_conveyor *conveyor, bool *moved) {
    while (conveyor->handed_on < conveyor->begun) {
        gpx_piece *piece = piece_at(conveyor, conveyor->handed_on);
        if (!poll_host(piece))
            break;
        GPX_TRY(start_on_link(conveyor, piece));
        count_handed_on(conveyor, piece, moved);
    }
    return GPX_OK;
}

static gpx_status load_pieces(gpx_conveyor *conveyor, gpx_transfer *transfer, bool *moved) {
    for (gpx_piece *piece; transfer->loaded < transfer->size && (piece = reserve_piece(conveyor, transfer));) {
        *moved = true;
        conveyor->begun++;
        count_loaded(conveyor, transfer, piece->copy.size, true);
        if (conveyor->direction == GPX_DOWNLOAD) {
            GPX_TRY(start_on_link(conveyor, piece));
            if (piece->faults_ahead)
                start_on_host(conveyor, piece, GPX_FAULT_IN);
        } else {
            start_on_host(conveyor, piece, piece->work);
            GPX_TRY(queue_staged_uploads(conveyor, moved));
        }
    }
    return GPX_OK;
}

gpx_status gpx_conveyor_load(gpx_conveyor *conveyor, gpx_transfer *transfer, bool *moved) {
    if (transfer->loaded == transfer->size)
        return GPX_OK;
    bool is_off_limits;
    GPX_TRY(check_off_limits(conveyor, transfer, &is_off_limits));
    if (is_off_limits || can_go_direct(conveyor, transfer)) {
        *moved = true;
        return load_direct(conveyor, transfer, is_off_limits);
    }
    if (conveyor->ring.count == 0)
        GPX_TRY(take_ring(conveyor));
    gpx_status status = load_pieces(conveyor, transfer, moved);
    conveyor->is_broken = status != GPX_OK;
    return status;
}

static void end_oldest(gpx_conveyor *conveyor, bool *moved) {
    conveyor->ring_tail = piece_at(conveyor, conveyor->ended++)->ring_end;
    conveyor->wants_room = false;
    *moved = true;
}

static gpx_status advance_uploads(gpx_conveyor *conveyor, bool *moved) {
    GPX_TRY(queue_staged_uploads(conveyor, moved));
    /* Asking the driver is dear, and nobody waits for an upload but the piece that needs its room. */
    if (!conveyor->wants_room || conveyor->ended == conveyor->handed_on)
        return GPX_OK;
    GPX_TRY(poll_link(conveyor, piece_at(conveyor, conveyor->ended)));
    end_oldest(conveyor, moved);
    return GPX_OK;
}

static gpx_status advance_downloads(gpx_conveyor *conveyor, bool *moved) {
    for (;;) {
        while (conveyor->ended < conveyor->handed_on && poll_host(piece_at(conveyor, conveyor->ended)))
            end_oldest(conveyor, moved);
        if (conveyor->handed_on == conveyor->begun)
            return GPX_OK;
        gpx_piece *piece = piece_at(conveyor, conveyor->handed_on);
        if (!gpx_copy_task_is_done(&piece->task)) /* its pages are being faulted in */
            return GPX_OK;
        GPX_TRY(poll_link(conveyor, piece));
        start_on_host(conveyor, piece, piece->work);
        count_handed_on(conveyor, piece, moved);
    }
}

gpx_status gpx_conveyor_advance(gpx_conveyor *conveyor, bool *moved) {
    gpx_status status =
        conveyor->direction == GPX_UPLOAD ? advance_uploads(conveyor, moved) : advance_downloads(conveyor, moved);
    return status == GPX_NOT_READY ? GPX_OK : status;
}

void gpx_conveyor_close(gpx_conveyor *conveyor) {
    uint64_t waiting_since = 0;
    for (uint64_t number = conveyor->ended; number < conveyor->begun; number++)
        while (!gpx_copy_task_is_done(&piece_at(conveyor, number)->task))
            gpx_copiers_help_or_back_off(conveyor->team, &waiting_since);
    gpx_staging_give_back_ring(&conveyor->device->staging, &conveyor->ring);
    if (conveyor->is_tuned)
        gpx_tuner_leave(tuner_of(conveyor), conveyor->direction);
    conveyor->is_tuned = false;
    conveyor->ended = conveyor->handed_on = conveyor->begun;
}
