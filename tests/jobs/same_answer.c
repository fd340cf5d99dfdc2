/* A result depends on the job alone: not on what ran before, on the number of devices, or on the thread. */
#include "jobs/fixture.h"

#include <fenv.h>
#include <signal.h>

JOB_TEST(outputs_and_scratch_start_as_zeros_whatever_ran_before) {
    enum { MOST = 9000 };
    /* Small jobs clear ahead for their like, so repeats are mixed with other sizes, and with many chunks. */
    const uint64_t items[] = {700, 700, 300, 700, MOST, 700, 700, MOST, 1};
    uint32_t *y = zeros(MOST * sizeof *y), add = 0;
    for (int devices = 1; devices <= 3; devices += 2) {
        gpx_group *group = open_group(devices);
        for (size_t i = 0; i < COUNT_OF(items); i++) {
            gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), {GPX_ARG_SPLIT, .size = 4}, GPX_OUT(y)};
            gpx_job job = {GPX_JOB(items[i], args), .kernel = kernel_named("add_leftovers"), .chunk_items = 1000};
            add++;
            assert_ok(gpx_scatter_gather(group, &job));
            assert_all_equal(y, items[i], add);
            if (i % 3 == 2)
                assert_group_works(group);
        }
    }
}

JOB_TEST(uploads_do_not_overtake_the_clearing_that_a_small_job_left_behind) {
    enum { SMALL = 5000, LARGE = 4000 };
    gpx_group *group = open_group(1);
    uint32_t *x = pin(random_words(SMALL), SMALL * sizeof *x), *y = zeros(SMALL * sizeof *y), add = 1;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_IN(x), GPX_OUT(y)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(SMALL, args), .kernel = kernel_named("affine")}));
    assert_ok(gpx_scatter_gather(
        group, &(gpx_job){GPX_JOB(LARGE, args), .kernel = kernel_named("affine"), .chunk_items = LARGE / 4}));
    assert_affine(y, x, LARGE, add);
}

JOB_TEST(sweeps_in_place_on_an_array_with_a_halo_are_right_on_any_number_of_devices) {
    enum { ITEMS = 1000, SWEEPS = 6 };
    uint32_t *start = random_words(ITEMS), *x = zeros(ITEMS * sizeof *x), expected[ITEMS + 2] = {0};
    memcpy(expected + 1, start, ITEMS * sizeof *start);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = sweep % 2 + 1; i <= ITEMS; i += 2)
            expected[i] = expected[i - 1] + 3 * expected[i + 1];
    for (int devices = 1; devices <= most_devices(); devices++) {
        gpx_group *group = open_group(devices);
        gpx_array *array = make_array(group, ITEMS, sizeof *x, 1, start);
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            int colour = sweep % 2;
            gpx_arg args[] = {GPX_COUNT, GPX_FIRST, GPX_VALUE(colour), GPX_RESIDENT_HALO(array, 1, GPX_EDGE_ZERO)};
            gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("red_black"),
                           .flags = sweep < SWEEPS / 2 ? GPX_JOB_ASYNC : 0};
            assert_ok(gpx_scatter_gather(group, &job));
        }
        assert_ok(gpx_gather(array, x));
        assert_same_bytes(x, expected + 1, ITEMS * sizeof *x);
    }
}

JOB_TEST(the_spare_threads_of_a_kernel_with_no_guard_harm_nothing) {
    enum { ITEMS = 30001 };
    for (int devices = 1; devices <= 4; devices++) {
        uint32_t *a = zeros(ITEMS * sizeof *a), *b = zeros(ITEMS * sizeof *b);
        gpx_arg args[] = {GPX_COUNT, GPX_INOUT(a), GPX_INOUT(b)};
        gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("unguarded"),
                       .chunk_items = devices == 4 ? 777 : 0};
        assert_ok(gpx_scatter_gather(open_group(devices), &job));
        assert_all_equal(a, ITEMS, 1);
        assert_all_equal(b, ITEMS, 1);
    }
}

