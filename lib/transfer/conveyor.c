#include "transfer/conveyor.h"

#include "base/arithmetic.h"
#include "base/clock.h"

/* Below the largest, each halving costs the link more; above the smallest, a short transfer's steps still overlap. */
#define LARGEST_PIECE (2 * GPX_MIB)
#define SMALLEST_PIECE (128 * GPX_KIB)
/* Less output than this fits the caches, and the caller finds it there. */
#define LEAST_WORTH_STREAMING_OUT (4 * GPX_MIB)
/* Less input than this reaches the device sooner if it is left in the cache. */
#define LEAST_WORTH_STREAMING_IN (32 * GPX_KIB)
/* With this much input, a piece has left its core's own cache by the time that the link reads it. */
#define LEAST_WORTH_CACHING_IN (64 * GPX_MIB)
/* More of the ring than this spills from the shared cache, and costs the threads time. */
#define MOST_CACHED_RING (24 * GPX_MIB)
enum { PIECES_PER_TRANSFER = 4, PIECE_ALIGNMENT = 256 };
enum { NARROWEST_DIRECT_ROW = 512 /* the copy engines crawl over narrow rows */ };

void gpx_conveyor_init(gpx_conveyor *conveyor, gpx_device *device, gpx_direction direction, uint64_t expected_bytes,
                       gpx_crew *crew) {
    /* Field by field: a small job should not pay for clearing the pieces. */
    conveyor->device = device;
    conveyor->direction = direction;
    conveyor->crew = crew;
    conveyor->expected_bytes = expected_bytes;
    conveyor->ring = NULL;
    conveyor->ring_head = conveyor->ring_tail = 0;
    conveyor->begun = conveyor->handed_on = conveyor->ended = 0;
    conveyor->wants_room = conveyor->last_was_staged = false;
}

static gpx_status take_ring(gpx_conveyor *conveyor) {
    GPX_TRY(gpx_staging_take(&conveyor->device->staging, conveyor->expected_bytes, &conveyor->ring));
    uint64_t piece_bytes = SMALLEST_PIECE;
    while (piece_bytes < gpx_min(LARGEST_PIECE, conveyor->ring->size / 4) &&
           piece_bytes * PIECES_PER_TRANSFER < conveyor->expected_bytes)
        piece_bytes *= 2;
    conveyor->piece_bytes = piece_bytes;
    return GPX_OK;
}

static gpx_piece *piece_at(gpx_conveyor *conveyor, uint64_t number) {
    return &conveyor->pieces[number % GPX_BUFFER_EVENTS];
}

static CUevent event_of(const gpx_conveyor *conveyor, const gpx_piece *piece) {
    return conveyor->ring->events[piece - conveyor->pieces];
}

static gpx_status note_link_start(gpx_stream *stream, gpx_stopwatch *stopwatch) {
    if (!stopwatch || stopwatch->link_started)
        return GPX_OK;
    stopwatch->link_started = true;
    return GPX_QUEUE(stream, cuEventRecord, stopwatch->link_start);
}

static gpx_status queue_copy(const gpx_conveyor *conveyor, gpx_stream *stream, char *host, CUdeviceptr device,
                             uint64_t size) {
    if (conveyor->direction == GPX_UPLOAD)
        return GPX_QUEUE(stream, cuMemcpyHtoDAsync, device, host, size);
    return GPX_QUEUE(stream, cuMemcpyDtoHAsync, host, device, size);
}

static gpx_status queue_rows(const gpx_conveyor *conveyor, const gpx_transfer *transfer) {
    const gpx_rows *rows = &transfer->host;
    CUDA_MEMCPY2D copy = {.WidthInBytes = rows->row_bytes, .Height = transfer->size / rows->row_bytes};
    if (conveyor->direction == GPX_UPLOAD) {
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = rows->first;
        copy.srcPitch = (size_t)rows->stride;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = transfer->device;
        copy.dstPitch = rows->row_bytes;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = transfer->device;
        copy.srcPitch = rows->row_bytes;
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = rows->first;
        copy.dstPitch = (size_t)rows->stride;
    }
    return GPX_QUEUE(transfer->stream, cuMemcpy2DAsync, &copy);
}

static bool can_go_direct(const gpx_conveyor *conveyor, const gpx_transfer *transfer) {
    const gpx_rows *rows = &transfer->host;
    bool suits_copy_engine = rows->row_bytes >= NARROWEST_DIRECT_ROW && rows->stride > (int64_t)rows->row_bytes &&
                             rows->stride <= conveyor->device->context->limits.pitch;
    return transfer->is_pinned && (gpx_rows_are_packed(rows) || suits_copy_engine);
}

static void count_loaded(gpx_conveyor *conveyor, gpx_transfer *transfer, uint64_t size, bool staged) {
    gpx_counters *counters = &conveyor->device->counters;
    gpx_count(conveyor->direction == GPX_UPLOAD ? &counters->bytes_uploaded : &counters->bytes_downloaded, size);
    transfer->loaded += size;
    conveyor->last_was_staged = staged;
}

static gpx_status load_direct(gpx_conveyor *conveyor, gpx_transfer *transfer) {
    GPX_TRY(note_link_start(transfer->stream, transfer->stopwatch));
    GPX_TRY(gpx_rows_are_packed(&transfer->host)
                ? queue_copy(conveyor, transfer->stream, transfer->host.first, transfer->device, transfer->size)
                : queue_rows(conveyor, transfer));
    count_loaded(conveyor, transfer, transfer->size, false);
    return GPX_OK;
}

