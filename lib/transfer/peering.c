#include "transfer/peering.h"

#include <stdlib.h>

static void destroy(gpx_attachment *attachment, bool alive) {
    gpx_peering *peering = GPX_OWNER_OF(attachment, gpx_peering, attachment);
    if (alive) {
        gpx_cuda.cuStreamSynchronize(peering->relay_stream);
        gpx_cuda.cuStreamDestroy(peering->relay_stream);
    }
    gpx_staging_give_back(&peering->device->staging, peering->bounce);
    for (gpx_route *route; (route = peering->routes);) {
        peering->routes = route->next;
        free(route);
    }
    pthread_mutex_destroy(&peering->lock);
    free(peering);
}

static gpx_status create(gpx_device *device) {
    gpx_context *context = device->context;
    GPX_ENTER(context);
    gpx_peering *made = malloc(sizeof *made);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("copies between devices");
    *made = (gpx_peering){.attachment.destroy = destroy, .device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    gpx_status status =
        GPX_DRIVER_CALL(context->name, cuStreamCreateWithPriority, &made->relay_stream, CU_STREAM_NON_BLOCKING, 0);
    if (status != GPX_OK)
        free(made);
    else if (atomic_compare_exchange_strong(&context->peering, &(gpx_attachment *){NULL}, &made->attachment))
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
