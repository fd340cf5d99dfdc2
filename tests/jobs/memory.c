/* What jobs take from the devices, and when. */
#include "jobs/fixture.h"

JOB_TEST(a_job_larger_than_the_devices_just_runs) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "4"));
    assert_job_copies(open_group(2), 24 * MIB);
}

JOB_TEST(a_job_runs_in_the_memory_that_other_code_has_left) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "1024"));
    gpx_group *group = open_group(2);
    gpx_stream *stream = test_stream(device_at(1));
    void *taken = test_device_memory(stream, 1022 * MIB);
    assert_job_copies(group, 24 * MIB);
    assert_ok(gpx_free(stream, taken));
    gpx_stream_release(stream);
}

JOB_TEST(a_job_runs_on_a_device_without_memory_pools) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "3"));
    test_sim()->set_pools_supported(false);
    gpx_group *group = open_group(3);
    for (uint64_t seed = 0; seed < 30; seed++)
        assert_true(random_job_is_right(group, 0, kernel_named("mix"), seed));
}

/* These make a resource, or wait for every running kernel. */
static uint64_t costly_calls(void) {
    const char *const calls[] = {"cuMemAlloc",
                                 "cuMemFree",
                                 "cuMemAllocFromPoolAsync",
                                 "cuMemHostAlloc",
                                 "cuMemFreeHost",
                                 "cuMemHostRegister",
                                 "cuMemHostUnregister",
                                 "cuModuleLoadDataEx",
                                 "cuModuleUnload",
                                 "cuStreamCreateWithPriority",
                                 "cuGreenCtxStreamCreate",
                                 "cuCtxSynchronize"};
    uint64_t total = 0;
    for (size_t i = 0; test_sim() && i < COUNT_OF(calls); i++)
        total += test_sim()->calls(calls[i], GPX_SIM_ALL);
    return total;
}

static void assert_repeats_for_free(gpx_job job) {
    gpx_group *group = open_group_that_never_learns(3);
    assert_ok(gpx_scatter_gather(group, &job));
    gpx_device_stats before = group_stats(group);
    uint64_t calls = costly_calls();
    for (int round = 0; round < 4; round++)
        assert_ok(gpx_scatter_gather(group, &job));
    gpx_device_stats cost = group_stats_since(group, before);
    assert_int_equal(cost.items, 4 * job.items);
    assert_int_equal(cost.allocations, 0);
    assert_int_equal(cost.module_loads, 0);
    assert_int_equal(cost.streams_created, 0);
    assert_int_equal(cost.staging_bytes, 0);
    assert_int_equal(costly_calls() - calls, 0);
}

JOB_TEST(a_repeated_job_allocates_and_loads_nothing) {
    enum { FEW = 1000, MANY = 4 << 20 };
    uint32_t entries = 100, limit = 1u << 31, *x = random_words(MANY), *y = zeros(MANY * sizeof *y);
    uint64_t result;
    gpx_arg look_up[] = {GPX_COUNT, GPX_WHOLE(x, entries), GPX_VALUE(entries), GPX_IN(x), GPX_OUT(y)};
    gpx_arg sum[] = {GPX_COUNT, GPX_IN(x), GPX_SUM(&result, 1)};
    gpx_arg keep[] = {GPX_COUNT, GPX_VALUE(limit), GPX_IN(x), GPX_LENGTHS, GPX_VARIABLE(y, FEW, &result)};
    gpx_arg copy[] = {GPX_IN_HALO(x, 3, GPX_EDGE_WRAP), GPX_OUT(y)};
    assert_repeats_for_free((gpx_job){GPX_JOB(FEW, look_up), .kernel = kernel_named("look_up")});
    assert_repeats_for_free((gpx_job){GPX_JOB(FEW, sum), .kernel = kernel_named("sum_words"), .chunk_items = 50});
    assert_repeats_for_free((gpx_job){GPX_JOB(FEW, keep), .kernel = kernel_named("keep_below"), .chunk_items = 200});
    assert_repeats_for_free((gpx_job){GPX_JOB(MANY, copy), .body = copy_on_device, .user = &(copy_plan){4}});
}

JOB_TEST(trimming_gives_back_what_jobs_took) {
    gpx_group *group = open_group(2);
    assert_ok(gpx_group_trim(group));
    const gpx_sim *sim = test_sim();
    uint64_t before = sim ? sim->live(GPX_SIM_DEVICE_BYTES, GPX_SIM_ALL) : 0;
    assert_job_copies(group, 8 * MIB);
    assert_int_not_equal(group_stats(group).staging_bytes, 0);
    assert_ok(gpx_group_trim(group));
    assert_int_equal(group_stats(group).staging_bytes, 0);
    if (sim)
        assert_int_equal(sim->live(GPX_SIM_DEVICE_BYTES, GPX_SIM_ALL), before);
    assert_job_copies(group, 8 * MIB);
}

