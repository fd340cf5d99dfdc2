#include "transfer/peering.h"

#include <stdlib.h>

static void close_stream(CUstream stream) {
    if (!stream)
        return;
    gpx_cuda.cuStreamSynchronize(stream);
    gpx_cuda.cuStreamDestroy(stream);
}

static gpx_status open_stream(const gpx_context *context, CUstream *stream) {
    CUstream made;
    GPX_TRY(GPX_DRIVER_CALL(context->name, cuStreamCreateWithPriority, &made, CU_STREAM_NON_BLOCKING, 0));
    *stream = made;
    return GPX_OK;
}

static void destroy(gpx_attachment *attachment, bool alive) {
    gpx_peering *peering = GPX_OWNER_OF(attachment, gpx_peering, attachment);
    if (alive) {
        close_stream(peering->relay_stream);
        close_stream(peering->guard_stream);
    }
    gpx_staging_give_back(&peering->device->staging, peering->bounce);
    for (gpx_route *route; (route = peering->routes);) {
        peering->routes = route->next;
        free(route);
    }
    pthread_mutex_destroy(&peering->lock);
    free(peering);
}

static void trim(gpx_attachment *attachment) {
    gpx_peering *peering = GPX_OWNER_OF(attachment, gpx_peering, attachment);
    pthread_mutex_lock(&peering->lock);
    /* Every use of the buffer ends on this stream. */
    if (peering->bounce && gpx_cuda.cuStreamQuery(peering->relay_stream) == CUDA_SUCCESS) {
        gpx_staging_give_back(&peering->device->staging, peering->bounce);
        peering->bounce = NULL;
    }
    pthread_mutex_unlock(&peering->lock);
}

static gpx_status create(gpx_device *device) {
    gpx_context *context = device->context;
    GPX_ENTER(context);
    gpx_peering *made = malloc(sizeof *made);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("copies between devices");
    *made = (gpx_peering){
        .attachment = {.destroy = destroy, .trim = trim}, .device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    gpx_status status = open_stream(context, &made->relay_stream);
    if (status == GPX_OK)
        status = open_stream(context, &made->guard_stream);
    if (status == GPX_OK &&
        atomic_compare_exchange_strong(&context->peering, &(gpx_attachment *){NULL}, &made->attachment))
        gpx_context_attach(context, &made->attachment);
    else
        destroy(&made->attachment, true);
    return status;
}

gpx_status gpx_peering_of(gpx_device *device, gpx_peering **peering) {
    if (!device->context->peering)
        GPX_TRY(create(device));
    gpx_attachment *attachment = device->context->peering;
    *peering = GPX_OWNER_OF(attachment, gpx_peering, attachment);
    return GPX_OK;
}
