#include "device/stream_pool.h"

#include "base/fork.h"
#include "device/stream.h"

enum { DRAINING_STREAMS_TO_ASK = 4 /* asking more would cost as much as a new stream */ };

static gpx_stream closed_mark;
#define CLOSED (&closed_mark)

static _Atomic(gpx_stream *) *own_place(gpx_stream_pool *pool, int priority) {
    static atomic_uint threads_seen;
    static _Thread_local unsigned thread_number;
    if (thread_number == 0)
        thread_number = ++threads_seen;
    return &pool->shelves[thread_number % GPX_SHELVES].streams[priority];
}

static gpx_stream *take_from_shelf(_Atomic(gpx_stream *) *place) {
    gpx_stream *stream = *place;
    return stream && stream != CLOSED && atomic_compare_exchange_strong(place, &stream, NULL) ? stream : NULL;
}

/* With the lock held. */
static void list(gpx_stream_pool *pool, gpx_stream *stream) {
    gpx_link *lists = gpx_stream_may_have_work(stream) ? pool->draining : pool->idle;
    gpx_list_append(&lists[stream->priority], &stream->link);
    pool->listed++;
}

static gpx_stream *take_from_list(gpx_stream_pool *pool, gpx_link *streams) {
    pthread_mutex_lock(&pool->lock);
    gpx_link *link = gpx_list_shift(streams);
    pool->listed -= link != NULL;
    pthread_mutex_unlock(&pool->lock);
    return link ? GPX_OWNER_OF(link, gpx_stream, link) : NULL;
}

/* With the lock held: moves what is on the shelves to the lists, and leaves `mark` there. */
static void sweep_shelves(gpx_stream_pool *pool, gpx_stream *mark) {
    for (gpx_shelf *shelf = pool->shelves; shelf < pool->shelves + GPX_SHELVES; shelf++) {
        for (int priority = 0; priority < GPX_PRIORITIES; priority++) {
            gpx_stream *stream = atomic_exchange(&shelf->streams[priority], mark);
            if (stream && stream != CLOSED)
                list(pool, stream);
        }
    }
}

/* Puts a stream on the lists, or with NULL writes one off. This may end the device. */
static void settle(gpx_device *device, gpx_stream *stream) {
    gpx_stream_pool *pool = &device->streams;
    pthread_mutex_lock(&pool->lock);
    if (stream)
        list(pool, stream);
    else
        pool->total--;
    bool lets_go = pool->holds_count && pool->listed == pool->total;
    if (lets_go) {
        pool->holds_count = false;
        sweep_shelves(pool, NULL);
    }
    pthread_mutex_unlock(&pool->lock);
    if (lets_go)
        gpx_device_release(device);
}

/* With the context current. Leaves `*found` NULL unless the oldest draining stream has finished. */
static gpx_status ask_oldest(gpx_stream_pool *pool, int priority, gpx_stream **found, bool *any) {
    gpx_stream *stream = take_from_list(pool, &pool->draining[priority]);
    *any = stream != NULL;
    if (!stream)
        return GPX_OK;
    gpx_status status = GPX_DRIVER_POLL(stream->device->name, cuStreamQuery, stream->handle);
    if (status == GPX_OK) {
        stream->has_work = stream->is_exposed = false;
        *found = stream;
        return GPX_OK;
    }
    settle(stream->device, stream);
    return status == GPX_NOT_READY ? GPX_OK : status;
}

static gpx_status find_or_create(gpx_device *device, int priority, gpx_stream **stream) {
    gpx_stream_pool *pool = &device->streams;
    *stream = take_from_list(pool, &pool->idle[priority]);
    for (int shelf = 0; shelf < GPX_SHELVES && !*stream; shelf++)
        *stream = take_from_shelf(&pool->shelves[shelf].streams[priority]);
    if (*stream)
        return GPX_OK;

    GPX_ENTER(device->context);
    bool any = true;
    for (int asked = 0; asked < DRAINING_STREAMS_TO_ASK && any && !*stream; asked++)
        GPX_TRY(ask_oldest(pool, priority, stream, &any));
    if (*stream)
        return GPX_OK;

    GPX_TRY(gpx_stream_create(device, priority, stream));
    pthread_mutex_lock(&pool->lock);
    pool->total++;
    pthread_mutex_unlock(&pool->lock);
    return GPX_OK;
}