JOB_TEST(a_device_that_is_too_full_sits_a_job_out) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD();
    gpx_group *group = open_group(3);
    gpx_arg args[] = {GPX_WHOLE((char *)zeros(2 * MIB), 2 * MIB)};
    gpx_job job = {GPX_JOB(1000, args), .body = do_nothing};
    for (int full = 0; full < 2; full++) {
        sim->set_memory(full, MIB);
        assert_ok(gpx_group_trim(group));
        const chunk_log *log = run_logged(group, job);
        for (size_t i = 0; i < log->count; i++)
            assert_in_range(log->chunks[i].position, full + 1, 2);
    }
    job.flags = GPX_JOB_EVEN_SPLIT;
    assert_status(gpx_scatter_gather(group, &job), GPX_ERROR_NO_MEMORY);
    assert_names_device(gpx_last_error(), 0);
    job.flags = 0;
    sim->set_memory(2, MIB);
    assert_ok(gpx_group_trim(group));
    assert_status(gpx_scatter_gather(group, &job), GPX_ERROR_NO_MEMORY);
}

JOB_TEST(a_reduction_over_a_resident_array_takes_memory_for_its_chunks_only) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "16"));
    enum { ITEMS = 4800 };
    gpx_group *group = open_group(1);
    uint64_t sum;
    gpx_arg args[] = {
        GPX_RESIDENT(make_array(group, ITEMS, 4, 0, NULL)), {GPX_ARG_SPLIT, .size = 16 * KIB}, GPX_SUM(&sum, 1)};
    assert_int_equal(run_logged(group, (gpx_job){GPX_JOB(ITEMS, args), .body = do_nothing})->count, 48);
}

JOB_TEST(partitions_share_what_memory_their_gpu_has) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "1", "--memory", "100"));
    enum { ITEMS = 64 };
    gpx_group *group = open_group(4);
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, ITEMS, 4, 0, NULL)), {GPX_ARG_SPLIT, .size = 16 * MIB}};
    gpx_job job = {GPX_JOB(ITEMS, args), .body = do_nothing};
    assert_ok(gpx_scatter_gather(group, &job));
    gpx_device_stats before = group_stats(group);
    assert_int_equal(before.items, ITEMS);
    assert_ok(gpx_scatter_gather(group, &job));
    assert_int_equal(group_stats_since(group, before).allocations, 0);
    args[1].size = 26 * MIB;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_NO_MEMORY, "argument 1");
}

JOB_TEST(partitions_that_are_short_of_memory_get_equal_parts_of_it) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "1", "--memory", "100"));
    enum { ITEMS = 4 * 96 * KIB };
    gpx_group *group = open_group(4);
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, ITEMS, 4, 0, NULL)), {GPX_ARG_SPLIT, .size = KIB}};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .body = do_nothing}));
    uint64_t chunks = test_stats(device_at(0)).chunks;
    for (int i = 1; i < 4; i++)
        assert_int_equal(test_stats(device_at(i)).chunks, chunks);
}

static double uploads_of_a_wide_stencil(gpx_group *group) {
    enum { ROWS = 2048, ROW = 4096, HALO = 32 };
    void *x = zeros((size_t)ROWS * ROW), *y = zeros((size_t)ROWS * ROW);
    gpx_arg args[] = {{GPX_ARG_SPLIT, GPX_EDGE_CLAMP, x, .size = ROW, .halo_before = HALO, .halo_after = HALO},
                      {GPX_ARG_SPLIT, .to = y, .size = ROW}};
    gpx_device_stats before = group_stats(group);
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ROWS, args), .body = do_nothing}));
    return (double)group_stats_since(group, before).bytes_uploaded / ((double)ROWS * ROW);
}

JOB_TEST(in_tight_memory_a_chunk_stays_larger_than_its_halo) {
    assert_true(uploads_of_a_wide_stencil(open_limited_group(2, MIB)) < 2);
}

JOB_TEST(chunks_grow_again_once_memory_is_free) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "64"));
    gpx_group *group = open_group(1);
    gpx_stream *stream = test_stream(device_at(0));
    void *taken = test_device_memory(stream, 62 * MIB);
    double squeezed = uploads_of_a_wide_stencil(group);
    assert_true(squeezed > 1.2 && squeezed < 3);
    assert_ok(gpx_free(stream, taken));
    assert_ok(gpx_stream_sync(stream));
    assert_true(uploads_of_a_wide_stencil(group) < 1.2);
    gpx_stream_release(stream);
}

JOB_TEST(what_a_finished_job_keeps_gives_way_to_another_group_and_to_an_array) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "64"));
    gpx_group *first = open_group(1), *second = open_group(1);
    gpx_arg args[] = {GPX_WHOLE((char *)zeros(40 * MIB), 40 * MIB)};
    gpx_job job = {GPX_JOB(1, args), .body = do_nothing};
    assert_ok(gpx_scatter_gather(first, &job));
    assert_ok(gpx_scatter_gather(second, &job));
    assert_ok(gpx_scatter_gather(first, &job));
    make_array(first, 40 * MIB, 1, 0, NULL);
}
