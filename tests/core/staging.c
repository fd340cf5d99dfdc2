/* The pinned memory that pageable copies pass through. */
#include "support/support.h"

static void assert_round_trip(gpx_stream *stream, size_t size, uint64_t seed) {
    void *from = test_noise(seed, size), *to = test_zeros(size), *memory = test_device_memory(stream, size);
    assert_ok(gpx_copy(stream, memory, from, size));
    assert_ok(gpx_copy(stream, to, memory, size));
    assert_same_bytes(to, from, size);
    assert_ok(gpx_free(stream, memory));
    free(to);
    free(from);
}

TEST(a_large_copy_gives_the_driver_only_pinned_memory_and_its_repetition_pins_no_more) {
    const gpx_sim *sim = test_need_simulator();
    gpx_stream *stream = test_stream(test_device(0));
    uint64_t pageable = sim->work(GPX_SIM_PAGEABLE_BYTES, 0);
    assert_round_trip(stream, 8 * MIB, 1);
    assert_int_equal(sim->work(GPX_SIM_PAGEABLE_BYTES, 0), pageable);
    assert_int_equal(test_stats(test_device(0)).staging_bytes, sim->live(GPX_SIM_PINNED_BYTES, 0));

    uint64_t pins = sim->calls("cuMemHostRegister", 0), unpins = sim->calls("cuMemHostUnregister", 0);
    assert_round_trip(stream, 8 * MIB, 2);
    assert_int_equal(sim->calls("cuMemHostRegister", 0), pins);
    assert_int_equal(sim->calls("cuMemHostUnregister", 0), unpins);
    gpx_stream_release(stream);
}

TEST(a_tiny_copy_pins_little) {
    gpx_device *device = test_device(0);
    assert_ok(gpx_device_trim(device));
    gpx_stream *stream = test_stream(device);
    assert_round_trip(stream, KIB, 3);
    assert_in_range(test_stats(device).staging_bytes, 0, 4 * MIB);
    gpx_stream_release(stream);
}

TEST(a_device_on_another_node_does_not_borrow_staging_memory) {
    const gpx_sim *sim = test_need_simulator();
    assert_int_not_equal(test_query(0).numa_node, test_query(1).numa_node);
    for (int i = 0; i < 2; i++) {
        gpx_stream *stream = test_stream(test_device(i));
        assert_round_trip(stream, 4 * MIB, 4);
        assert_true(sim->live(GPX_SIM_PINNED_BYTES, i) > 0);
        gpx_stream_release(stream);
    }
}

TEST(helper_threads_touch_no_device_but_the_one_in_use) {
    const gpx_sim *sim = test_need_simulator();
    uint64_t retains = sim->calls("cuDevicePrimaryCtxRetain", 0);
    sim->reset_peaks();
    gpx_stream *stream = test_stream(test_device(2));
    assert_round_trip(stream, 8 * MIB, 5);
    gpx_stream_release(stream);
    assert_int_equal(sim->calls("cuDevicePrimaryCtxRetain", 0), retains);
    assert_int_equal(sim->peak(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 1);
}

TEST(uploads_that_are_still_queued_keep_their_staging_memory) {
    enum { UPLOADS = 6, SIZE = MIB };
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = test_device_memory(stream, UPLOADS * SIZE), *expected = test_noise(6, UPLOADS * SIZE);
    char *reused = test_zeros(SIZE);
    test_gate *gate = test_gate_shut(stream);
    test_gate_open_soon(gate);
    for (size_t offset = 0; offset < UPLOADS * SIZE; offset += SIZE)
        assert_ok(gpx_copy(stream, memory + offset, memcpy(reused, expected + offset, SIZE), SIZE));
    assert_ok(gpx_device_trim(test_device(0)));
    test_assert_device_bytes(stream, memory, expected, UPLOADS * SIZE);
    test_gate_finish(gate);
    assert_ok(gpx_free(stream, memory));
    free(reused);
    free(expected);
    gpx_stream_release(stream);
}

static void *round_trip_on(void *stream) {
    assert_round_trip(stream, 70 * MIB, 7);
    return NULL;
}

TEST(a_copy_does_not_wait_for_one_on_another_stream_that_is_held_up) {
    const gpx_sim *sim = test_need_simulator();
    gpx_stream *held = test_stream(test_device(0)), *unheld = test_stream(test_device(0));
    test_gate *gate = test_gate_shut(held);
    sim->hold("cuMemcpyHtoDAsync", 0);
    pthread_t copier = test_start(round_trip_on, held);
    assert_true(sim->await_held(1, TEST_PATIENCE_MS));
    sim->release_held();
    for (uint64_t round = 0; round < 4; round++)
        assert_round_trip(unheld, 4 * MIB, round);
    test_gate_open(gate);
    test_join(copier);
    test_gate_finish(gate);
    gpx_stream_release(unheld);
    gpx_stream_release(held);
}

enum { COPIERS = 8 };

static void copy_at_once(int thread, void *streams) {
    gpx_stream *stream = ((gpx_stream **)streams)[thread];
    test_random random = {test_seed(50) + (uint64_t)thread};
    for (int round = 0; round < 4; round++) {
        assert_round_trip(stream, test_random_between(&random, 1, 4 * MIB), test_random_next(&random));
        if (thread == 0)
            assert_ok(gpx_device_trim(gpx_stream_device(stream)));
    }
}

TEST(threads_copy_at_once_on_their_own_streams_and_on_shared_ones) {
    gpx_stream *streams[COPIERS];
    for (int i = 0; i < COPIERS; i++)
        streams[i] = i < COPIERS - 2 ? test_stream(test_device(i % 2 % test_device_count())) : streams[0];
    test_race(COPIERS, copy_at_once, streams);
    for (int i = 0; i < COPIERS - 2; i++)
        gpx_stream_release(streams[i]);
}
