/* One module, driven by hand on each device from a thread of its own. All the threads use the same kernel handle, and
 * none of them sets a current device. */
#include "common.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 10000 };

typedef struct worker {
    pthread_t thread;
    gpx_device *device;
    gpx_kernel *saxpy;
    float a, x[N], y[N];
} worker;

static void *run_saxpy(void *argument) {
    worker *w = argument;
    gpx_stream *stream;
    void *x, *y;
    int n = N;
    check(gpx_stream_acquire(w->device, 0, &stream));
    check(gpx_alloc(stream, sizeof w->x, &x));
    check(gpx_alloc(stream, sizeof w->y, &y));
    check(gpx_copy(stream, x, w->x, sizeof w->x));
    check(gpx_copy(stream, y, w->y, sizeof w->y));
    check(gpx_launch(stream, w->saxpy, &(gpx_shape){.threads = {N}}, (void *[]){&n, &w->a, &x, &y}));
    check(gpx_copy(stream, w->y, y, sizeof w->y));
    check(gpx_free(stream, x));
    check(gpx_free(stream, y));
    check(gpx_stream_sync(stream));
    gpx_stream_release(stream);
    return NULL;
}

int main(void) {
    int indices[256], count;
    check(gpx_device_select(NULL, indices, 256, &count));
    gpx_module *module = module_beside_program("saxpy.ptx");
    worker *workers = allocate((size_t)count, sizeof *workers);

    for (int d = 0; d < count; d++) {
        worker *w = &workers[d];
        check(gpx_device_open(indices[d], &w->device));
        w->saxpy = kernel_named(module, "saxpy");
        w->a = (float)(d + 2);
        for (int i = 0; i < N; i++)
            w->x[i] = (float)i, w->y[i] = 1;
        if (pthread_create(&w->thread, NULL, run_saxpy, w) != 0)
            fail("cannot start a thread");
    }

    for (int d = 0; d < count; d++) {
        worker *w = &workers[d];
        pthread_join(w->thread, NULL);
        for (int i = 0; i < N; i++)
            if (w->y[i] != w->a * w->x[i] + 1)
                fail("device %d: y[%d] is %g", indices[d], i, w->y[i]);
        if (stats_of(w->device).module_loads != 1)
            fail("device %d did not load the module exactly once", indices[d]);
        printf("device %d: %d items with a = %g, all right\n", indices[d], N, w->a);
        gpx_device_release(w->device);
    }
    free(workers);
    gpx_module_release(module);
    return 0;
}
