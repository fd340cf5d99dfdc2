/* One handle of every kind, each of which has been used. */
#ifndef TEST_WORLD_H
#define TEST_WORLD_H

#include <gpx/gpx.h>

/* Enough that a pageable copy is staged, and shared between threads. */
enum { TEST_WORLD_BYTES = 3 << 20, TEST_WORLD_ITEMS = 64 };

typedef struct test_world {
    gpx_device *device;
    gpx_stream *stream;
    gpx_event *event; /* timed */
    gpx_module *module;
    gpx_kernel *affine;
    gpx_group *group;
    gpx_array *array;                   /* of TEST_WORLD_ITEMS words */
    void *memory, *pinned, *registered; /* TEST_WORLD_BYTES each: of gpx_alloc, gpx_host_alloc and gpx_host_pin */
    void *pageable;
} test_world;

/* Takes over the caller's count of the device. */
test_world test_world_open(gpx_device *device);

/* Asserts nothing, so it also serves for a device that is lost. */
void test_world_close(const test_world *world);

#endif
