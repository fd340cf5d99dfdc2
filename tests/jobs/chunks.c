/* Where jobs are cut, and which device gets which chunk. */
#include "jobs/fixture.h"

#include <stdatomic.h>
#include <unistd.h>

/* A job whose items exist only on the devices. */
static gpx_job scratch_job(uint64_t items) {
    static const gpx_arg args[] = {{.kind = GPX_ARG_SPLIT, .size = 4}};
    return (gpx_job){GPX_JOB(items, args), .body = do_nothing};
}

static uint64_t items_on(const chunk_log *log, const gpx_device *device) {
    uint64_t items = 0;
    for (size_t i = 0; i < log->count; i++)
        if (log->chunks[i].device == device)
            items += log->chunks[i].count;
    return items;
}

JOB_TEST(chunks_start_exactly_at_the_multiples_of_chunk_items) {
    gpx_group *group = open_group(3);
    const uint64_t sizes[] = {1, 7, 100, 999, 1000, 1001, UINT64_MAX};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        gpx_job job = scratch_job(1000);
        job.chunk_items = sizes[s];
        const chunk_log *log = run_logged(group, job);
        assert_int_equal(log->count, 999 / sizes[s] + 1);
        for (size_t i = 0; i < log->count; i++)
            assert_int_equal(log->chunks[i].first, i * sizes[s]);
    }
}

JOB_TEST(chunks_start_only_at_the_multiples_of_align_items) {
    gpx_group *group = open_limited_group(3, MIB);
    const uint64_t alignments[] = {1, 3, 1000, 4096, 30011};
    for (size_t a = 0; a < COUNT_OF(alignments); a++) {
        for (int even = 0; even <= 1; even++) {
            gpx_job job = scratch_job(even ? 100003 : 3000017);
            job.align_items = alignments[a];
            job.flags = even ? GPX_JOB_EVEN_SPLIT : 0;
            const chunk_log *log = run_logged(group, job);
            assert_true(log->count >= (size_t)gpx_group_size(group));
            for (size_t i = 0; i < log->count; i++)
                assert_int_equal(log->chunks[i].first % alignments[a], 0);
        }
    }
}

JOB_TEST(an_even_split_gives_each_device_one_chunk_in_group_order) {
    enum { ITEMS = 1000003 };
    for (int devices = 1; devices <= most_devices(); devices++) {
        gpx_group *group = open_group(devices);
        gpx_job job = scratch_job(ITEMS);
        job.flags = GPX_JOB_EVEN_SPLIT;
        const chunk_log *log = run_logged(group, job);
        assert_int_equal(log->count, devices);
        for (int i = 0; i < devices; i++) {
            assert_ptr_equal(log->chunks[i].device, gpx_group_device(group, i));
            assert_in_range(log->chunks[i].count, ITEMS / devices, ITEMS / devices + 1);
        }
        job.items = 1;
        assert_int_equal(run_logged(group, job)->count, 1);
    }
}

JOB_TEST(the_first_round_is_dealt_evenly) {
    gpx_group *group = open_group(MOST_DEVICES);
    gpx_job job = scratch_job(10 * (uint64_t)gpx_group_size(group));
    job.chunk_items = 10;
    for (int round = 0; round < 20; round++) {
        const chunk_log *log = run_logged(group, job);
        for (int i = 0; i < gpx_group_size(group); i++)
            assert_int_equal(items_on(log, gpx_group_device(group, i)), 10);
    }
}

JOB_TEST(a_few_bytes_of_heavy_items_still_go_to_every_device) {
    gpx_group *group = open_group(4);
    gpx_job job = scratch_job(16);
    job.item_threads = 1u << 20;
    const chunk_log *log = run_logged(group, job);
    for (int i = 0; i < gpx_group_size(group); i++)
        assert_int_not_equal(items_on(log, gpx_group_device(group, i)), 0);
}

