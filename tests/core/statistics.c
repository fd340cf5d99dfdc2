/* A device's counters. */
#include "support/support.h"

TEST(counters_start_at_zero_and_count_their_own_device_only) {
    test_need_simulator();
    test_assert_device_works(test_device(0));
    gpx_device_stats zeros = {.struct_size = sizeof zeros}, untouched = test_stats(test_device(1));
    assert_same_bytes(&untouched, &zeros, sizeof zeros);
    test_release_devices();
    gpx_device_stats reopened = test_stats(test_device(0));
    assert_same_bytes(&reopened, &zeros, sizeof zeros);
}

TEST(counters_follow_what_was_done) {
    gpx_device *device = test_device(0);
    gpx_device_stats before = test_stats(device);
    test_rig rig = test_rig_open(device);
    size_t size = 3 * MIB;
    char *memory = test_device_memory(rig.stream, size), *pinned = test_pinned_memory(device, KIB);
    char *pageable = test_zeros(size);
    assert_ok(gpx_copy(rig.stream, memory, pageable, size));
    assert_ok(gpx_copy(rig.stream, pinned, memory, 100));
    assert_ok(gpx_copy(rig.stream, memory, pinned, 10));
    assert_ok(gpx_copy(rig.stream, memory + KIB, memory, KIB));
    assert_ok(gpx_copy(rig.stream, pageable, memory, size - 7));
    assert_ok(gpx_copy(rig.stream, pageable, pinned, 50));
    assert_ok(test_store(&rig, memory, 1));
    assert_ok(test_store(&rig, memory, 2));
    gpx_shape too_large = {.grid = {1}, .block = {4096}};
    assert_status(gpx_launch(rig.stream, test_kernel(rig.module, "nothing"), &too_large, NULL), GPX_ERROR_INVALID);

    gpx_device_stats after = test_stats(device);
    assert_int_equal(after.module_loads - before.module_loads, 1);
    assert_int_equal(after.allocations - before.allocations, 1);
    assert_int_equal(after.launches - before.launches, 2);
    assert_int_equal(after.bytes_uploaded - before.bytes_uploaded, size + 10);
    assert_int_equal(after.bytes_downloaded - before.bytes_downloaded, size - 7 + 100);
    assert_int_equal(after.bytes_from_peers, before.bytes_from_peers);
    assert_int_equal(after.chunks, before.chunks);
    assert_int_equal(after.items, before.items);

    assert_ok(gpx_free(rig.stream, memory));
    gpx_host_free(pinned);
    free(pageable);
    test_rig_close(&rig);
}

enum { THREADS = 8, LAUNCHES_EACH = 100 };

static void launch_and_read(int thread, void *shared) {
    (void)thread;
    const test_rig *rig = shared;
    for (uint64_t i = 0, seen = 0; i < LAUNCHES_EACH; i++) {
        assert_ok(test_launch(rig, "nothing", NULL));
        uint64_t now = test_stats(rig->device).launches;
        assert_true(now > seen);
        seen = now;
    }
}

TEST(no_count_is_lost_between_threads_that_share_a_stream) {
    test_rig rig = test_rig_open(test_device(0));
    uint64_t before = test_stats(rig.device).launches;
    test_race(THREADS, launch_and_read, &rig);
    assert_int_equal(test_stats(rig.device).launches - before, THREADS * LAUNCHES_EACH);
    test_rig_close(&rig);
    assert_ok(gpx_device_trim(rig.device));
    assert_int_equal(test_stats(rig.device).launches - before, THREADS * LAUNCHES_EACH);
}
