/* Loops: their passes, swaps, stop condition and failures. */
#include "jobs/fixture.h"

enum { ITEMS = 200, WORD = sizeof(uint32_t) };

static void add_job(gpx_loop *loop, const char *kernel, uint64_t items, const gpx_arg *args, size_t count) {
    gpx_job job = {sizeof job, items, args, (uint32_t)count, sizeof *args, .kernel = kernel_named(kernel)};
    assert_ok(gpx_loop_add(loop, &job));
}

static uint64_t run(gpx_loop *loop, gpx_loop_options options) {
    uint64_t passes;
    options.struct_size = sizeof options;
    assert_ok(gpx_loop_run(loop, &options, &passes));
    return passes;
}

/* A loop of x = 3 x + pass. */
static gpx_loop *make_numbering_loop(gpx_group *group, gpx_array **x) {
    *x = make_array(group, ITEMS, WORD, 0, NULL);
    gpx_loop *loop = make_loop(group);
    gpx_arg args[] = {GPX_COUNT, GPX_PASS, GPX_RESIDENT(*x)};
    add_job(loop, "add_pass", ITEMS, args, COUNT_OF(args));
    return loop;
}

static void assert_numbered(gpx_array *x, uint32_t passes) {
    uint32_t expected = 0, actual[ITEMS];
    for (uint32_t pass = 0; pass < passes; pass++)
        expected = 3 * expected + pass;
    assert_ok(gpx_gather(x, actual));
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(actual[i], expected);
}

JOB_TEST(passes_are_numbered_from_the_first_pass_run_after_run) {
    gpx_group *group = open_group(3);
    gpx_array *x;
    gpx_loop *loop = make_numbering_loop(group, &x);
    gpx_device_stats before = group_stats(group);
    assert_int_equal(run(loop, (gpx_loop_options){.most_passes = 71}), 71);
    assert_int_equal(run(loop, (gpx_loop_options){.most_passes = 36, .first_pass = 71}), 36);
    assert_numbered(x, 107);
    gpx_device_stats work = group_stats_since(group, before);
    assert_int_equal(work.launches, 107 * (uint64_t)gpx_group_size(group));
    assert_int_equal(work.items, 107 * ITEMS);

    gpx_loop_options too_many = {sizeof too_many, 10, .first_pass = INT16_MAX - 8};
    assert_fails(gpx_loop_run(loop, &too_many, NULL), GPX_ERROR_INVALID, "over 32767");
    assert_numbered(x, 107);
}

JOB_TEST(a_repeated_run_makes_a_few_graph_launches_and_nothing_else) {
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group = open_group(3);
    gpx_array *a = make_array(group, ITEMS, WORD, 1, NULL), *b = make_array(group, ITEMS, WORD, 1, NULL);
    gpx_loop *loop = make_loop(group);
    uint32_t one = 1;
    gpx_arg args[] = {
        GPX_COUNT,      GPX_VALUE(one), GPX_VALUE(one), GPX_VALUE(one), GPX_RESIDENT_HALO(a, 1, GPX_EDGE_ZERO),
        GPX_RESIDENT(b)};
    add_job(loop, "stencil", ITEMS, args, COUNT_OF(args));
    assert_ok(gpx_loop_add_swap(loop, a, b));
    run(loop, (gpx_loop_options){.most_passes = 64});
    const char *calls[] = {"cuGraphLaunch", "cuLaunchKernel", "cuStreamBeginCapture", "cuMemAllocFromPoolAsync"};
    uint64_t before[COUNT_OF(calls)];
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        before[i] = sim->calls(calls[i], GPX_SIM_ALL);
    gpx_device_stats stats = group_stats(group);
    run(loop, (gpx_loop_options){.most_passes = 64});
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_equal(sim->calls(calls[i], GPX_SIM_ALL) - before[i], i == 0 ? 2 : 0);
    uint64_t borders = devices_are_partitions() ? 0 : (uint64_t)gpx_group_size(group) - 1;
    assert_int_equal(group_stats_since(group, stats).bytes_from_peers, 64 * 2 * borders * WORD);
}

static void *run_some_passes(void *loop) {
    run(loop, (gpx_loop_options){.most_passes = 40});
    return NULL;
}