JOB_TEST(a_faster_device_takes_more_items) {
    test_need_simulator();
    /* So slow that even a busy host, under a sanitizer, interprets the kernels well within their simulated time. */
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "3", "--speeds", "0.05,0.05,0.2"));
    enum { ITEMS = 120000 };
    gpx_group *group = open_group(3);
    uint32_t add = 1, *x = random_words(ITEMS), *y = zeros(ITEMS * sizeof *y);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_IN(x), GPX_OUT(y)};
    const chunk_log *log = run_logged(group, (gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("affine")});
    assert_affine(y, x, ITEMS, add);
    /* The ideal shares are 17%, 17% and 67%, and an even split gives 33% each. */
    assert_in_range(items_on(log, device_at(0)), ITEMS / 100 * 10, ITEMS / 100 * 25);
    assert_in_range(items_on(log, device_at(1)), ITEMS / 100 * 10, ITEMS / 100 * 25);
    assert_in_range(items_on(log, device_at(2)), ITEMS / 100 * 55, ITEMS / 100 * 75);
}

typedef struct stall {
    atomic_int bodies;
    int bodies_before_any_result;
} stall;

static gpx_status resume_at_the_second_chunk(const gpx_chunk *chunk, void *user) {
    stall *seen = user;
    if (++seen->bodies == 2)
        test_sim()->set_paused(GPX_SIM_ALL, false);
    return gpx_copy(chunk->stream, chunk->data[1], chunk->data[0], chunk->count);
}

static gpx_status count_bodies_so_far(const gpx_chunk *chunk, void *user) {
    stall *seen = user;
    if (chunk->first == 0)
        seen->bodies_before_any_result = seen->bodies;
    return GPX_OK;
}

/* A pipeline that waited for one chunk before it queued the next would never resume the device. */
JOB_TEST(a_chunk_is_queued_before_the_last_one_is_complete) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2"), .timeout_s = 30);
    enum { ITEMS = 40000 };
    gpx_group *group = open_group(1);
    uint8_t *in = random_bytes(ITEMS), *out = zeros(ITEMS);
    stall seen = {.bodies = 2};
    gpx_arg args[] = {GPX_IN(in), GPX_OUT(out)};
    gpx_job job = {GPX_JOB(ITEMS, args), .body = resume_at_the_second_chunk, .done = count_bodies_so_far, .user = &seen,
                   .chunk_items = 1000};
    assert_ok(gpx_scatter_gather(group, &job));

    memset(out, 0, ITEMS);
    seen.bodies = 0;
    test_sim()->set_paused(GPX_SIM_ALL, true);
    assert_ok(gpx_scatter_gather(group, &job));
    assert_true(seen.bodies_before_any_result >= 2);
    assert_same_bytes(out, in, ITEMS);
}

static gpx_status check_narrow_count(const gpx_chunk *chunk, void *user) {
    (void)user;
    WRONG_UNLESS(chunk->count <= INT32_MAX && *(uint32_t *)chunk->data[0] == chunk->count);
    return GPX_OK;
}

JOB_TEST(chunks_shrink_to_fit_the_width_of_their_count) {
    gpx_arg args[] = {{GPX_ARG_COUNT, .size = 4}};
    assert_ok(gpx_scatter_gather(open_group(1), &(gpx_job){GPX_JOB(1024 * GIB, args), .body = check_narrow_count}));
}

/* The launch is too long to run, so the driver fails it. A grid over the limit would not have got that far. */
JOB_TEST(chunks_shrink_to_fit_the_grid) {
    const gpx_sim *sim = test_need_simulator();
    gpx_arg args[] = {GPX_COUNT, GPX_FIRST, {GPX_ARG_SPLIT, .size = 8}};
    gpx_job job = {GPX_JOB(MIB, args), .kernel = kernel_named("number64"), .item_threads = GIB / 4, .block_threads = 1};
    sim->start_failing("cuLaunchKernel", 1, CUDA_ERROR_UNKNOWN, GPX_SIM_PERSISTENTLY);
    assert_fails(gpx_scatter_gather(open_group(1), &job), GPX_ERROR_DRIVER, "cuLaunchKernel");
}

