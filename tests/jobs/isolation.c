/* GPX_ISOLATE_ARGS, which lets a memory checker see where each argument ends. */
#include "jobs/fixture.h"

enum { ITEMS = 1000 };

static gpx_group *open_isolating_group(int size) {
    assert_int_equal(setenv("GPX_ISOLATE_ARGS", "1", 1), 0);
    gpx_group *group = open_group(size);
    unsetenv("GPX_ISOLATE_ARGS");
    return group;
}

JOB_TEST(random_jobs_are_right_with_their_arguments_isolated) {
    gpx_group *group = open_isolating_group(3);
    for (uint64_t seed = 0; seed < 60; seed++)
        assert_true(random_job_is_right(group, 0, kernel_named("mix"), seed));
}

JOB_TEST(isolation_needs_no_more_memory_than_the_job) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "8"));
    gpx_arg args[] = {GPX_WHOLE((char *)zeros(5 * MIB), 5 * MIB), {GPX_ARG_SPLIT, .size = 64 * KIB}};
    assert_true(run_logged(open_isolating_group(1), (gpx_job){GPX_JOB(200, args), .body = do_nothing})->count > 4);
}

static void assert_strays(gpx_status (*run)(gpx_group *)) {
    test_sim()->set_quiet(true);
    assert_ok(run(open_group(1)));
    assert_status(run(open_isolating_group(1)), GPX_ERROR_FAULT);
    test_forgive_misuses();
}

/* The kernel takes each item for a row that is one word longer than it is. */
static gpx_status write_past_the_chunk(gpx_group *group) {
    uint32_t width = 2;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(width), GPX_IN_ROWS(random_words(2), 2), GPX_OUT(random_words(1))};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(1, args), .kernel = kernel_named("affine_rows")});
}

static gpx_status read_past_a_table(gpx_group *group) {
    uint32_t entries = 11, last = 10;
    gpx_arg args[] = {GPX_COUNT, GPX_WHOLE(random_words(10), 10), GPX_VALUE(entries), GPX_IN(&last),
                      GPX_OUT(random_words(1))};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(1, args), .kernel = kernel_named("look_up")});
}

static gpx_status read_a_halo_that_was_not_asked_for(gpx_group *group) {
    uint32_t width = 1, before = 0, after = 1;
    gpx_arg args[] = {GPX_COUNT,
                      GPX_VALUE(width),
                      GPX_VALUE(before),
                      GPX_VALUE(after),
                      GPX_IN(random_words(ITEMS)),
                      GPX_OUT(random_words(ITEMS))};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("stencil")});
}

JOB_TEST(isolation_shows_a_write_past_the_chunk) {
    test_need_simulator();
    TEST_IN_CHILD();
    assert_strays(write_past_the_chunk);
}

JOB_TEST(isolation_shows_a_read_past_a_whole_argument) {
    test_need_simulator();
    TEST_IN_CHILD();
    assert_strays(read_past_a_table);
}

JOB_TEST(isolation_shows_a_missing_halo) {
    test_need_simulator();
    TEST_IN_CHILD();
    assert_strays(read_a_halo_that_was_not_asked_for);
}

JOB_TEST(isolation_is_0_or_1) {
    TEST_IN_CHILD(.environment = TEST_LIST("GPX_ISOLATE_ARGS=yes"));
    gpx_group *group;
    assert_fails(gpx_group_open(NULL, &group), GPX_ERROR_INVALID, "GPX_ISOLATE_ARGS is \"yes\"");
}