JOB_TEST(the_events_of_a_loops_capture_do_not_reach_another_thread) {
    const gpx_sim *sim = test_need_simulator();
    gpx_array *x;
    gpx_loop *loop = make_numbering_loop(open_group(3), &x);
    gpx_stream *stream = test_stream(device_at(0));
    sim->hold("cuStreamEndCapture", 0);
    pthread_t runner = test_start(run_some_passes, loop);
    bool is_capturing = sim->await_held(1, TEST_PATIENCE_MS);
    uint64_t misuses = sim->misuses();
    for (int i = 0; i < 20; i++)
        gpx_event_release(test_event(stream, 0));
    sim->release_held();
    test_join(runner);
    gpx_stream_release(stream);
    assert_true(is_capturing);
    assert_int_equal(sim->misuses(), misuses);
    assert_numbered(x, 40);
}

JOB_TEST(a_loop_runs_on_streams_where_the_driver_has_no_graphs) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD();
    sim->hide_symbol("cuGraphLaunch");
    gpx_array *x;
    run(make_numbering_loop(open_group(3), &x), (gpx_loop_options){.most_passes = 40});
    assert_numbered(x, 40);
    assert_int_equal(sim->calls("cuStreamBeginCapture", GPX_SIM_ALL), 0);
}

JOB_TEST(two_swaps_rotate_three_arrays) {
    gpx_group *group = open_group(2);
    uint32_t *contents[3], actual[ITEMS];
    gpx_array *arrays[3];
    for (size_t i = 0; i < 3; i++)
        arrays[i] = make_array(group, ITEMS, WORD, i, contents[i] = random_words(ITEMS));
    gpx_loop *loop = make_loop(group);
    assert_ok(gpx_loop_add_swap(loop, arrays[0], arrays[1]));
    assert_ok(gpx_loop_add_swap(loop, arrays[1], arrays[2]));
    run(loop, (gpx_loop_options){.most_passes = 100});
    for (size_t i = 0; i < 3; i++) {
        assert_ok(gpx_gather(arrays[i], actual));
        assert_same_bytes(actual, contents[(i + 100) % 3], sizeof actual);
    }
}

JOB_TEST(a_loop_with_more_batches_than_it_keeps_stops_building_graphs_until_they_fall_idle) {
    enum { RING = 37 };
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group = open_group(2);
    gpx_array *ring[RING];
    gpx_loop *loop = make_numbering_loop(group, &ring[0]);
    for (size_t i = 1; i < RING; i++) {
        ring[i] = make_array(group, ITEMS, WORD, 0, NULL);
        assert_ok(gpx_loop_add_swap(loop, ring[i - 1], ring[i]));
    }
    gpx_array *flag = make_replicated(group, 1, WORD, NULL);
    run(loop, (gpx_loop_options){0, RING, flag});
    uint64_t built = sim->calls("cuGraphInstantiateWithFlags", GPX_SIM_ALL);
    run(loop, (gpx_loop_options){0, RING, flag, .first_pass = RING});
    assert_int_equal(sim->calls("cuGraphInstantiateWithFlags", GPX_SIM_ALL), built);
    for (uint32_t i = 0, x[ITEMS]; i < RING; i++) {
        assert_ok(gpx_gather(ring[i], x));
        assert_int_equal(x[ITEMS - 1], 3 * i + RING + i);
    }
    run(loop, (gpx_loop_options){0, 2 * 260, flag, 2});
    assert_true(sim->calls("cuGraphInstantiateWithFlags", GPX_SIM_ALL) > built);
}

JOB_TEST(a_run_ends_at_the_first_look_that_finds_its_flag_set) {
    gpx_group *group = open_group(3);
    gpx_array *left = make_replicated(group, 1, WORD, NULL), *flag = make_replicated(group, 1, WORD, &(uint32_t){1});
    gpx_loop *loop = make_loop(group);
    gpx_arg args[] = {GPX_COUNT, GPX_EACH_REPLICA(left), GPX_EACH_REPLICA(flag)};
    add_job(loop, "count_down", 1, args, COUNT_OF(args));
    const struct {
        uint32_t start, check_every, most, passes;
    } cases[] = {{7, 0, 100, 7}, {12, 4, 100, 12}, {7, 4, 21, 21}, {50, 1, 9, 9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t rest;
        assert_ok(gpx_scatter(left, &cases[i].start));
        assert_int_equal(run(loop, (gpx_loop_options){0, cases[i].most, flag, cases[i].check_every}), cases[i].passes);
        assert_ok(gpx_gather(left, &rest));
        assert_int_equal(rest, cases[i].start - cases[i].passes);
    }
}

JOB_TEST(a_loop_keeps_its_values_arrays_module_and_group) {
    gpx_group *group = open_group(2);
    uint32_t *x = random_words(ITEMS), y[ITEMS], add = 5;
    gpx_array *input = make_array(group, ITEMS, WORD, 0, x), *output = make_array(group, ITEMS, WORD, 0, NULL);
    gpx_module *module = test_module("jobs/kernels.ptx");
    gpx_loop *loop = make_loop(group);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_RESIDENT_IN(input), GPX_RESIDENT(output)};
    assert_ok(gpx_loop_add(loop, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = test_kernel(module, "affine")}));
    add = 6;
    memset(args, 0, sizeof args);
    gpx_module_release(module);
    release_early(input);
    release_early(group);
    run(loop, (gpx_loop_options){.most_passes = 2});
    assert_ok(gpx_gather(output, y));
    assert_affine(y, x, ITEMS, 5);
}

