/* Reading the names that people give to devices. Pure: the driver has no part in it. */
#ifndef GPX_DEVICE_SELECTION_H
#define GPX_DEVICE_SELECTION_H

#include <gpx/device.h>

#include <stdbool.h>

typedef struct gpx_catalogue {
    gpx_device_info *devices;
    int count;
} gpx_catalogue;

bool gpx_selection_is_blank(const char *list);

/* As gpx_device_find and gpx_device_select, but a NULL list is a blank one. A failure leaves `count` as it was. */
gpx_status gpx_catalogue_find(const gpx_catalogue *catalogue, const char *text, int *index);
gpx_status gpx_catalogue_select(const gpx_catalogue *catalogue, const char *list, int *indices, int capacity,
                                int *count);

#endif
