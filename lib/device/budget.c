#include "device/budget.h"

#include "device/event.h"

void gpx_budget_offer(gpx_offer *offer, void *memory, gpx_stream *last_user) {
    if (!memory)
        return;
    gpx_context *context = last_user->device->context;
    *offer = (gpx_offer){context, memory, last_user};
    pthread_mutex_lock(&context->budget.lock);
    gpx_list_append(&context->budget.offers, &offer->link);
    pthread_mutex_unlock(&context->budget.lock);
}

void *gpx_budget_withdraw(gpx_offer *offer) {
    gpx_context *context = offer->context;
    if (!context)
        return NULL;
    pthread_mutex_lock(&context->budget.lock);
    void *memory = offer->memory;
    if (memory)
        gpx_list_remove(&offer->link);
    pthread_mutex_unlock(&context->budget.lock);
    offer->context = NULL;
    return memory;
}

/* With the lock held, as the holder may release its stream once it has withdrawn. */
static gpx_status take_oldest(gpx_context *context, gpx_event **unused, void **memory) {
    gpx_link *offers = &context->budget.offers;
    if (gpx_list_is_empty(offers))
        return GPX_OK;
    gpx_offer *offer = GPX_OWNER_OF(offers->next, gpx_offer, link);
    GPX_TRY(gpx_stream_record(offer->last_user, false, unused));
    gpx_list_remove(&offer->link);
    *memory = offer->memory;
    offer->memory = NULL;
    return GPX_OK;
}

void *gpx_budget_take(gpx_context *context) {
    gpx_event *unused = NULL;
    void *memory = NULL;
    gpx_error_mute();
    pthread_mutex_lock(&context->budget.lock);
    take_oldest(context, &unused, &memory);
    pthread_mutex_unlock(&context->budget.lock);
    gpx_error_unmute();
    /* This fails only if the work has failed, and so is over too. */
    if (memory)
        gpx_cuda.cuEventSynchronize(unused->handle);
    gpx_event_give_back(unused);
    return memory;
}
