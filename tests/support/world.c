#include "support/world.h"

#include "support/support.h"

test_world test_world_open(gpx_device *device) {
    test_world world = {.device = device, .stream = test_stream(device), .module = test_module("kernels/basic.ptx")};
    world.affine = test_kernel(world.module, "affine");
    test_assert_computes(world.stream, world.module);

    gpx_group_options options = {.struct_size = sizeof options, .devices = &device, .device_count = 1};
    assert_ok(gpx_group_open(&options, &world.group));
    gpx_array_layout layout = {.struct_size = sizeof layout, .items = TEST_WORLD_ITEMS, .item_size = sizeof(unsigned)};
    assert_ok(gpx_array_create(world.group, &layout, &world.array));

    world.memory = test_device_memory(world.stream, TEST_WORLD_BYTES);
    world.pinned = test_pinned_memory(device, TEST_WORLD_BYTES);
    world.pageable = test_map_pages(TEST_WORLD_BYTES);
    world.registered = test_map_pages(TEST_WORLD_BYTES);
    assert_ok(gpx_host_pin(device, world.registered, TEST_WORLD_BYTES));
    assert_ok(gpx_copy(world.stream, world.memory, world.pageable, TEST_WORLD_BYTES));
    world.event = test_event(world.stream, GPX_EVENT_TIMED);
    assert_ok(gpx_stream_sync(world.stream));
    return world;
}

void test_world_close(const test_world *world) {
    gpx_stream_sync(world->stream);
    gpx_free(world->stream, world->memory);
    gpx_host_unpin(world->registered);
    gpx_host_free(world->pinned);
    gpx_array_release(world->array);
    gpx_group_release(world->group);
    gpx_module_release(world->module);
    gpx_event_release(world->event);
    gpx_stream_release(world->stream);
    gpx_device_release(world->device);
    test_unmap_pages(world->registered, TEST_WORLD_BYTES);
    test_unmap_pages(world->pageable, TEST_WORLD_BYTES);
}
