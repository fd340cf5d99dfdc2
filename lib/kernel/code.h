/* What a module is made from, an image or source, and how that gets into a context. */
#ifndef GPX_KERNEL_CODE_H
#define GPX_KERNEL_CODE_H

#include "device/context.h"
#include "driver/image.h"

typedef struct gpx_code {
    gpx_image image;
    char *name;     /* for messages */
    char **options; /* ends with NULL; NULL itself unless the image is source */

    pthread_mutex_t lock;
    struct gpx_build *builds; /* under `lock`: one for each architecture */
} gpx_code;

/* Each fills a zeroed gpx_code. Destroy it after a failure too. */
gpx_status gpx_code_from_image(gpx_code *code, const void *image, size_t size);
gpx_status gpx_code_from_source(gpx_code *code, const char *source, const char *const *options);
gpx_status gpx_code_from_file(gpx_code *code, const char *path);
void gpx_code_destroy(gpx_code *code);

/* With the context current. */
gpx_status gpx_code_load(gpx_code *code, const gpx_context *context, CUmodule *module);

#endif
