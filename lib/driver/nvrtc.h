/* Compiling CUDA C with NVRTC, which is found at run time. */
#ifndef GPX_DRIVER_NVRTC_H
#define GPX_DRIVER_NVRTC_H

#include <gpx/status.h>

typedef struct gpx_compiled {
    char *cubin; /* NULL if the target was a virtual architecture */
    char *ptx;
} gpx_compiled;

gpx_status gpx_nvrtc_load(void);

/* After gpx_nvrtc_load. `options` ends with NULL, and compute capability 9.0 is architecture 90. The caller frees both
 * results. */
gpx_status gpx_nvrtc_compile(const char *source, const char *name, const char *const *options, int architecture,
                             gpx_compiled *compiled);

#endif
