#include "device/staging.h"

#include "base/arithmetic.h"
#include "device/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Past this, further copies at the same time get the smallest size: slower, but none has to wait for another. */
#define BUDGET (112 * GPX_MIB)

/* In the largest, what a core has copied leaves its own cache before the link comes round to it again. */
static const uint64_t sizes[GPX_BUFFER_SIZES] = {256 * GPX_KIB, 2 * GPX_MIB, 32 * GPX_MIB};
enum { LARGEST_CLASS = GPX_BUFFER_SIZES - 1 };

void gpx_staging_init(gpx_staging *staging, gpx_context *context) {
    staging->context = context;
    for (int size_class = 0; size_class < GPX_BUFFER_SIZES; size_class++)
        gpx_list_init(&staging->idle[size_class]);
}

/* The smallest idle buffer from that class to the largest. */
static gpx_buffer *take_idle(gpx_staging *staging, int size_class, int largest_class) {
    gpx_link *link = NULL;
    pthread_mutex_lock(&staging->context->lock);
    for (; size_class <= largest_class && !link; size_class++)
        link = gpx_list_shift(&staging->idle[size_class]);
    pthread_mutex_unlock(&staging->context->lock);
    return link ? GPX_OWNER_OF(link, gpx_buffer, link) : NULL;
}

static bool reserve(gpx_staging *staging, int size_class) {
    uint64_t size = sizes[size_class];
    for (uint64_t held = staging->bytes; held + size <= BUDGET;)
        if (atomic_compare_exchange_weak(&staging->bytes, &held, held + size))
            return true;
    return false;
}

static void destroy(gpx_staging *staging, gpx_buffer *buffer, bool alive) {
    for (int i = 0; alive && i < GPX_BUFFER_EVENTS && buffer->events[i]; i++)
        gpx_cuda.cuEventDestroy(buffer->events[i]);
    if (buffer->bytes)
        gpx_pages_free(buffer->bytes, buffer->size, alive);
    staging->bytes -= buffer->size;
    free(buffer);
}

static gpx_status equip(const gpx_context *context, gpx_buffer *buffer) {
    void *pages;
    GPX_TRY(gpx_pages_allocate(context, buffer->size, &pages));
    buffer->bytes = pages;
    /* After a fork, older kernels would move our next write to a copy of the page that the GPU does not see. */
    madvise(pages, buffer->size, MADV_DONTFORK);
    for (int i = 0; i < GPX_BUFFER_EVENTS; i++)
        GPX_TRY(GPX_DRIVER_CALL(context->name, cuEventCreate, &buffer->events[i], CU_EVENT_DISABLE_TIMING));
    return GPX_OK;
}

static gpx_status create_reserved(gpx_staging *staging, int size_class, gpx_buffer **buffer) {
    gpx_buffer *made = malloc(sizeof *made);
    if (!made) {
        staging->bytes -= sizes[size_class];
        return GPX_OUT_OF_HOST_MEMORY("a staging buffer");
    }
    *made = (gpx_buffer){.size = sizes[size_class], .size_class = size_class};
    gpx_status status = equip(staging->context, made);
    if (status == GPX_OK)
        *buffer = made;
    else
        destroy(staging, made, true);
    return status;
}

static int class_for(uint64_t size) {
    int size_class = 0;
    while (size_class < LARGEST_CLASS && sizes[size_class] < size)
        size_class++;
    return size_class;
}

static gpx_status take(gpx_staging *staging, int size_class, int largest_class, gpx_buffer **buffer) {
    for (; !(*buffer = take_idle(staging, size_class, largest_class)); size_class--) {
        if (size_class == 0) {
            staging->bytes += sizes[0];
            return create_reserved(staging, 0, buffer);
        }
        if (reserve(staging, size_class))
            return create_reserved(staging, size_class, buffer);
    }
    return GPX_OK;
}

gpx_status gpx_staging_take(gpx_staging *staging, uint64_t wanted, gpx_buffer **buffer) {
    return take(staging, class_for(wanted), LARGEST_CLASS, buffer);
}

gpx_status gpx_staging_take_to_keep(gpx_staging *staging, uint64_t wanted, gpx_buffer **buffer) {
    return take(staging, class_for(wanted), class_for(wanted), buffer);
}

void gpx_staging_give_back(gpx_staging *staging, gpx_buffer *buffer) {
    if (!buffer)
        return;
    pthread_mutex_lock(&staging->context->lock);
    gpx_list_append(&staging->idle[buffer->size_class], &buffer->link);
    pthread_mutex_unlock(&staging->context->lock);
}

void gpx_staging_trim(gpx_staging *staging, bool alive) {
    for (gpx_buffer *buffer; (buffer = take_idle(staging, 0, LARGEST_CLASS));)
        destroy(staging, buffer, alive);
}
