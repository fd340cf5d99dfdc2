/* A group's device_memory_limit. Only the simulator can tell how much is taken, but the jobs run on every driver. */
#include "jobs/fixture.h"

/* Returns the bytes that are taken already. */
static uint64_t start_watching(gpx_group *group) {
    const gpx_sim *sim = test_sim();
    assert_ok(gpx_group_sync(group));
    if (!sim)
        return 0;
    sim->reset_peaks();
    return sim->live(GPX_SIM_DEVICE_BYTES, GPX_SIM_ALL);
}

static void assert_took_at_most(uint64_t before, uint64_t limit) {
    const gpx_sim *sim = test_sim();
    if (sim)
        assert_in_range(sim->peak(GPX_SIM_DEVICE_BYTES, GPX_SIM_ALL) - before, 1, limit);
}

JOB_TEST(jobs_stay_within_the_memory_limit) {
    const uint64_t limits[] = {64 * KIB, MIB + 1000, 5 * MIB};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        gpx_group *group = open_limited_group(1, limits[i]);
        uint64_t before = start_watching(group);
        assert_job_copies(group, limits[i] / 16 * 4);
        assert_job_copies(group, limits[i] * 4);
        assert_took_at_most(before, limits[i]);
        release_early(group);
    }
}

JOB_TEST(tasks_stay_within_the_memory_limit_and_give_way_to_each_other) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "8"));
    enum { TASKS = 6 };
    for (uint64_t limit = 0; limit <= MIB; limit += MIB) {
        gpx_group *group = open_limited_group(1, limit);
        uint32_t *from = random_words(MIB), *to[TASKS];
        gpx_task *tasks[TASKS];
        sim->reset_peaks();
        for (int i = 0; i < TASKS; i++) {
            to[i] = zeros(4 * MIB);
            gpx_arg args[] = {GPX_IN(from), GPX_OUT(to[i])};
            static copy_plan words = {4};
            gpx_job job = {GPX_JOB(MIB >> (TASKS - 1 - i), args), .body = copy_on_device, .user = &words};
            assert_ok(gpx_submit(group, &job, &tasks[i]));
        }
        for (int i = 0; i < TASKS; i++) {
            assert_ok(gpx_task_wait(tasks[i]));
            gpx_task_release(tasks[i]);
            assert_same_bytes(to[i], from, 4 * MIB >> (TASKS - 1 - i));
        }
        assert_in_range(sim->peak(GPX_SIM_DEVICE_BYTES, GPX_SIM_ALL), 1, limit ? limit : 8 * MIB);
        release_early(group);
    }
}

enum { SUMMED_ITEMS = 12 << 10, BLOCK_SUM_BYTES = SUMMED_ITEMS / 8 * 2 * sizeof(float) };

/* With blocks of 8 its sums take BLOCK_SUM_BYTES in all. */
static gpx_status sum_blocks(gpx_group *group, gpx_arg input, uint32_t block, gpx_array *target, gpx_task **task) {
    gpx_arg args[] = {GPX_COUNT, input, GPX_BLOCK_SUM_INTO(target, GPX_TYPE_FLOAT)};
    gpx_job job = {GPX_JOB(SUMMED_ITEMS, args), .kernel = kernel_named("sum_blocks"), .block_threads = block};
    return task ? gpx_submit(group, &job, task) : gpx_scatter_gather(group, &job);
}

static float *summed_items(void) {
    float *x = zeros(SUMMED_ITEMS * sizeof *x);
    for (size_t i = 0; i < SUMMED_ITEMS; i++)
        x[i] = 2;
    return x;
}

static void assert_summed(gpx_array *target) {
    float sums[2];
    assert_ok(gpx_gather(target, sums));
    assert_true(sums[0] == 2 * SUMMED_ITEMS && sums[1] == SUMMED_ITEMS);
    assert_ok(gpx_scatter(target, (float[2]){0}));
}

JOB_TEST(jobs_on_host_memory_and_on_resident_arrays_share_the_memory_limit) {
    enum { LIMIT = BLOCK_SUM_BYTES + 4 * KIB };
    gpx_group *group = open_limited_group(1, LIMIT);
    float *x = summed_items();
    gpx_array *array = make_array_with(group, (gpx_array_layout){0, SUMMED_ITEMS, sizeof *x, .align_items = 8}, x);
    gpx_array *target = make_replicated(group, 2, sizeof *x, NULL);
    const gpx_arg inputs[] = {GPX_RESIDENT_IN(array), GPX_IN(x)};
    uint64_t before = start_watching(group);
    for (int round = 0; round < 8; round++) {
        gpx_task *task = NULL;
        assert_ok(sum_blocks(group, inputs[round % 2], 8, target, round % 4 < 2 ? NULL : &task));
        assert_job_copies(group, 64 * KIB);
        gpx_task_release(task);
        assert_summed(target);
    }
    assert_took_at_most(before, LIMIT);
}

JOB_TEST(a_job_whose_sums_leave_a_chunk_none_of_the_memory_limit_is_refused) {
    gpx_group *group = open_limited_group(1, BLOCK_SUM_BYTES);
    gpx_array *target = make_replicated(group, 2, sizeof(float), NULL);
    assert_fails(sum_blocks(group, (gpx_arg)GPX_IN(summed_items()), 8, target, NULL), GPX_ERROR_NO_MEMORY,
                 "device_memory_limit is 12288, and reductions and halos take 12288");
    assert_group_works(group);
}

