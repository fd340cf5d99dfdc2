/* Recognising device code. The driver's loaders take no length, so what is cut short must be stopped here. */
#ifndef GPX_DRIVER_IMAGE_H
#define GPX_DRIVER_IMAGE_H

#include "base/arithmetic.h"

#include <gpx/status.h>

#define GPX_LARGEST_IMAGE (1024 * GPX_MIB)

typedef struct gpx_image {
    char *data; /* followed by a NUL */
    size_t size;
    int ptx_major, ptx_minor; /* 0 unless it is PTX */
} gpx_image;

/* Both check the bytes and copy them. Free `data` after a success. */
gpx_status gpx_image_copy(const void *bytes, size_t size, gpx_image *image);
gpx_status gpx_source_copy(const void *bytes, size_t size, gpx_image *source);

#endif
