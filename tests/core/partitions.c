/* A GPU's multiprocessors, divided. */
#include "support/support.h"

static void release_all(gpx_device **parts, int count) {
    for (int i = 0; i < count; i++)
        gpx_device_release(parts[i]);
}

TEST(partitions_are_equal_and_use_most_of_the_device) {
    gpx_device *device = test_device(0), *parts[4];
    gpx_device_info whole = test_info(device);
    for (int count = 1; count <= (int)COUNT_OF(parts); count++) {
        test_partition(device, count, parts);
        int each = test_info(parts[0]).multiprocessors;
        assert_in_range(each * count, whole.multiprocessors / 2 + 1, whole.multiprocessors);
        if (test_is_simulated())
            assert_int_equal(each, whole.multiprocessors / count);
        for (int i = 0; i < count; i++) {
            gpx_device_info info = test_info(parts[i]);
            assert_int_equal(info.multiprocessors, each);
            assert_string_equal(info.uuid, whole.uuid);
            assert_int_equal(gpx_device_index(parts[i]), 0);
            assert_ptr_equal(gpx_device_context(parts[i]), gpx_device_context(device));
        }
        release_all(parts, count);
    }
    assert_int_equal(test_info(device).multiprocessors, whole.multiprocessors);
}

TEST(each_partition_runs_on_multiprocessors_of_its_own) {
    enum { PARTS = 4, MOST_MULTIPROCESSORS = 1024 };
    test_need_hardware();
    gpx_device *parts[PARTS];
    test_partition(test_device(0), PARTS, parts);
    gpx_module *module = test_module("kernels/placement.ptx");
    unsigned users[MOST_MULTIPROCESSORS] = {0};
    for (int i = 0; i < PARTS; i++) {
        unsigned marks[MOST_MULTIPROCESSORS], used = 0;
        gpx_stream *stream = test_stream(parts[i]);
        void *memory = test_device_memory(stream, sizeof marks);
        assert_ok(gpx_fill(stream, memory, "", 1, sizeof marks));
        assert_ok(gpx_launch(stream, test_kernel(module, "mark_multiprocessor"),
                             &(gpx_shape){.grid = {1 << 16}, .block = {256}}, (void *[]){&memory}));
        test_download(stream, marks, memory, sizeof marks);
        for (int id = 0; id < MOST_MULTIPROCESSORS; id++) {
            used += marks[id];
            assert_in_range(users[id] += marks[id], 0, 1);
        }
        assert_int_equal(used, test_info(parts[i]).multiprocessors);
        assert_ok(gpx_free(stream, memory));
        gpx_stream_release(stream);
    }
    gpx_module_release(module);
    release_all(parts, PARTS);
}

TEST(partitions_share_the_modules_and_memory_of_their_gpu) {
    gpx_device *device = test_device(0), *parts[2];
    test_partition(device, 2, parts);
    uint64_t loads = test_stats(device).module_loads;
    test_rig writer = test_rig_open(parts[0]);
    test_rig reader = {parts[1], test_stream(parts[1]), writer.module};
    unsigned *from = test_device_memory(writer.stream, 2 * sizeof *from), *to = from + 1;
    assert_ok(test_store(&writer, from, 77));
    gpx_event *written = test_event(writer.stream, 0);
    assert_ok(gpx_stream_wait(reader.stream, written));
    assert_ok(test_launch(&reader, "fetch", (void *[]){&to, &from}));
    assert_int_equal(test_download_word(reader.stream, to), 77);
    assert_ok(gpx_free(reader.stream, from));
    assert_int_equal(test_stats(device).module_loads, loads + 1);
    assert_int_equal(test_stats(parts[1]).module_loads, loads + 1);

    gpx_event_release(written);
    gpx_stream_release(reader.stream);
    test_rig_close(&writer);
    release_all(parts, 2);
}

TEST(each_partition_has_its_own_streams_and_counters) {
    gpx_device *device = test_device(0), *parts[2];
    test_partition(device, 2, parts);
    uint64_t launches = test_stats(device).launches;
    test_assert_device_works(parts[0]);
    assert_int_equal(test_stats(parts[0]).launches, 1);
    assert_int_equal(test_stats(parts[1]).launches, 0);
    assert_int_equal(test_stats(device).launches, launches);

    gpx_stream *stream = test_stream(parts[1]);
    assert_ptr_equal(gpx_stream_device(stream), parts[1]);
    assert_int_equal(test_stats(parts[1]).streams_created, 1);
    gpx_stream_release(stream);
    release_all(parts, 2);
}

static void work_on_partition(int thread, void *part) {
    (void)thread;
    test_assert_device_works(part);
}

TEST(many_threads_may_use_one_partition_at_once) {
    gpx_device *parts[2];
    test_partition(test_device(0), 2, parts);
    test_race(8, work_on_partition, parts[1]);
    assert_int_equal(test_stats(parts[1]).launches, 8);
    release_all(parts, 2);
}

TEST(a_partition_outlives_its_device_and_its_siblings) {
    gpx_device *parts[2];
    test_partition(test_device(0), 2, parts);
    test_release_devices();
    gpx_device_release(parts[0]);
    test_assert_device_works(parts[1]);
    assert_ptr_equal(gpx_device_context(test_device(0)), gpx_device_context(parts[1]));
    gpx_device_release(parts[1]);
}

TEST(a_count_that_cannot_be_cut_gives_no_partition) {
    gpx_device *device = test_device(0), *halves[2], *parts[1024];
    test_partition(device, 2, halves);
    int too_many = test_info(device).multiprocessors + 1;
    assert_in_range(too_many, 2, COUNT_OF(parts));
    memset(parts, 0xff, sizeof parts);
    assert_status(gpx_device_partition(device, too_many, parts), GPX_ERROR_INVALID);
    assert_message_number(too_many);
    for (int i = 0; i < too_many; i++)
        assert_null(parts[i]);
    assert_status(gpx_device_partition(device, 0, parts), GPX_ERROR_INVALID);
    assert_status(gpx_device_partition(device, -1, parts), GPX_ERROR_INVALID);
    assert_fails(gpx_device_partition(halves[0], 2, parts), GPX_ERROR_INVALID, "partition");
    release_all(halves, 2);
}

TEST(a_failure_half_way_gives_no_partition) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *parts[4];
    sim->start_failing("cuGreenCtxCreate", 3, CUDA_ERROR_OUT_OF_MEMORY, GPX_SIM_ONCE);
    assert_status(gpx_device_partition(test_device(0), COUNT_OF(parts), parts), GPX_ERROR_NO_MEMORY);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_null(parts[i]);
    assert_int_equal(sim->live(GPX_SIM_GREEN_CONTEXTS, 0), 0);
}

/* The real driver never gives back the host memory of a green context. */
TEST(a_split_is_used_again_once_all_its_partitions_are_released) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *device = test_device(0), *first[2], *second[2];
    test_partition(device, 2, first);
    uint64_t made = sim->calls("cuGreenCtxCreate", GPX_SIM_ALL);
    gpx_device_release(first[0]);
    for (int round = 0; round < 5; round++) {
        test_partition(device, 2, second);
        test_assert_device_works(second[round % 2]);
        gpx_device_release(second[0]);
        gpx_device_release(second[1]);
        assert_ok(gpx_device_trim(device));
        assert_int_equal(sim->calls("cuGreenCtxCreate", GPX_SIM_ALL), made + 2);
    }
    gpx_device_release(first[1]);
}
