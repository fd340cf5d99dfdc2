#include "device/event.h"

#include "base/clock.h"

#include <stdlib.h>

static gpx_event *take_idle(gpx_context *context, bool timed) {
    pthread_mutex_lock(&context->lock);
    gpx_link *link = gpx_list_shift(&context->idle_events[timed]);
    pthread_mutex_unlock(&context->lock);
    return link ? GPX_OWNER_OF(link, gpx_event, link) : NULL;
}

gpx_status gpx_event_take(gpx_context *context, bool timed, gpx_event **event) {
    *event = take_idle(context, timed);
    if (*event)
        return GPX_OK;
    gpx_event *made = malloc(sizeof *made);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("an event");
    *made = (gpx_event){.context = context, .is_timed = timed};
    gpx_status status = GPX_DRIVER_CALL(context->name, cuEventCreate, &made->handle,
                                        timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    if (status == GPX_OK)
        *event = made;
    else
        free(made);
    return status;
}

static void destroy(gpx_event *event, bool alive) {
    if (alive)
        gpx_cuda.cuEventDestroy(event->handle);
    free(event);
}

void gpx_event_give_back(gpx_event *event) {
    if (!event)
        return;
    gpx_context *context = event->context;
    /* It is part of the capture until that ends, and the driver crashes if another thread records it meanwhile. */
    if (event->was_captured) {
        GPX_SCOPE(scope);
        destroy(event, gpx_scope_enter_to_clean(&scope, context));
        return;
    }
    pthread_mutex_lock(&context->lock);
    gpx_list_append(&context->idle_events[event->is_timed], &event->link);
    pthread_mutex_unlock(&context->lock);
}

gpx_status gpx_event_interval(const gpx_event *from, const gpx_event *to, uint64_t *nanoseconds) {
    float milliseconds;
    GPX_TRY(GPX_DRIVER_CALL(to->context->name, cuEventElapsedTime, &milliseconds, from->handle, to->handle));
    *nanoseconds = milliseconds > 0 ? (uint64_t)(milliseconds * (double)GPX_MILLISECOND) : 0;
    return GPX_OK;
}

void gpx_events_trim(gpx_context *context, bool alive) {
    for (gpx_event *event; (event = take_idle(context, false)) || (event = take_idle(context, true));)
        destroy(event, alive);
}
