/* The per-(context, module) cache. */
#ifndef GPX_KERNEL_LOADS_H
#define GPX_KERNEL_LOADS_H

#include "kernel/code.h"

#include <gpx/kernel.h>

struct gpx_module {
    gpx_code code;
    pthread_mutex_t lock; /* guards the rest, and is never held over a driver call */
    pthread_cond_t load_ended;
    struct gpx_load *loads;
    void *kernels; /* a search tree by name */
};

/* The module in a context, which is current. Loads it if need be. */
gpx_status gpx_module_handle(gpx_module *module, gpx_context *context, CUmodule *handle);

/* Unloads the module everywhere. */
void gpx_module_unload(gpx_module *module);

#endif