static gpx_status start_on_link(gpx_conveyor *conveyor, const gpx_piece *piece) {
    GPX_TRY(note_link_start(piece->stream, piece->stopwatch));
    GPX_TRY(queue_copy(conveyor, piece->stream, piece->copy.packed, piece->device, piece->copy.size));
    return GPX_QUEUE(piece->stream, cuEventRecord, event_of(conveyor, piece));
}

static gpx_status poll_link(const gpx_conveyor *conveyor, const gpx_piece *piece) {
    return GPX_DRIVER_POLL(conveyor->device->name, cuEventQuery, event_of(conveyor, piece));
}

static void start_on_host(gpx_conveyor *conveyor, gpx_piece *piece) {
    if (piece->stopwatch && piece->stopwatch->host_start == 0)
        piece->stopwatch->host_start = gpx_now();
    gpx_copiers_post(&piece->task, &piece->copy, conveyor->crew);
}

static bool poll_host(const gpx_piece *piece) {
    bool done = gpx_copy_task_is_done(&piece->task);
    if (done && piece->stopwatch)
        piece->stopwatch->host_end = gpx_now();
    return done;
}

/* A thread fills the ring fastest with streaming stores. Once there are so many threads that memory holds them back, it
 * is better to keep the ring in the shared cache. */
static gpx_copy_method choose_method(const gpx_conveyor *conveyor) {
    if (conveyor->direction == GPX_DOWNLOAD)
        return conveyor->expected_bytes >= LEAST_WORTH_STREAMING_OUT ? GPX_COPY_STREAMING : GPX_COPY_PLAIN;
    if (conveyor->expected_bytes < LEAST_WORTH_STREAMING_IN)
        return GPX_COPY_PLAIN;
    bool is_memory_bound = conveyor->crew->saturates_memory && conveyor->expected_bytes >= LEAST_WORTH_CACHING_IN;
    return is_memory_bound ? GPX_COPY_PREFETCHING : GPX_COPY_STREAMING;
}

/* Returns NULL if the ring has no room for the transfer's next piece. */
static gpx_piece *reserve_piece(gpx_conveyor *conveyor, const gpx_transfer *transfer) {
    gpx_copy_method method = choose_method(conveyor);
    uint64_t ring_size = gpx_min(conveyor->ring->size, method == GPX_COPY_PREFETCHING ? MOST_CACHED_RING : UINT64_MAX);
    uint64_t size = gpx_min(transfer->size - transfer->loaded, conveyor->piece_bytes);
    uint64_t start = conveyor->ring_head;
    if (start % ring_size + size > ring_size)
        start = gpx_round_up(start, ring_size);
    uint64_t end = gpx_round_up(start + size, PIECE_ALIGNMENT);
    conveyor->wants_room =
        conveyor->begun - conveyor->ended == GPX_BUFFER_EVENTS || end - conveyor->ring_tail > ring_size;
    if (conveyor->wants_room)
        return NULL;

    bool unpack = conveyor->direction == GPX_DOWNLOAD;
    char *packed = conveyor->ring->bytes + start % ring_size;
    gpx_piece *piece = piece_at(conveyor, conveyor->begun);
    *piece = (gpx_piece){
        .copy = {transfer->host, transfer->loaded, size, packed, unpack, method},
        .stream = transfer->stream,
        .device = transfer->device + transfer->loaded,
        .stopwatch = transfer->stopwatch,
        .ring_end = end,
    };
    conveyor->ring_head = end;
    return piece;
}

static gpx_status queue_staged_uploads(gpx_conveyor *conveyor, bool *moved) {
    for (; conveyor->handed_on < conveyor->begun; conveyor->handed_on++) {
        gpx_piece *piece = piece_at(conveyor, conveyor->handed_on);
        if (!poll_host(piece))
            break;
        GPX_TRY(start_on_link(conveyor, piece));
        *moved = true;
    }
    return GPX_OK;
}

gpx_status gpx_conveyor_load(gpx_conveyor *conveyor, gpx_transfer *transfer, bool *moved) {
    if (transfer->loaded == transfer->size)
        return GPX_OK;
    if (can_go_direct(conveyor, transfer)) {
        *moved = true;
        return load_direct(conveyor, transfer);
    }
    if (!conveyor->ring)
        GPX_TRY(take_ring(conveyor));
    for (gpx_piece *piece; transfer->loaded < transfer->size && (piece = reserve_piece(conveyor, transfer));) {
        *moved = true;
        conveyor->begun++;
        count_loaded(conveyor, transfer, piece->copy.size, true);
        if (conveyor->direction == GPX_DOWNLOAD) {
            GPX_TRY(start_on_link(conveyor, piece));
        } else {
            start_on_host(conveyor, piece);
            GPX_TRY(queue_staged_uploads(conveyor, moved));
        }
    }
    return GPX_OK;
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
        GPX_TRY(poll_link(conveyor, piece));
        start_on_host(conveyor, piece);
        conveyor->handed_on++;
        *moved = true;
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
            gpx_copiers_help_or_back_off(conveyor->crew, &waiting_since);
    gpx_staging_give_back(&conveyor->device->staging, conveyor->ring);
    conveyor->ring = NULL;
    conveyor->ended = conveyor->handed_on = conveyor->begun;
}
