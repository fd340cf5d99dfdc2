/* A job's least chunk, and launches that overlap. */
#include "shapes/modules.h"

enum { MEMORY_LIMIT = 24 << 10 };

static void assert_no_short_chunk(gpx_group *group, gpx_job job) {
    const chunk_log *log = run_logged(group, job);
    for (size_t i = 0; i < log->count; i++) {
        assert_true(log->chunks[i].count >= job.least_items || log->count == 1);
        assert_int_equal(log->chunks[i].first % job.align_items, 0);
    }
    assert_true(log->count > 1 || job.items * job.args[0].size < MEMORY_LIMIT);
}

JOB_TEST(no_chunk_is_shorter_than_the_least_unless_the_job_is) {
    enum { ROW = 64, MOST_ITEMS = 330 };
    gpx_group *group = open_limited_group(4, MEMORY_LIMIT);
    uint32_t *x = zeros(sizeof(uint32_t[MOST_ITEMS][ROW])), sum;
    gpx_arg args[] = {GPX_IN_ROWS(x, ROW), GPX_SUM(&sum, 1)};
    for (uint64_t items = 1; items <= MOST_ITEMS; items += 47) {
        for (uint64_t align = 1; align <= 5; align += 4) {
            gpx_job job = {GPX_JOB(items, args), .body = do_nothing, .align_items = align, .least_items = 32};
            assert_no_short_chunk(group, job);
            job.arg_count = 1;
            assert_no_short_chunk(group, job);
        }
    }
}

JOB_TEST(an_even_split_leaves_out_the_devices_that_would_get_too_little) {
    need_devices(4);
    uint32_t x[100] = {0};
    gpx_arg args[] = {GPX_IN(x)};
    gpx_job job = {GPX_JOB(100, args), .body = do_nothing, .flags = GPX_JOB_EVEN_SPLIT, .least_items = 32};
    const chunk_log *log = run_logged(open_group(4), job);
    assert_int_equal(log->count, 3);
    assert_true(log->chunks[0].count == 32 && log->chunks[1].count == 32 && log->chunks[2].count == 36);
}

JOB_TEST(a_shard_or_a_reductions_part_of_one_that_is_too_short_is_refused) {
    need_devices(2);
    gpx_group *group = open_group(2);
    float sum;
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, 96, 16, 0, NULL)), GPX_SUM(&sum, 1)};
    gpx_job job = {GPX_JOB(96, args), .body = do_nothing, .least_items = 32};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "set GPX_JOB_EVEN_SPLIT");
    job.flags = GPX_JOB_EVEN_SPLIT;
    assert_ok(gpx_scatter_gather(group, &job));
    job.least_items = 64;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "fewer devices");
}

enum { HEIGHT = 37, WIDTH = 6, PIXELS = HEIGHT * WIDTH };

static uint32_t *smoothed(const uint32_t *in, int pass) {
    uint32_t *out = zeros(PIXELS * sizeof *out);
    for (int i = 0; i < PIXELS; i++) {
        int row = i / WIDTH, above = row < 2 ? 0 : row - 2, below = row + 2 < HEIGHT ? row + 2 : HEIGHT - 1;
        out[i] = in[i + (above - row) * WIDTH] + 3 * in[i] + 5 * in[i + (below - row) * WIDTH] + (uint32_t)(row + pass);
    }
    return out;
}

JOB_TEST(with_an_overlap_a_kernel_that_clamps_at_its_count_clamps_only_at_the_jobs_ends) {
    gpx_group *group = open_group(4);
    int width = WIDTH, pass = 0;
    uint32_t *in = random_words(PIXELS), out[PIXELS];
    gpx_arg args[] = {GPX_COUNT,       GPX_VALUE(width),       GPX_FIRST,
                      GPX_VALUE(pass), GPX_IN_ROWS(in, WIDTH), GPX_OUT_ROWS(out, WIDTH)};
    const uint64_t chunks[] = {0, 1, 5}, overlaps[] = {2, 3, UINT64_MAX};
    for (size_t i = 0; i < 9; i++) {
        gpx_job job = {GPX_JOB(HEIGHT, args), .kernel = shape_kernel("smooth"), .chunk_items = chunks[i % 3],
                       .item_shape = {WIDTH}, .block = {8, i % 3 ? 1 : 4},      .overlap_items = overlaps[i / 3]};
        memset(out, 0, sizeof out);
        assert_ok(i % 2 ? run_as_task(group, &job) : gpx_scatter_gather(group, &job));
        assert_same_bytes(out, smoothed(in, 0), sizeof out);
    }
}

JOB_TEST(resident_arrays_overlap_too_in_jobs_and_loops) {
    enum { PASSES = 7 };
    gpx_group *group = open_group(4);
    int width = WIDTH, pass = 0;
    uint32_t *right = random_words(PIXELS), out[PIXELS];
    gpx_array *a = make_array(group, HEIGHT, WIDTH * sizeof *out, 0, right);
    gpx_array *b = make_array(group, HEIGHT, WIDTH * sizeof *out, 0, NULL);
    gpx_arg args[] = {GPX_COUNT,       GPX_VALUE(width), GPX_FIRST,
                      GPX_VALUE(pass), GPX_RESIDENT(a),  GPX_OUT_ROWS(out, WIDTH)};
    gpx_job job = {GPX_JOB(HEIGHT, args), .kernel = shape_kernel("smooth"), .item_shape = {WIDTH}, .overlap_items = 2};
    assert_ok(gpx_scatter_gather(group, &job));
    assert_same_bytes(out, smoothed(right, 0), sizeof out);

    args[3] = (gpx_arg)GPX_PASS;
    args[5] = (gpx_arg)GPX_RESIDENT(b);
    gpx_loop *loop = make_loop(group);
    assert_ok(gpx_loop_add(loop, &job));
    assert_ok(gpx_loop_add_swap(loop, a, b));
    assert_ok(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), PASSES}, NULL));
    for (int i = 0; i < PASSES; i++)
        right = smoothed(right, i);
    assert_ok(gpx_gather(a, out));
    assert_same_bytes(out, right, sizeof out);
}

JOB_TEST(an_overlap_is_refused_where_computing_items_twice_would_show) {
    gpx_group *group = open_group(2);
    uint32_t x[8] = {0}, sum;
    gpx_arg args[] = {GPX_COUNT, GPX_SUM(&sum, 1)};
    gpx_job job = {GPX_JOB(8, args), .kernel = shape_kernel("line"), .overlap_items = 1};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "no reduction");
    args[1] = (gpx_arg)GPX_INOUT(x);
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "second array");
    args[1] = (gpx_arg)GPX_IN_HALO(x, 1, GPX_EDGE_WRAP);
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "takes the place of halos");
    args[1] = (gpx_arg)GPX_IN_PLANES(x, 1, 2);
    job.items = 4;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "planes");
    args[1] = (gpx_arg)GPX_RESIDENT(make_array(group, 4, 4, 0, x));
    job.chunk_items = 2;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "a shard is one chunk");
    job.kernel = NULL;
    job.body = do_nothing;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "give a `body` halos");
}
