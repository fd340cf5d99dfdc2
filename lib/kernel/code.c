#include "kernel/code.h"

#include "base/file.h"
#include "driver/nvrtc.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct gpx_build {
    struct gpx_build *next;
    int architecture;
    pthread_mutex_t lock; /* held while compiling, so that devices of one architecture wait for one compilation */
    gpx_compiled compiled;
} gpx_build;

static gpx_status start(gpx_code *code, const char *name) {
    pthread_mutex_init(&code->lock, NULL);
    code->name = strdup(name);
    return code->name ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a module");
}

static gpx_status copy_source(gpx_code *code, const char *source, size_t size, const char *const *options) {
    GPX_TRY(gpx_source_copy(source, size, &code->image));
    size_t count = 0;
    while (options && options[count])
        count++;
    code->options = calloc(count + 1, sizeof *code->options);
    if (!code->options)
        return GPX_OUT_OF_HOST_MEMORY("a module");
    for (size_t i = 0; i < count; i++) {
        code->options[i] = strdup(options[i]);
        if (!code->options[i])
            return GPX_OUT_OF_HOST_MEMORY("a module");
    }
    return gpx_nvrtc_load();
}

gpx_status gpx_code_from_image(gpx_code *code, const void *image, size_t size) {
    GPX_TRY(start(code, "the module"));
    return gpx_image_copy(image, size, &code->image);
}

gpx_status gpx_code_from_source(gpx_code *code, const char *source, const char *const *options) {
    GPX_TRY(start(code, "source.cu"));
    return copy_source(code, source, strlen(source), options);
}

static gpx_status copy_source_file(gpx_code *code, const char *source, size_t size) {
    /* Absolute, since the working directory may change before the first use compiles it. */
    char path[PATH_MAX], include[sizeof "--include-path=" + PATH_MAX];
    if (!realpath(code->name, path))
        return GPX_FAIL(GPX_ERROR_NOT_FOUND, "cannot find its folder: %m");
    snprintf(include, sizeof include, "--include-path=%s", dirname(path));
    return copy_source(code, source, size, (const char *[]){include, NULL});
}

gpx_status gpx_code_from_file(gpx_code *code, const char *path) {
    GPX_TRY(start(code, path));
    char *bytes;
    size_t size;
    GPX_TRY(gpx_read_file(path, GPX_LARGEST_IMAGE, &bytes, &size));
    const char *extension = strrchr(path, '.');
    gpx_status status = extension && strcasecmp(extension, ".cu") == 0 ? copy_source_file(code, bytes, size)
                                                                       : gpx_image_copy(bytes, size, &code->image);
    free(bytes);
    if (status != GPX_OK)
        gpx_error_reword("%s: %s", path, gpx_last_error());
    return status;
}

void gpx_code_destroy(gpx_code *code) {
    for (gpx_build *build; (build = code->builds);) {
        code->builds = build->next;
        pthread_mutex_destroy(&build->lock);
        free(build->compiled.cubin);
        free(build->compiled.ptx);
        free(build);
    }
    for (char **option = code->options; option && *option; option++)
        free(*option);
    free(code->options);
    free(code->name);
    free(code->image.data);
    pthread_mutex_destroy(&code->lock);
}

/* Returns NULL if there is no memory. */
static gpx_build *build_for(gpx_code *code, int architecture) {
    pthread_mutex_lock(&code->lock);
    gpx_build *build = code->builds;
    while (build && build->architecture != architecture)
        build = build->next;
    if (!build && (build = malloc(sizeof *build))) {
        *build = (gpx_build){code->builds, architecture, PTHREAD_MUTEX_INITIALIZER};
        code->builds = build;
    }
    pthread_mutex_unlock(&code->lock);
    return build;
}

static gpx_status compile_once(gpx_code *code, const gpx_context *context, const gpx_compiled **compiled) {
    gpx_build *build = build_for(code, context->info.compute_major * 10 + context->info.compute_minor);
    if (!build)
        return GPX_OUT_OF_HOST_MEMORY("a compilation");
    pthread_mutex_lock(&build->lock);
    gpx_status status = build->compiled.ptx
                            ? GPX_OK
                            : gpx_nvrtc_compile(code->image.data, code->name, (const char *const *)code->options,
                                                build->architecture, &build->compiled);
    pthread_mutex_unlock(&build->lock);
    if (status != GPX_OK)
        gpx_error_reword("%s: %s", context->name, gpx_last_error());
    *compiled = &build->compiled;
    return status;
}

typedef struct jit_log {
    char text[GPX_ERROR_TEXT_BYTES - 1024];
} jit_log;

static CUresult load_image(const char *image, CUmodule *module, jit_log *log) {
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log->text, (void *)(sizeof log->text - 1)};
    *log = (jit_log){0};
    return gpx_cuda.cuModuleLoadDataEx(module, image, GPX_LENGTH(options), options, values);
}

static gpx_status explain(const gpx_code *code, const gpx_context *context, CUresult result, const jit_log *log) {
    gpx_status status = gpx_driver_failure(result, "cuModuleLoadDataEx", context->name);
    if (status == GPX_ERROR_FAULT)
        return status;
    char cause[256] = "";
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION && code->image.ptx_major > 0)
        snprintf(cause, sizeof cause,
                 "; its PTX version %d.%d is too new for this CUDA %d.%d driver: update the driver, or supply a cubin",
                 code->image.ptx_major, code->image.ptx_minor, gpx_driver_major(), gpx_driver_minor());
    else if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        snprintf(cause, sizeof cause, "; its PTX is too new for this CUDA %d.%d driver: update the driver",
                 gpx_driver_major(), gpx_driver_minor());
    else if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        snprintf(cause, sizeof cause, "; it has no code for sm_%d%d: build it for that, or as PTX",
                 context->info.compute_major, context->info.compute_minor);
    gpx_error_reword("cannot load %s on %s%s%s%s", code->name, gpx_last_error(), cause, log->text[0] ? "\n" : "",
                     log->text);
    return status;
}

gpx_status gpx_code_load(gpx_code *code, const gpx_context *context, CUmodule *module) {
    jit_log log;
    CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (code->options) {
        const gpx_compiled *compiled;
        GPX_TRY(compile_once(code, context, &compiled));
        /* The cubin first, since a driver that is older than NVRTC cannot read its PTX. */
        if (compiled->cubin)
            result = load_image(compiled->cubin, module, &log);
        if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
            result = load_image(compiled->ptx, module, &log);
    } else {
        result = load_image(code->image.data, module, &log);
    }
    return result == CUDA_SUCCESS ? GPX_OK : explain(code, context, result, &log);
}
