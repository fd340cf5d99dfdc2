/* A partition is a green context's streams. The green context is never made current: only one thread could have it. */
#include "device/device.h"

#include <stdio.h>

static gpx_status create_part(gpx_device *device, gpx_split *split, int position, gpx_device **part) {
    GPX_TRY(gpx_device_create_part(device, part));
    (*part)->split = gpx_split_retain(split);
    (*part)->green = split->parts[position];
    (*part)->multiprocessors = split->multiprocessors;
    snprintf((*part)->name, sizeof(*part)->name, "partition %d of %s", position, device->context->name);
    return GPX_OK;
}

gpx_status gpx_device_partition(gpx_device *device, int count, gpx_device **parts) {
    GPX_REQUIRE(parts);
    for (int i = 0; i < count; i++)
        parts[i] = NULL;
    GPX_REQUIRE(device);
    GPX_ENTER(device->context);
    if (device->green || !device->retains_primary)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: only a whole device from gpx_device_open can be partitioned",
                        device->name);
    gpx_split *split;
    GPX_TRY(gpx_split_take(device->context, count, &split));

    gpx_status status = GPX_OK;
    for (int i = 0; i < count && status == GPX_OK; i++)
        status = create_part(device, split, i, &parts[i]);
    gpx_split_give_back(split);
    for (int i = 0; i < count && status != GPX_OK; i++) {
        gpx_device_release(parts[i]);
        parts[i] = NULL;
    }
    return status;
}