JOB_TEST(a_job_that_divides_the_memory_limit_anew_gets_over_a_full_device) {
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group = open_limited_group(1, BLOCK_SUM_BYTES + 4 * KIB);
    gpx_arg input = GPX_IN(summed_items());
    gpx_array *target = make_replicated(group, 2, sizeof(float), NULL);
    assert_ok(sum_blocks(group, input, 8, target, NULL));
    assert_summed(target);
    sim->start_failing("cuMemAllocFromPoolAsync", 1, CUDA_ERROR_OUT_OF_MEMORY, GPX_SIM_ONCE);
    gpx_status status = sum_blocks(group, input, 64, target, NULL);
    sim->stop_failing();
    assert_int_equal(sim->failures(), 1);
    assert_ok(status);
    assert_summed(target);
}

JOB_TEST(a_large_job_leaves_a_little_of_the_memory_limit_to_the_sums_between_its_runs) {
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group = open_limited_group(1, 256 * KIB);
    gpx_arg input = GPX_IN(summed_items());
    gpx_array *target = make_replicated(group, 2, sizeof(float), NULL);
    uint64_t allocations = 0;
    for (int round = 0; round < 3; round++) {
        allocations = sim->calls("cuMemAllocFromPoolAsync", GPX_SIM_ALL);
        assert_job_copies(group, MIB);
        assert_ok(sum_blocks(group, input, 8, target, NULL));
    }
    assert_int_not_equal(allocations, 0);
    assert_int_equal(sim->calls("cuMemAllocFromPoolAsync", GPX_SIM_ALL), allocations);
}

JOB_TEST(a_job_that_finds_more_room_than_before_stays_within_the_memory_limit) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "1"));
    gpx_group *group = open_limited_group(1, 4 * MIB);
    gpx_arg args[] = {GPX_IN((char *)zeros(64 * MIB)), GPX_WHOLE((char *)zeros(2 * MIB), 2 * MIB)};
    gpx_job job = {GPX_JOB(64 * MIB, args), .body = do_nothing};
    uint64_t before = start_watching(group);
    sim->set_memory(0, 3584 * KIB);
    size_t crowded_chunks = run_logged(group, job)->count;
    sim->set_memory(0, 1024 * MIB);
    assert_true(run_logged(group, job)->count < crowded_chunks);
    assert_took_at_most(before, 4 * MIB);
}

JOB_TEST(a_resident_table_does_not_move_the_cuts_of_a_sum_under_a_memory_limit) {
    enum { ITEMS = MIB };
    gpx_group *group = open_limited_group(1, 256 * KIB);
    float *x = zeros(ITEMS * sizeof *x), sum;
    gpx_arg args[] = {GPX_IN(x), GPX_SUM(&sum, 1), GPX_REPLICATED(make_replicated(group, 4, sizeof *x, NULL))};
    gpx_job job = {GPX_JOB(ITEMS, args), .body = do_nothing};
    size_t with_table = run_logged(group, job)->count;
    job.arg_count--;
    assert_int_equal(with_table, run_logged(group, job)->count);
}

/* Each device's block sums take more memory, the fewer devices there are. */
static const chunk_log *cuts_of_a_sum_beside_block_sums(int devices) {
    enum { BLOCK = 256, ITEMS = 48 * 4 * BLOCK };
    gpx_group *group = open_limited_group(devices, 6 * KIB);
    gpx_array *out = make_array_with(group, (gpx_array_layout){0, ITEMS, 4, .align_items = BLOCK}, NULL);
    gpx_array *target = make_replicated(group, 3, 4, NULL);
    uint32_t *x = random_words(ITEMS), pass = 0, sums[3];
    const uint32_t *absent = NULL;
    gpx_arg args[] = {GPX_COUNT,
                      GPX_FIRST,
                      GPX_VALUE(pass),
                      GPX_IN_HALO(x, 2, GPX_EDGE_ZERO),
                      GPX_VALUE(absent),
                      GPX_VALUE(absent),
                      GPX_RESIDENT(out),
                      GPX_SUM(sums, 3),
                      GPX_BLOCK_SUM_INTO(target, GPX_TYPE_UINT32)};
    return run_logged(group, (gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("blend"), .block_threads = BLOCK});
}

JOB_TEST(a_sum_under_a_memory_limit_has_the_same_cuts_on_any_number_of_devices) {
    const chunk_log *alone = cuts_of_a_sum_beside_block_sums(1), *shared = cuts_of_a_sum_beside_block_sums(3);
    assert_int_equal(shared->count, alone->count);
    for (size_t i = 0; i < alone->count; i++)
        assert_int_equal(shared->chunks[i].first, alone->chunks[i].first);
}

JOB_TEST(the_copy_that_undoes_an_overflow_stays_within_the_memory_limit) {
    enum { ITEMS = 16 << 10, LIMIT = 32 * KIB };
    gpx_group *group = open_limited_group(1, LIMIT);
    uint32_t *x = zeros(ITEMS * sizeof *x), kept[10];
    gpx_array *array = make_array(group, ITEMS, sizeof *x, 0, NULL);
    uint64_t before = start_watching(group), count;
    gpx_arg args[] = {GPX_COUNT, GPX_RESIDENT(array), GPX_LENGTHS, GPX_VARIABLE(kept, COUNT_OF(kept), &count)};
    gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("count_and_keep")};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_OVERFLOW, "argument 3");
    assert_took_at_most(before, LIMIT);
    assert_ok(gpx_gather(array, x));
    assert_all_equal(x, ITEMS, 0);
}
