/* gpx_alloc and gpx_free. */
#include "support/support.h"

TEST(allocations_are_aligned_and_do_not_overlap) {
    const size_t sizes[] = {1, 3, 255, 256, 257, 4 * KIB + 1, MIB - 1, 5 * MIB};
    gpx_stream *stream = test_stream(test_device(0));
    void *memory[COUNT_OF(sizes)], *expected = test_zeros(5 * MIB);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memory[i] = test_device_memory(stream, sizes[i]);
        assert_int_equal((uintptr_t)memory[i] % 256, 0);
        assert_ok(gpx_fill(stream, memory[i], &(char){(char)i}, 1, sizes[i]));
    }
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        test_assert_device_bytes(stream, memory[i], memset(expected, (int)i, sizes[i]), sizes[i]);
        assert_ok(gpx_free(stream, memory[i]));
    }
    free(expected);
    gpx_stream_release(stream);
}

TEST(a_size_of_0_gives_null_which_may_be_freed) {
    gpx_stream *stream = test_stream(test_device(0));
    void *memory;
    assert_gives_no_handle(gpx_alloc(stream, 0, &memory), GPX_OK, memory);
    assert_ok(gpx_free(stream, NULL));
    gpx_stream_release(stream);
}

TEST(more_than_the_device_has_is_refused_with_the_size_and_the_device) {
    gpx_device *device = test_device(test_device_count() - 1);
    gpx_stream *stream = test_stream(device);
    size_t too_much = 2 * test_info(device).memory_bytes;
    void *memory;
    assert_gives_no_handle(gpx_alloc(stream, too_much, &memory), GPX_ERROR_NO_MEMORY, memory);
    assert_message_number((long long)too_much);
    assert_names_device(gpx_last_error(), gpx_device_index(device));
    assert_gives_no_handle(gpx_alloc(stream, SIZE_MAX, &memory), GPX_ERROR_NO_MEMORY, memory);
    gpx_stream_release(stream);
    test_assert_device_works(device);
}

TEST(only_a_live_allocation_can_be_freed) {
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = test_device_memory(stream, KIB), *pinned = test_pinned_memory(test_device(0), KIB), on_stack;
    assert_status(gpx_free(stream, memory + 256), GPX_ERROR_INVALID);
    assert_status(gpx_free(stream, pinned), GPX_ERROR_INVALID);
    assert_status(gpx_free(stream, &on_stack), GPX_ERROR_INVALID);
    assert_ok(gpx_free(stream, memory));
    assert_status(gpx_free(stream, memory), GPX_ERROR_INVALID);
    gpx_host_free(pinned);
    gpx_stream_release(stream);
}

TEST(memory_is_not_freed_on_another_devices_stream) {
    test_need_devices(2);
    gpx_stream *own = test_stream(test_device(0)), *other = test_stream(test_device(1));
    void *memory = test_device_memory(own, KIB);
    assert_status(gpx_free(other, memory), GPX_ERROR_INVALID);
    assert_ok(gpx_free(own, memory));
    gpx_stream_release(other);
    gpx_stream_release(own);
}

TEST(allocating_and_freeing_follow_the_stream_and_do_not_wait) {
    test_rig rig = test_rig_open(test_device(0));
    unsigned *result = test_pinned_memory(rig.device, sizeof *result);
    test_gate *gate = NULL;
    for (unsigned round = 1; round <= 2; round++) {
        if (round == 2)
            gate = test_gate_shut(rig.stream);
        void *memory = test_device_memory(rig.stream, MIB);
        assert_ok(test_store(&rig, memory, round));
        assert_ok(test_launch(&rig, "fetch", (void *[]){&result, &memory}));
        assert_ok(gpx_free(rig.stream, memory));
    }
    test_gate_open(gate);
    test_gate_finish(gate);
    assert_int_equal(*result, 2);
    gpx_host_free(result);
    test_rig_close(&rig);
}

TEST(memory_outlives_its_stream_and_goes_with_its_device) {
    gpx_device *device = test_device(0);
    test_rig rig = test_rig_open(device);
    void *memory = test_device_memory(rig.stream, MIB);
    assert_ok(test_store(&rig, memory, 9));
    assert_ok(gpx_stream_sync(rig.stream));
    test_rig_close(&rig);
    assert_ok(gpx_device_trim(device));

    gpx_stream *stream = test_stream(device);
    assert_int_equal(test_download_word(stream, memory), 9);
    gpx_stream_release(stream);
    test_release_devices();
    if (test_sim())
        assert_int_equal(test_sim()->live(GPX_SIM_DEVICE_BYTES, 0), 0);
    stream = test_stream(test_device(0));
    assert_status(gpx_free(stream, memory), GPX_ERROR_INVALID);
    gpx_stream_release(stream);
}

static void churn_memory(int thread, void *device) {
    test_random random = {test_seed(40) + (uint64_t)thread};
    gpx_stream *stream = test_stream(device);
    unsigned *held[8] = {0};
    for (unsigned round = 0; round < 100 + COUNT_OF(held); round++) {
        unsigned **memory = &held[round % COUNT_OF(held)], mark = (unsigned)thread << 16 | round;
        if (*memory)
            assert_int_equal(test_download_word(stream, *memory), mark - COUNT_OF(held));
        assert_ok(gpx_free(stream, *memory));
        if (round < 100) {
            *memory = test_device_memory(stream, test_random_between(&random, sizeof mark, 64 * KIB));
            assert_ok(gpx_fill(stream, *memory, &mark, sizeof mark, 1));
        }
    }
    gpx_stream_release(stream);
}

TEST(threads_allocate_and_free_at_once) {
    test_race(8, churn_memory, test_device(0));
}
