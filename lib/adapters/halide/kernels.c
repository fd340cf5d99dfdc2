/* Halide's modules and launches. A gpx_module belongs to no context, so Halide's cache of them never goes stale. */
#include "halide/adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Halide caps registers so that its largest blocks can launch. libgpx takes no JIT options, so the cap goes into the
 * PTX, before the body of each entry. Returns text for free(), or NULL. */
static char *cap_registers(const char *ptx, unsigned registers, size_t *size) {
    char *text = NULL;
    FILE *capped = open_memstream(&text, size);
    if (!capped)
        return NULL;

    const char *entry, *body;
    while (registers && (entry = strstr(ptx, ".entry ")) && (body = strstr(entry, "\n{"))) {
        fprintf(capped, "%.*s\n.maxnreg %u", (int)(body - ptx), ptx, registers);
        ptx = body;
    }
    fputs(ptx, capped);

    int failed = ferror(capped);
    if (fclose(capped) != 0 || failed) {
        free(text);
        return NULL;
    }
    return text;
}

/* The device's own load happens at the first launch, outside the lock that Halide holds here for all devices. */
CUresult gpx_halide_load(gpx_module **module, const char *ptx, unsigned option_count, const int *options,
                         void **values) {
    unsigned registers = 0;
    for (unsigned i = 0; i < option_count; i++) {
        if (options[i] == CU_JIT_MAX_REGISTERS)
            registers = (unsigned)(uintptr_t)values[i];
    }

    size_t size;
    char *capped = cap_registers(ptx, registers, &size);
    if (!capped)
        return CUDA_ERROR_OUT_OF_MEMORY;
    gpx_status status = gpx_module_from_image(capped, size, module);
    free(capped);
    return gpx_halide_report(status);
}

CUresult gpx_halide_unload(gpx_module *module) {
    gpx_module_release(module);
    return CUDA_SUCCESS;
}

CUresult gpx_halide_find_kernel(gpx_kernel **kernel, gpx_module *module, const char *name) {
    return gpx_halide_report(gpx_module_kernel(module, name, kernel));
}

CUresult gpx_halide_launch(gpx_kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                           unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream native, void **params,
                           void **extra) {
    (void)native;
    (void)extra;
    gpx_stream *stream = gpx_halide_required_stream();
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    /* An empty region can give any of them as 0, which libgpx would read as 1. */
    if (!grid_y || !grid_z)
        return CUDA_SUCCESS;

    gpx_shape shape = {
        .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared_bytes = shared_bytes};
    return gpx_halide_report(gpx_launch(stream, kernel, &shape, params));
}