gpx_status gpx_stream_acquire(gpx_device *device, uint32_t flags, gpx_stream **stream) {
    GPX_REQUIRE_AND_CLEAR(stream);
    GPX_REQUIRE(device);
    GPX_REQUIRE_FLAGS(flags, GPX_STREAM_HIGH_PRIORITY);
    GPX_TRY(gpx_context_check(device->context));
    int priority = (flags & GPX_STREAM_HIGH_PRIORITY) != 0;
    *stream = take_from_shelf(own_place(&device->streams, priority));
    if (!*stream)
        GPX_TRY(find_or_create(device, priority, stream));
    (*stream)->is_leased = true;
    return GPX_OK;
}

void gpx_stream_release(gpx_stream *stream) {
    if (!stream || gpx_forked)
        return;
    if (stream->is_wrapped) {
        gpx_stream_unwrap(stream);
        return;
    }
    /* A second release would list the stream twice, and so lease it to two holders. */
    if (!stream->is_leased)
        return;
    stream->is_leased = false;
    gpx_device *device = stream->device;
    if (gpx_stream_may_have_work(stream) ||
        !atomic_compare_exchange_strong(own_place(&device->streams, stream->priority), &(gpx_stream *){NULL}, stream))
        settle(device, stream);
}

void gpx_stream_pool_init(gpx_stream_pool *pool) {
    pthread_mutex_init(&pool->lock, NULL);
    for (int priority = 0; priority < GPX_PRIORITIES; priority++) {
        gpx_list_init(&pool->idle[priority]);
        gpx_list_init(&pool->draining[priority]);
    }
}

bool gpx_stream_pool_inherit_count(gpx_stream_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    sweep_shelves(pool, CLOSED);
    bool inherits = pool->listed < pool->total;
    pool->holds_count = inherits;
    if (!inherits)
        sweep_shelves(pool, NULL);
    pthread_mutex_unlock(&pool->lock);
    return inherits;
}

static void discard(gpx_stream *stream, bool alive) {
    gpx_device *device = stream->device;
    gpx_stream_destroy(stream, alive);
    settle(device, NULL);
}

void gpx_stream_pool_trim(gpx_stream_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    sweep_shelves(pool, pool->holds_count ? CLOSED : NULL);
    uint64_t listed = pool->listed;
    pthread_mutex_unlock(&pool->lock);

    for (int priority = 0; priority < GPX_PRIORITIES; priority++) {
        for (uint64_t i = 0; i < listed; i++) {
            gpx_stream *stream = take_from_list(pool, &pool->idle[priority]);
            bool any = true;
            if (!stream && (ask_oldest(pool, priority, &stream, &any) != GPX_OK || !any))
                break;
            if (stream)
                discard(stream, true);
        }
    }
}

void gpx_stream_pool_destroy(gpx_stream_pool *pool, bool alive) {
    pthread_mutex_lock(&pool->lock);
    sweep_shelves(pool, CLOSED);
    pthread_mutex_unlock(&pool->lock);
    /* Over and over, since the destructor of a stream's slot may lease another. */
    while (pool->listed > 0) {
        for (int priority = 0; priority < GPX_PRIORITIES; priority++) {
            for (gpx_stream *stream; (stream = take_from_list(pool, &pool->draining[priority]));)
                discard(stream, alive);
            for (gpx_stream *stream; (stream = take_from_list(pool, &pool->idle[priority]));)
                discard(stream, alive);
        }
    }
    pthread_mutex_destroy(&pool->lock);
}
