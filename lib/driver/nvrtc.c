#include "driver/nvrtc.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "driver/nvrtc_calls.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int nvrtcResult; /* 0 is success */
typedef struct _nvrtcProgram *nvrtcProgram;

static struct {
#define DECLARE(name, ...) nvrtcResult (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    GPX_NVRTC_CALLS(DECLARE)
#undef DECLARE
} nvrtc;

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static bool loaded; /* under `load_lock` */

enum { HEADER_FOLDERS = 2 };
static char header_options[HEADER_FOLDERS][PATH_MAX + 64];

static void *open_library(void) {
    static const char *const usual[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so",
                                        "/usr/local/cuda/lib64/libnvrtc.so"};
    const char *chosen = secure_getenv("GPX_NVRTC");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
    void *library = NULL;
    for (size_t i = 0; !library && i < GPX_LENGTH(usual); i++)
        library = dlopen(usual[i], RTLD_NOW | RTLD_LOCAL);
    return library;
}

static bool find_calls(void *library) {
    bool found = true;
#define FIND(name, ...) found = found && (nvrtc.name = dlsym(library, #name));
    GPX_NVRTC_CALLS(FIND)
#undef FIND
    return found;
}

/* NVRTC has no headers of its own. The toolkit's lie beside its folder, and from CUDA 13 libcu++ in one of theirs. */
static void name_header_folders(void) {
    static const char *const folders[HEADER_FOLDERS] = {"include", "include/cccl"};
    Dl_info library;
    char path[PATH_MAX];
    bool is_found = dladdr((void *)nvrtc.nvrtcCompileProgram, &library) && realpath(library.dli_fname, path);
    const char *folder = is_found ? dirname(path) : "/usr/local/cuda/lib64";
    for (int i = 0; i < HEADER_FOLDERS; i++)
        snprintf(header_options[i], sizeof header_options[i], "--include-path=%s/../%s", folder, folders[i]);
}

static gpx_status load(void) {
    void *library = open_library();
    loaded = library && find_calls(library);
    if (loaded) {
        name_header_folders();
        return GPX_OK;
    }
    gpx_error_set(0,
                  "compiling CUDA C needs NVRTC, which was not found (%s): install it from the CUDA toolkit, set "
                  "GPX_NVRTC to the path of libnvrtc.so, or use PTX",
                  dlerror());
    if (library)
        dlclose(library);
    return GPX_ERROR_UNSUPPORTED;
}

gpx_status gpx_nvrtc_load(void) {
    pthread_mutex_lock(&load_lock);
    gpx_status status = loaded ? GPX_OK : load();
    pthread_mutex_unlock(&load_lock);
    return status;
}

static gpx_status check(nvrtcResult result) {
    return result == 0 ? GPX_OK : GPX_FAIL(GPX_ERROR_COMPILE, "NVRTC failed with error %d", result);
}

/* For a GPU that is newer than NVRTC, the target is the newest virtual one, which the driver finishes. */
static gpx_status choose_target(int architecture, char *option, size_t option_size) {
    int count = 0;
    GPX_TRY(check(nvrtc.nvrtcGetNumSupportedArchs(&count)));
    int *supported = calloc((size_t)count, sizeof *supported);
    if (!supported)
        return GPX_OUT_OF_HOST_MEMORY("a compilation");
    gpx_status status = check(nvrtc.nvrtcGetSupportedArchs(supported));
    int best = 0;
    for (int i = 0; i < count; i++)
        if (supported[i] <= architecture && supported[i] > best)
            best = supported[i];
    free(supported);
    GPX_TRY(status);
    if (best == 0)
        return GPX_FAIL(GPX_ERROR_UNSUPPORTED, "this NVRTC is too new for sm_%d: set GPX_NVRTC to an older one",
                        architecture);
    snprintf(option, option_size, "-arch=%s_%d", best == architecture ? "sm" : "compute", best);
    return GPX_OK;
}

static bool names_a_target(const char *option) {
    return strncmp(option, "-arch", strlen("-arch")) == 0 ||
           strncmp(option, "--gpu-architecture", strlen("--gpu-architecture")) == 0;
}

/* Leaves `*output` NULL if there is none. */
static gpx_status fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                        nvrtcResult (*get)(nvrtcProgram, char *), char **output) {
    size_t size = 0;
    GPX_TRY(check(get_size(program, &size)));
    if (size == 0)
        return GPX_OK;
    *output = malloc(size);
    return *output ? check(get(program, *output)) : GPX_OUT_OF_HOST_MEMORY("the compiler's output");
}

static gpx_status report_log(nvrtcProgram program, const char *name, nvrtcResult result) {
    char *log = NULL;
    gpx_status status = fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &log);
    if (status == GPX_OK)
        status = GPX_FAIL(GPX_ERROR_COMPILE, "%s does not compile (NVRTC error %d):\n%s", name, result, log ? log : "");
    free(log);
    return status;
}

static gpx_status compile(nvrtcProgram program, const char *name, const char *const *options, const char *target,
                          gpx_compiled *compiled) {
    size_t count = 0;
    bool has_target = false;
    for (; options[count]; count++)
        has_target = has_target || names_a_target(options[count]);
    const char **all = malloc((count + HEADER_FOLDERS + 1) * sizeof *all);
    if (!all)
        return GPX_OUT_OF_HOST_MEMORY("a compilation");
    memcpy(all, options, count * sizeof *all);
    for (int i = 0; i < HEADER_FOLDERS; i++)
        all[count++] = header_options[i];
    all[count] = target;
    nvrtcResult result = nvrtc.nvrtcCompileProgram(program, (int)count + !has_target, all);
    free(all);
    if (result != 0)
        return report_log(program, name, result);

    GPX_TRY(fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &compiled->ptx));
    GPX_TRY(fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &compiled->cubin));
    if (!compiled->ptx)
        return GPX_FAIL(GPX_ERROR_COMPILE, "with these options NVRTC makes no PTX of %s", name);
    return GPX_OK;
}

gpx_status gpx_nvrtc_compile(const char *source, const char *name, const char *const *options, int architecture,
                             gpx_compiled *compiled) {
    *compiled = (gpx_compiled){0};
    char target[32];
    GPX_TRY(choose_target(architecture, target, sizeof target));
    nvrtcProgram program;
    GPX_TRY(check(nvrtc.nvrtcCreateProgram(&program, source, name, 0, NULL, NULL)));
    gpx_status status = compile(program, name, options, target, compiled);
    nvrtc.nvrtcDestroyProgram(&program);
    if (status != GPX_OK) {
        free(compiled->cubin);
        free(compiled->ptx);
        *compiled = (gpx_compiled){0};
    }
    return status;
}
