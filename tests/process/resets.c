/* Other code resets a device. Its context keeps its address, and every handle in it is dead. */
#include "support/entry_points.h"
#include "support/support.h"

static void reset(int index) {
    assert_cu(test_cu()->cuDevicePrimaryCtxReset(test_driver_device(index)));
    test_forgive_abandoned();
}

static void assert_everything_is_stale(const test_world *world) {
    TEST_FOR_EACH_ENTRY_POINT(entry) {
        if (entry->reach == TEST_REACHES_CONTEXT) {
            assert_entry_gives(entry, world, GPX_ERROR_RESET);
            assert_names_device(gpx_last_error(), gpx_device_index(world->device));
            assert_null(test_current_context());
        }
    }
    assert_true(test_stats(world->device).launches > 0);
}

static void must_not_run(void *value) {
    test_fail("the destructor of %s ran after a reset", (char *)value);
}

static void assert_starts_afresh(gpx_device *device, gpx_module *module) {
    gpx_stream *stream = test_stream(device);
    test_assert_computes(stream, module);
    gpx_stream_release(stream);
    assert_int_equal(test_stats(device).module_loads, 1);
}

TEST(after_a_reset_old_handles_are_refused_and_a_new_open_starts_afresh) {
    TEST_IN_CHILD(0);
    test_world world = test_world_open(test_open(0));
    void **slot;
    assert_ok(gpx_stream_local(world.stream, &world, must_not_run, &slot));
    *slot = (char[]){"a slot"};
    gpx_stream_release(test_stream(world.device));
    reset(0);
    assert_everything_is_stale(&world);

    gpx_device *fresh = test_open(0);
    assert_ptr_not_equal(fresh, world.device);
    if (test_is_simulated())
        assert_ptr_equal(gpx_device_context(fresh), gpx_device_context(world.device));
    assert_starts_afresh(fresh, world.module);
    assert_everything_is_stale(&world);

    test_world_close(&world);
    assert_ptr_equal(test_open(0), fresh);
    gpx_device_release(fresh);
    test_assert_device_works(fresh);
    gpx_device_release(fresh);
}

/* As the CUDA runtime does after cudaDeviceReset: the old address then names a live context. */
static test_world world_in_a_revived_context(void) {
    test_world world = test_world_open(test_open(1));
    reset(1);
    assert_ptr_equal(test_retain_primary(1), gpx_device_context(world.device));
    return world;
}

TEST(each_call_notices_a_reset_by_itself_although_the_context_is_live_again) {
    test_need_simulator();
    TEST_IN_CHILD(0);
    TEST_FOR_EACH_ENTRY_POINT(entry) {
        test_world world = world_in_a_revived_context();
        assert_entry_gives(entry, &world, entry->reach == TEST_REACHES_CONTEXT ? GPX_ERROR_RESET : GPX_OK);
        test_world_close(&world);
        test_release_primary(1);
    }
}

TEST(releases_notice_a_reset_by_themselves) {
    test_need_simulator();
    TEST_IN_CHILD(0);
    test_world world = world_in_a_revived_context();
    gpx_module_release(world.module);
    gpx_stream_release(world.stream);
    world.module = NULL;
    world.stream = NULL;
    test_world_close(&world);
    assert_int_equal(test_sim()->live(GPX_SIM_RETAINS, 1), 1);
    test_release_primary(1);
}

TEST(a_module_is_loaded_again_for_a_context_that_is_wrapped_after_a_reset) {
    test_need_simulator();
    TEST_IN_CHILD(0);
    test_world world = world_in_a_revived_context();
    gpx_device *fresh = test_wrap(gpx_device_context(world.device));
    assert_starts_afresh(fresh, world.module);
    gpx_device_release(fresh);
    test_world_close(&world);
    test_release_primary(1);
}

TEST(a_reset_leaves_other_devices_working_and_they_refuse_its_events) {
    test_need_simulator();
    TEST_IN_CHILD(0);
    test_world kept = test_world_open(test_open(0)), lost = test_world_open(test_open(1));
    assert_ok(gpx_copy(kept.stream, kept.memory, lost.memory, KIB));
    assert_ok(gpx_stream_sync(kept.stream));
    assert_ok(gpx_device_enter(lost.device));
    reset(1);
    assert_ok(gpx_device_leave(lost.device));
    assert_status(gpx_stream_wait(kept.stream, lost.event), GPX_ERROR_RESET);
    assert_status(gpx_copy(kept.stream, kept.memory, lost.memory, KIB), GPX_ERROR_RESET);
    TEST_FOR_EACH_ENTRY_POINT(entry) {
        assert_entry_gives(entry, &kept, GPX_OK);
    }
    test_world_close(&lost);
    test_world_close(&kept);
}

TEST(a_range_that_a_reset_unpinned_can_be_pinned_again) {
    test_need_simulator();
    TEST_IN_CHILD(0);
    test_world world = world_in_a_revived_context();
    gpx_device *fresh = test_open(1);
    assert_false(test_is_pinned(fresh, world.registered));
    gpx_stream *stream = test_stream(fresh);
    void *memory = test_device_memory(stream, TEST_WORLD_BYTES);
    assert_ok(gpx_copy(stream, memory, world.registered, TEST_WORLD_BYTES));
    memset(world.registered, 1, TEST_WORLD_BYTES);
    test_assert_device_bytes(stream, memory, world.pageable, TEST_WORLD_BYTES);

    gpx_host_unpin(world.registered);
    assert_ok(gpx_host_pin(fresh, world.registered, TEST_WORLD_BYTES));
    assert_true(test_is_pinned(fresh, world.registered));
    test_world_close(&world);
    gpx_stream_release(stream);
    gpx_device_release(fresh);
    test_release_primary(1);
}
