/* The public calls on modules. */
#include "base/fork.h"
#include "device/device.h"
#include "device/memory.h"
#include "kernel/function.h"
#include "kernel/loads.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static gpx_status create(gpx_module **module) {
    GPX_TRY(gpx_check_not_forked());
    *module = malloc(sizeof **module);
    if (!*module)
        return GPX_OUT_OF_HOST_MEMORY("a module");
    **module = (gpx_module){.lock = PTHREAD_MUTEX_INITIALIZER, .load_ended = PTHREAD_COND_INITIALIZER};
    return GPX_OK;
}

static gpx_status keep_if_made(gpx_status status, gpx_module **module) {
    if (status != GPX_OK) {
        gpx_module_release(*module);
        *module = NULL;
    }
    return status;
}

gpx_status gpx_module_from_image(const void *image, size_t size, gpx_module **module) {
    GPX_REQUIRE_AND_CLEAR(module);
    GPX_REQUIRE(image);
    GPX_TRY(create(module));
    return keep_if_made(gpx_code_from_image(&(*module)->code, image, size), module);
}

gpx_status gpx_module_from_file(const char *path, gpx_module **module) {
    GPX_REQUIRE_AND_CLEAR(module);
    GPX_REQUIRE(path);
    GPX_TRY(create(module));
    return keep_if_made(gpx_code_from_file(&(*module)->code, path), module);
}

gpx_status gpx_module_from_source(const char *source, const char *const *options, gpx_module **module) {
    GPX_REQUIRE_AND_CLEAR(module);
    GPX_REQUIRE(source);
    GPX_TRY(create(module));
    return keep_if_made(gpx_code_from_source(&(*module)->code, source, options), module);
}

gpx_status gpx_module_load(gpx_module *module, gpx_device *device) {
    GPX_REQUIRE(module);
    GPX_REQUIRE(device);
    GPX_ENTER(device->context);
    CUmodule handle;
    return gpx_module_handle(module, device->context, &handle);
}

gpx_status gpx_module_global(gpx_module *module, gpx_device *device, const char *name, void **address, size_t *size) {
    if (address)
        *address = NULL;
    if (size)
        *size = 0;
    GPX_REQUIRE(module);
    GPX_REQUIRE(device);
    GPX_REQUIRE(name);
    GPX_ENTER(device->context);
    CUmodule handle;
    GPX_TRY(gpx_module_handle(module, device->context, &handle));
    CUdeviceptr found;
    size_t found_size;
    gpx_status status = GPX_DRIVER_CALL(device->name, cuModuleGetGlobal, &found, &found_size, handle, name);
    if (status == GPX_ERROR_NOT_FOUND)
        gpx_error_reword("%s: %s has no variable named \"%s\"", device->name, module->code.name, name);
    GPX_TRY(status);
    if (address)
        *address = gpx_pointer(found);
    if (size)
        *size = found_size;
    return GPX_OK;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const gpx_kernel *)left)->name, ((const gpx_kernel *)right)->name);
}

/* With the lock held. Returns NULL if there is no memory. */
static gpx_kernel *find_or_add(gpx_module *module, const char *name) {
    gpx_kernel **node = tfind(&(gpx_kernel){.name = name}, &module->kernels, compare_names);
    if (node)
        return *node;
    gpx_kernel *kernel = gpx_kernel_create(module, name);
    if (!kernel || tsearch(kernel, &module->kernels, compare_names))
        return kernel;
    gpx_kernel_destroy(kernel);
    return NULL;
}

gpx_status gpx_module_kernel(gpx_module *module, const char *name, gpx_kernel **kernel) {
    GPX_REQUIRE_AND_CLEAR(kernel);
    GPX_REQUIRE(module);
    GPX_REQUIRE(name);
    GPX_TRY(gpx_check_not_forked());
    pthread_mutex_lock(&module->lock);
    *kernel = find_or_add(module, name);
    pthread_mutex_unlock(&module->lock);
    return *kernel ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a kernel");
}

static void destroy_node(void *kernel) {
    gpx_kernel_destroy(kernel);
}

void gpx_module_release(gpx_module *module) {
    if (!module || gpx_forked)
        return;
    gpx_module_unload(module);
    tdestroy(module->kernels, destroy_node);
    gpx_code_destroy(&module->code);
    pthread_cond_destroy(&module->load_ended);
    pthread_mutex_destroy(&module->lock);
    free(module);
}
