#include "kernel/function.h"

#include "device/device.h"
#include "kernel/loads.h"

#include <stdlib.h>
#include <string.h>

gpx_kernel *gpx_kernel_create(gpx_module *module, const char *name) {
    size_t name_bytes = strlen(name) + 1;
    gpx_kernel *kernel = malloc(sizeof *kernel + name_bytes);
    if (kernel)
        *kernel = (gpx_kernel){module, memcpy(kernel + 1, name, name_bytes)};
    return kernel;
}

void gpx_kernel_destroy(gpx_kernel *kernel) {
    for (gpx_function *function = kernel->functions, *next; function; function = next) {
        next = function->next;
        pthread_mutex_destroy(&function->raise_lock);
        free(function->parameters.sizes);
        free(function);
    }
    free(kernel);
}

/* The driver tells the number of parameters only by refusing the first index past them. */
static gpx_status read_signature(const gpx_context *context, CUfunction handle, gpx_signature *signature) {
    signature->is_known = gpx_cuda.cuFuncGetParamInfo != NULL;
    for (uint32_t capacity = 0; signature->is_known; signature->count++) {
        size_t offset, size;
        CUresult result = gpx_cuda.cuFuncGetParamInfo(handle, signature->count, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE)
            break;
        GPX_TRY(gpx_driver_result(result, "cuFuncGetParamInfo", context->name));
        if (signature->count == capacity) {
            capacity = 2 * capacity + 16;
            uint32_t *grown = realloc(signature->sizes, capacity * sizeof *grown);
            if (!grown)
                return GPX_OUT_OF_HOST_MEMORY("a kernel");
            signature->sizes = grown;
        }
        signature->sizes[signature->count] = (uint32_t)size;
    }
    return GPX_OK;
}

static gpx_status ask_driver(gpx_kernel *kernel, gpx_context *context, gpx_function *facts) {
    GPX_ENTER(context);
    CUmodule module;
    GPX_TRY(gpx_module_handle(kernel->module, context, &module));
    gpx_status status = GPX_DRIVER_CALL(context->name, cuModuleGetFunction, &facts->handle, module, kernel->name);
    if (status == GPX_ERROR_NOT_FOUND)
        gpx_error_reword("%s: %s has no kernel named \"%s\"; in CUDA C++, declare it extern \"C\"", context->name,
                         kernel->module->code.name, kernel->name);
    GPX_TRY(status);
    GPX_TRY(GPX_DRIVER_CALL(context->name, cuFuncGetAttribute, (int *)&facts->block_threads,
                            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, facts->handle));
    GPX_TRY(GPX_DRIVER_CALL(context->name, cuFuncGetAttribute, (int *)&facts->static_shared_bytes,
                            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, facts->handle));
    return read_signature(context, facts->handle, &facts->parameters);
}

/* With the lock held. Entries are reused and never unlinked, since readers may be passing through them. */
static gpx_function *vacant_entry(gpx_kernel *kernel) {
    gpx_function *entry = kernel->functions;
    while (entry && gpx_serial_is_live(entry->serial))
        entry = entry->next;
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (gpx_function){.next = kernel->functions, .raise_lock = PTHREAD_MUTEX_INITIALIZER};
        kernel->functions = entry;
    }
    return entry;
}

/* Leaves in `facts` the signature that is no longer needed. Returns NULL if there is no memory. */
static gpx_function *publish(gpx_kernel *kernel, const gpx_context *context, gpx_function *facts) {
    pthread_mutex_lock(&kernel->module->lock);
    gpx_function *entry = gpx_kernel_cached(kernel, context);
    if (!entry && (entry = vacant_entry(kernel))) {
        gpx_signature former = entry->parameters;
        entry->handle = facts->handle;
        entry->parameters = facts->parameters;
        entry->block_threads = facts->block_threads;
        entry->static_shared_bytes = facts->static_shared_bytes;
        entry->allowed_shared_bytes = 0;
        entry->serial = context->serial;
        facts->parameters = former;
    }
    pthread_mutex_unlock(&kernel->module->lock);
    return entry;
}

gpx_status gpx_kernel_look_up(gpx_kernel *kernel, gpx_context *context, gpx_function **function) {
    gpx_function facts = {0};
    gpx_status status = ask_driver(kernel, context, &facts);
    *function = status == GPX_OK ? publish(kernel, context, &facts) : NULL;
    free(facts.parameters.sizes);
    GPX_TRY(status);
    return *function ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a kernel");
}

gpx_status gpx_kernel_function(gpx_kernel *kernel, gpx_device *device, struct CUfunc_st **function) {
    GPX_REQUIRE_AND_CLEAR(function);
    GPX_REQUIRE(kernel);
    GPX_REQUIRE(device);
    GPX_TRY(gpx_context_check(device->context));
    gpx_function *found;
    GPX_TRY(gpx_kernel_resolve(kernel, device->context, &found));
    *function = found->handle;
    return GPX_OK;
}