JOB_TEST(equal_devices_get_equal_parts_of_a_small_job) {
    test_need_simulator();
    gpx_group *group = open_group_that_never_learns(3);
    uint32_t add = 1, *x = random_words(8192), *y = zeros(8192 * sizeof *y);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_IN(x), GPX_OUT(y)};
    const chunk_log *log = run_logged(group, (gpx_job){GPX_JOB(8192, args), .kernel = kernel_named("affine")});
    assert_int_equal(log->count, gpx_group_size(group));
    for (size_t i = 0; i < log->count; i++)
        assert_in_range(log->chunks[i].count, 8192 / log->count, 8192 / log->count + 1);
}

JOB_TEST(wide_results_do_not_outweigh_the_input) {
    enum { ITEMS = 4 << 20, BINS = 1 << 18 };
    gpx_group *group = open_group(2);
    gpx_arg args[] = {GPX_IN(random_words(ITEMS)), GPX_SUM((uint32_t *)zeros(BINS * sizeof(uint32_t)), BINS)};
    gpx_device_stats before = group_stats(group);
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .body = do_nothing}));
    assert_in_range(group_stats_since(group, before).bytes_downloaded, 1, ITEMS * sizeof(uint32_t) / 4);
}

/* Holds device 0 back until the others have stood still for a while, and notes how far they have got. */
typedef struct head_start {
    gpx_group *group;
    uint64_t chunks_before, chunks_ahead;
} head_start;

static void *give_head_start(void *user) {
    head_start *race = user;
    for (int ms = 0, still_ms = 0; still_ms < 300 && ms < TEST_PATIENCE_MS; ms++, usleep(1000)) {
        uint64_t chunks = test_stats(gpx_group_device(race->group, 1)).chunks - race->chunks_before;
        still_ms = chunks == race->chunks_ahead && chunks > 0 ? still_ms + 1 : 0;
        race->chunks_ahead = chunks;
    }
    test_sim()->set_paused(GPX_SIM_ALL, false);
    return NULL;
}

static uint64_t chunks_ahead_of_a_stalled_device(gpx_group *group, gpx_job job) {
    assert_ok(gpx_scatter_gather(group, &job));
    head_start race = {group, test_stats(gpx_group_device(group, 1)).chunks};
    test_sim()->set_paused(0, true);
    pthread_t referee = test_start(give_head_start, &race);
    assert_ok(gpx_scatter_gather(group, &job));
    test_join(referee);
    return race.chunks_ahead;
}

JOB_TEST(a_device_runs_only_so_far_ahead_of_results_that_are_due_in_order) {
    test_need_simulator();
    test_need_devices(2);
    uint64_t sum;
    gpx_arg args[] = {GPX_COUNT, GPX_IN(random_words(500)), GPX_SUM(&sum, 1)};
    gpx_job job = {GPX_JOB(500, args), .kernel = kernel_named("sum_words"), .chunk_items = 1, .block_threads = 32};
    assert_in_range(chunks_ahead_of_a_stalled_device(open_group_that_never_learns(2), job), 1, 64);
}

JOB_TEST(a_filter_over_shards_does_not_make_the_devices_take_turns) {
    test_need_simulator();
    test_need_devices(2);
    enum { ITEMS = 4800, CHUNK = 100 };
    gpx_group *group = open_group(2);
    uint32_t limit = 1u << 31, *x = random_words(ITEMS), *y = zeros(ITEMS * sizeof *y);
    uint64_t kept, expected = 0;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(limit), GPX_RESIDENT_IN(make_array(group, ITEMS, 4, 0, x)), GPX_LENGTHS,
                      GPX_VARIABLE(y, ITEMS, &kept)};
    gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("keep_below"), .chunk_items = CHUNK};
    assert_in_range(chunks_ahead_of_a_stalled_device(group, job), ITEMS / 2 / CHUNK - 5, ITEMS / 2 / CHUNK);
    for (size_t i = 0; i < ITEMS; i++)
        if (x[i] < limit)
            assert_int_equal(y[expected++], x[i]);
    assert_int_equal(kept, expected);
}
