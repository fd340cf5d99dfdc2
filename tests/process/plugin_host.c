/* usage: plugin-host LIBGPX
 * Not linked with libgpx. It opens the library, uploads, closes it, and opens it again to download. */
#include <gpx/gpx.h>

#include <dlfcn.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>

/* Enough to start the copy threads. */
enum { SIZE = 8 << 20 };

static void *library;

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

static void check(gpx_status status) {
    if (status != GPX_OK)
        error(EXIT_FAILURE, 0, "%s", CALL(gpx_last_error)());
}

static void open_library(const char *path, int flags) {
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
    if (!library)
        error(EXIT_FAILURE, 0, "%s is not loaded", path);
}

int main(int argc, char **argv) {
    static char sent[SIZE], received[SIZE];
    open_library(argv[argc - 1], 0);
    if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
        error(EXIT_FAILURE, 0, "loading the library loaded the driver");

    gpx_device *device;
    gpx_stream *stream;
    void *memory;
    check(CALL(gpx_device_open)(0, &device));
    check(CALL(gpx_stream_acquire)(device, 0, &stream));
    check(CALL(gpx_alloc)(stream, SIZE, &memory));
    check(CALL(gpx_copy)(stream, memory, memset(sent, 'x', SIZE), SIZE));
    dlclose(library);

    open_library(argv[argc - 1], RTLD_NOLOAD);
    check(CALL(gpx_copy)(stream, received, memory, SIZE));
    CALL(gpx_stream_release)(stream);
    CALL(gpx_device_release)(device);
    dlclose(library);
    return memcmp(received, sent, SIZE) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