static gpx_status note_longest(const gpx_chunk *chunk, void *longest) {
    if (chunk->count > *(uint64_t *)longest)
        *(uint64_t *)longest = chunk->count;
    return GPX_OK;
}

JOB_TEST(no_chunk_has_more_bytes_of_an_argument_than_an_int_can_index) {
    enum { ROWS = 40000, ROW_BYTES = 65536 };
#ifdef __SANITIZE_THREAD__
    test_skip("a build without TSan, whose shadow of this array takes 10 GB");
#endif
    test_need_simulator();
    gpx_group *group = open_group(1);
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, ROWS, ROW_BYTES, 0, NULL))};
    for (uint64_t flags = 0; flags <= GPX_JOB_ASYNC; flags += GPX_JOB_ASYNC) {
        uint64_t longest = 0;
        gpx_job job = {GPX_JOB(ROWS, args), .body = note_longest, .user = &longest, .flags = flags};
        assert_ok(gpx_scatter_gather(group, &job));
        assert_in_range(longest, ROWS / 2, INT32_MAX / ROW_BYTES);
    }
}

JOB_TEST(a_job_that_is_run_again_after_an_overflow_updates_in_place_once) {
    enum { ITEMS = 5000 };
    gpx_group *group = open_group(3);
    uint32_t *x = zeros(ITEMS * sizeof *x), *kept = zeros(ITEMS * sizeof *kept);
    gpx_array *array = make_array(group, ITEMS, sizeof *x, 0, NULL);
    const gpx_arg counters[] = {GPX_INOUT(x), GPX_RESIDENT(array)};
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        uint64_t count;
        gpx_arg args[] = {GPX_COUNT, counters[i], GPX_LENGTHS, GPX_VARIABLE(kept, 10, &count)};
        gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("count_and_keep")};
        assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_OVERFLOW, "argument 3");
        args[3].capacity = count;
        assert_ok(gpx_scatter_gather(group, &job));
        assert_all_equal(kept, ITEMS, 1);
    }
    assert_all_equal(x, ITEMS, 1);
    assert_ok(gpx_gather(array, x));
    assert_all_equal(x, ITEMS, 1);
}

JOB_TEST(a_kernel_may_read_a_resident_array_in_vectors_also_in_a_reduction) {
    const uint64_t lengths[] = {7, 101, 4096, 5003};
    for (size_t l = 0; l < COUNT_OF(lengths); l++) {
        float *ones = zeros(lengths[l] * sizeof *ones), sum;
        for (uint64_t i = 0; i < lengths[l]; i++)
            ones[i] = 1;
        for (int devices = 1; devices <= 3; devices += 2) {
            gpx_group *group = open_group(devices);
            gpx_array *array = make_array(group, lengths[l], sizeof *ones, 0, ones);
            gpx_arg args[] = {GPX_COUNT, GPX_RESIDENT(array), GPX_SUM(&sum, 1)};
            gpx_job job = {GPX_JOB(lengths[l], args), .kernel = kernel_named("sum_by_fours"), .align_items = l % 2 * 4};
            assert_ok(gpx_scatter_gather(group, &job));
            assert_true(sum == (float)lengths[l]);
        }
    }
}

static gpx_status expect_callers_modes(const gpx_chunk *chunk, void *user) {
    (void)chunk;
    (void)user;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    WRONG_UNLESS(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
    WRONG_UNLESS(fegetround() == FE_DOWNWARD);
    return GPX_OK;
}

JOB_TEST(callbacks_have_the_callers_signal_mask_and_rounding_on_every_device) {
    gpx_group *group = open_group(4);
    sigset_t mask, before;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, &before);
    fesetround(FE_DOWNWARD);
    gpx_job job = {sizeof job, 4, .body = expect_callers_modes, .done = expect_callers_modes,
                   .flags = GPX_JOB_EVEN_SPLIT};
    gpx_status status = gpx_scatter_gather(group, &job);
    fesetenv(FE_DFL_ENV);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert_ok(status);
}
