/* An OpenMP target region and a libgpx kernel work on one buffer, in one primary context. The program uses the last
 * of the selected devices, and no other gets a context. */
#include "common.h"

#include <omp.h>
#include <stdio.h>

enum { N = 100000, POINTER_ATTRIBUTE_CONTEXT = 1 };

/* These two return how many of their iterations fell back to the host. */
static int fill(int index, float *x, float *y) {
    int on_host = 0;
#pragma omp target teams distribute parallel for device(index) is_device_ptr(x, y) map(on_host) reduction(+ : on_host)
    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = 1;
        on_host += omp_is_initial_device();
    }
    return on_host;
}

static int negate(int index, float *y) {
    int on_host = 0;
#pragma omp target teams distribute parallel for device(index) is_device_ptr(y) map(on_host) reduction(+ : on_host)
    for (int i = 0; i < N; i++) {
        y[i] = -y[i];
        on_host += omp_is_initial_device();
    }
    return on_host;
}

/* The context that OpenMP works in, as the driver tells it of some memory that OpenMP allocates. */
static struct CUctx_st *context_of_openmp(int index) {
    int (*get_attribute)(void *, int, uintptr_t) = gpx_driver_symbol("cuPointerGetAttribute");
    struct CUctx_st *context;
    void *memory = omp_target_alloc(1, index);
    if (!memory || !get_attribute || get_attribute(&context, POINTER_ATTRIBUTE_CONTEXT, (uintptr_t)memory) != 0)
        fail("cannot tell which context OpenMP uses");
    omp_target_free(memory, index);
    return context;
}

int main(void) {
    int indices[256], selected, count;
    check(gpx_device_select(NULL, indices, 256, &selected));
    check(gpx_device_count(&count));
    int index = indices[selected - 1];
    if (omp_get_num_devices() != count)
        fail("OpenMP sees %d devices, not %d: it needs a real GPU and libgomp's nvptx plugin", omp_get_num_devices(),
             count);

    /* GCC's runtime adopts the context that is current at its first use of a device, and else makes one of its own.
     * It goes on using that context until the process exits, so the device is never released. */
    static gpx_device *device;
    check(gpx_device_open(index, &device));
    check(gpx_device_enter(device));
    if (context_of_openmp(index) != gpx_device_context(device))
        fail("OpenMP made a context of its own");

    static float result[N];
    gpx_module *module = module_beside_program("saxpy.ptx");
    gpx_stream *stream;
    void *buffer;
    check(gpx_stream_acquire(device, 0, &stream));
    check(gpx_alloc(stream, 2 * sizeof result, &buffer));
    float *x = buffer, *y = x + N, a = 2;
    int n = N;

    /* OpenMP knows nothing of the stream, so wait for it before each region. A region itself ends with a wait. */
    check(gpx_stream_sync(stream));
    int on_host = fill(index, x, y);
    check(gpx_launch(stream, kernel_named(module, "saxpy"), &(gpx_shape){.threads = {N}}, (void *[]){&n, &a, &x, &y}));
    check(gpx_stream_sync(stream));
    on_host += negate(index, y);
    check(gpx_copy(stream, result, y, sizeof result));

    if (on_host != 0)
        fail("a target region ran on the host");
    for (int i = 0; i < N; i++)
        if (result[i] != -(a * (float)i + 1))
            fail("y[%d] is %g", i, result[i]);
    for (int other = 0; other < count; other++)
        if (has_context(other) != (other == index))
            fail("device %d should have %s context", other, other == index ? "a" : "no");
    printf("device %d: %d items went through two target regions and a kernel, in one context\n", index, N);

    check(gpx_free(stream, buffer));
    gpx_stream_release(stream);
    gpx_module_release(module);
    check(gpx_device_leave(device));
    return 0;
}