static gpx_status stop_at_pass_40(const gpx_chunk *chunk, void *loop) {
    WRONG_UNLESS(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), 1}, NULL) == GPX_ERROR_BUSY);
    return *(const uint64_t *)chunk->data[0] == 40 ? GPX_ERROR_UNSUPPORTED : GPX_OK;
}

JOB_TEST(a_body_that_fails_ends_the_run_and_the_loop_can_run_again) {
    gpx_group *group = open_group(2);
    gpx_array *x;
    gpx_loop *loop = make_numbering_loop(group, &x);
    gpx_arg args[] = {GPX_PASS};
    assert_ok(gpx_loop_add(loop, &(gpx_job){GPX_JOB(1, args), .body = stop_at_pass_40, .user = loop}));
    uint64_t passes;
    assert_fails(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), 50}, &passes), GPX_ERROR_UNSUPPORTED,
                 "`body` returned");
    assert_in_range(passes, 0, 40);
    assert_ok(gpx_scatter(x, zeros(ITEMS * WORD)));
    run(loop, (gpx_loop_options){.most_passes = 40});
    assert_numbered(x, 40);
}

JOB_TEST(a_fault_ends_a_run_that_would_never_end) {
    TEST_IN_CHILD();
    if (test_is_simulated())
        test_sim()->set_quiet(true);
    gpx_group *group = open_group(3);
    gpx_loop *loop = make_loop(group);
    void *wild = (void *)64;
    gpx_arg args[] = {GPX_COUNT, GPX_FIRST, GPX_VALUE((uint32_t){ITEMS - 1}), GPX_VALUE(wild),
                      GPX_RESIDENT(make_array(group, ITEMS, WORD, 0, NULL))};
    add_job(loop, "fault_at", ITEMS, args, COUNT_OF(args));
    assert_status(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), UINT64_MAX}, NULL), GPX_ERROR_FAULT);
    test_forgive_misuses();
}

JOB_TEST(a_wrong_step_or_run_is_refused_and_leaves_the_loop_as_it_was) {
    gpx_group *group = open_group(2);
    gpx_array *x, *foreign = make_array(open_group(1), ITEMS, WORD, 0, NULL);
    gpx_loop *loop = make_numbering_loop(group, &x);
    uint32_t on_host[ITEMS];
    gpx_arg args[] = {GPX_COUNT, GPX_PASS, GPX_INOUT(on_host)};
    gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("add_pass")};
    assert_fails(gpx_loop_add(loop, &job), GPX_ERROR_INVALID, "argument 2 of the job: a loop takes only");
    args[2] = (gpx_arg)GPX_RESIDENT_IN(x);
    assert_fails(gpx_loop_add(loop, &job), GPX_ERROR_INVALID, "writes to it");
    job.done = do_nothing;
    assert_fails(gpx_loop_add(loop, &job), GPX_ERROR_INVALID, "`done`");
    assert_fails(gpx_loop_add_swap(loop, x, x), GPX_ERROR_INVALID, "same array");
    assert_fails(gpx_loop_add_swap(loop, x, foreign), GPX_ERROR_INVALID, "another group");
    assert_fails(gpx_loop_add_swap(loop, x, make_array(group, ITEMS, 1, 0, NULL)), GPX_ERROR_INVALID, "`item_size`");
    gpx_array *replicated = make_replicated(group, ITEMS, WORD, NULL);
    assert_fails(gpx_loop_add_swap(loop, x, replicated), GPX_ERROR_INVALID, "`flags`");
    gpx_loop_options options = {sizeof options};
    assert_fails(gpx_loop_run(loop, &options, NULL), GPX_ERROR_INVALID, "`most_passes` is 0");
    options = (gpx_loop_options){sizeof options, 1, x};
    assert_fails(gpx_loop_run(loop, &options, NULL), GPX_ERROR_INVALID, "one uint32_t");
    options.until = foreign;
    assert_fails(gpx_loop_run(loop, &options, NULL), GPX_ERROR_INVALID, "another group");
    run(loop, (gpx_loop_options){.most_passes = 3});
    assert_numbered(x, 3);
}
