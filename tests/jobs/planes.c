/* Column-major matrices and planar images, on the host and resident. Random jobs mix them with all else. */
#include "jobs/fixture.h"

static gpx_status sum_along_rows(gpx_group *group, gpx_job options, int columns, gpx_arg matrix) {
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(columns), matrix};
    gpx_job job = {GPX_JOB(options.items, args), .kernel = kernel_named("sum_along_rows"),
                   .chunk_items = options.chunk_items};
    return gpx_scatter_gather(group, &job);
}

static gpx_array *make_planes(gpx_group *group, uint64_t items, uint64_t planes, uint64_t halo, const void *contents) {
    gpx_array_layout layout = {sizeof layout, items, sizeof(uint32_t), halo, halo, .planes = planes};
    return make_array_with(group, layout, contents);
}

JOB_TEST(a_column_major_kernel_runs_unchanged_on_any_number_of_devices) {
    const uint32_t given[] = {1, 2, 3, 4, 10, 20, 30, 40}, expected[] = {1, 2, 3, 4, 11, 22, 33, 44};
    for (int devices = 1; devices <= MOST_DEVICES; devices *= 3) {
        gpx_group *group = open_group(devices);
        for (uint64_t chunk_items = 0; chunk_items <= 3; chunk_items++) {
            uint32_t *a = copy_of(given, sizeof given);
            assert_ok(sum_along_rows(group, (gpx_job){.items = 4, .chunk_items = chunk_items}, 2,
                                     (gpx_arg)GPX_INOUT_PLANES(a, 1, 2)));
            assert_same_bytes(a, expected, sizeof expected);
        }
        uint32_t actual[8];
        gpx_array *array = make_planes(group, 4, 2, 0, given);
        assert_ok(sum_along_rows(group, (gpx_job){.items = 4}, 2, (gpx_arg)GPX_RESIDENT(array)));
        assert_ok(gpx_gather(array, actual));
        assert_same_bytes(actual, expected, sizeof expected);
    }
}

/* A chunk's columns are wide enough for a copy engine, and cross the pieces of the staging ring. */
JOB_TEST(part_of_a_matrix_travels_without_the_rest_whether_pinned_or_not) {
    enum { ROWS = 700, LEADING = 811, COLUMNS = 150, BYTES = LEADING * COLUMNS * sizeof(uint32_t) };
    gpx_group *group = open_group(2);
    for (int pinned = 1; pinned >= 0; pinned--) {
        uint32_t *a = random_bytes(BYTES), *b = random_bytes(BYTES), *expected = copy_of(b, BYTES);
        for (size_t column = 0; column < COLUMNS; column++)
            memcpy(expected + column * LEADING + 5, a + column * ROWS, ROWS * sizeof *a);
        gpx_arg args[] = {GPX_IN_PLANES(pinned ? (uint32_t *)pin(a, BYTES) : a, 1, COLUMNS),
                          GPX_OUT_PLANES(b + 5, 1, COLUMNS)};
        args[1].plane_stride = LEADING * sizeof *b;
        if (pinned)
            pin(b, BYTES);
        gpx_device_stats before = group_stats(group);
        gpx_job job = {GPX_JOB(ROWS, args), .body = copy_on_device, .user = &(copy_plan){COLUMNS * sizeof *a},
                       .chunk_items = 400};
        assert_ok(gpx_scatter_gather(group, &job));
        assert_same_bytes(b, expected, BYTES);
        gpx_device_stats moved = group_stats_since(group, before);
        assert_int_equal(moved.bytes_uploaded, ROWS * COLUMNS * sizeof *a);
        assert_int_equal(moved.bytes_downloaded, moved.bytes_uploaded);
        if (test_is_simulated()) /* a GPU stays open between cases, with its rings */
            assert_int_equal(moved.staging_bytes == 0, pinned);
    }
}

enum { PLANES = 3, REACH = 5 };

static void reference_sweep(uint32_t *x, uint64_t items, uint32_t edge) {
    for (uint32_t *plane = x; plane < x + PLANES * items; plane += items)
        reference_stencil(&(gpx_arg){GPX_ARG_SPLIT, edge, plane, NULL, sizeof *x, 0, REACH, REACH}, items, plane);
}

static void assert_sweeps(gpx_group *group, uint64_t items, uint32_t edge) {
    int planes = PLANES, reach = REACH, gap = 2 * (REACH + 1);
    uint32_t *expected = random_words(PLANES * items), *actual = zeros(PLANES * items * sizeof *actual);
    gpx_array *x = make_planes(group, items, PLANES, REACH + 1, expected),
              *y = make_planes(group, items, PLANES, REACH + 1, NULL);
    gpx_arg args[] = {
        GPX_COUNT,      GPX_VALUE(planes), GPX_VALUE(reach), GPX_VALUE(gap), GPX_RESIDENT_HALO(x, REACH, edge),
        GPX_RESIDENT(y)};
    gpx_loop *loop = make_loop(group);
    assert_ok(gpx_loop_add(
        loop, &(gpx_job){GPX_JOB(items, args), .kernel = kernel_named("stencil_planes"), .block_threads = 32}));
    assert_ok(gpx_loop_add_swap(loop, x, y));
    assert_ok(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), 3}, NULL));
    for (int pass = 0; pass < 3; pass++)
        reference_sweep(expected, items, edge);
    assert_ok(gpx_gather(x, actual));
    assert_same_bytes(actual, expected, PLANES * items * sizeof *actual);
    release_early(loop);
    release_early(x);
    release_early(y);
}

static void assert_all_sweeps(gpx_group *group) {
    const uint32_t edges[] = {GPX_EDGE_CLAMP, GPX_EDGE_ZERO, GPX_EDGE_WRAP, GPX_EDGE_MIRROR, GPX_EDGE_SYMMETRIC};
    const uint64_t lengths[] = {3, 10, 70};
    for (size_t e = 0; e < COUNT_OF(edges); e++)
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            assert_sweeps(group, lengths[i], edges[e]);
}

JOB_TEST(a_loop_exchanges_the_halos_of_every_plane) {
    assert_all_sweeps(open_group(3));
}

JOB_TEST(it_exchanges_them_also_through_the_host) {
    TEST_IN_CHILD(.environment = TEST_LIST("GPX_PEER_ACCESS=0"));
    gpx_group *group = open_group(3);
    assert_all_sweeps(group);
    if (!devices_are_partitions() && most_devices() > 1)
        assert_true(group_stats(group).bytes_relayed > 0);
}

JOB_TEST(a_range_of_items_is_copied_in_every_plane) {
    enum { ITEMS = 50, FIRST = 7, COUNT = 30, BYTES = PLANES * COUNT * sizeof(uint32_t) };
    gpx_group *group = open_group(3);
    for (uint64_t halo = 0; halo <= 2; halo += 2) {
        uint32_t *all = random_words(PLANES * ITEMS), *part = pin(random_bytes(BYTES), BYTES), actual[PLANES * ITEMS];
        gpx_array *array = make_planes(group, ITEMS, PLANES, halo, all);
        assert_ok(gpx_scatter_range(array, FIRST, COUNT, part));
        for (size_t plane = 0; plane < PLANES; plane++)
            memcpy(all + plane * ITEMS + FIRST, part + plane * COUNT, COUNT * sizeof *part);
        assert_ok(gpx_gather(array, actual));
        assert_same_bytes(actual, all, sizeof actual);
        assert_ok(gpx_gather_range(array, FIRST, COUNT, actual));
        assert_same_bytes(actual, part, BYTES);

        gpx_stream *stream = test_stream(gpx_group_device(group, 0));
        gpx_shard shard = {sizeof shard};
        assert_ok(gpx_array_borrow(array, 0, stream, 0, &shard));
        assert_ok(gpx_array_give_back(array, 0, stream));
        assert_int_equal(shard.bytes, (PLANES * (shard.count + 2 * halo) - 2 * halo) * sizeof *all);
        gpx_stream_release(stream);
    }
}

JOB_TEST(a_loan_that_overwrites_the_halos_between_planes_leaves_their_edge_zero) {
    enum { ITEMS = 16, BYTES = PLANES * ITEMS * sizeof(uint32_t) };
    gpx_group *group = open_group(2);
    gpx_array *x = make_planes(group, ITEMS, PLANES, REACH, NULL), *y = make_planes(group, ITEMS, PLANES, REACH, NULL);
    for (int i = 0; i < gpx_group_size(group); i++) {
        gpx_stream *stream = test_stream(gpx_group_device(group, i));
        gpx_shard shard = {sizeof shard};
        assert_ok(gpx_array_borrow(x, i, stream, GPX_BORROW_TO_WRITE, &shard));
        assert_ok(gpx_fill(stream, shard.data, &(char){7}, 1, shard.bytes));
        assert_ok(gpx_array_give_back(x, i, stream));
        gpx_stream_release(stream);
    }
    int planes = PLANES, reach = REACH, gap = 2 * REACH;
    gpx_arg args[] = {
        GPX_COUNT,      GPX_VALUE(planes), GPX_VALUE(reach), GPX_VALUE(gap), GPX_RESIDENT_HALO(x, REACH, GPX_EDGE_ZERO),
        GPX_RESIDENT(y)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("stencil_planes")}));
    uint32_t *expected = memset(zeros(BYTES), 7, BYTES), *actual = zeros(BYTES);
    reference_sweep(expected, ITEMS, GPX_EDGE_ZERO);
    assert_ok(gpx_gather(y, actual));
    assert_same_bytes(actual, expected, BYTES);
}

static gpx_status run_pair(gpx_group *group, gpx_arg first, gpx_arg second) {
    gpx_arg args[] = {first, second};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(4, args), .body = do_nothing});
}

static gpx_arg bytes_in(const void *from, void *to, int64_t stride, uint64_t planes, int64_t plane_stride) {
    return (gpx_arg){GPX_ARG_SPLIT,
                     .from = from,
                     .to = to,
                     .size = 1,
                     .stride = stride,
                     .planes = planes,
                     .plane_stride = plane_stride};
}

JOB_TEST(planes_may_interleave_but_not_overlap) {
    gpx_group *group = open_group(1);
    char *m = zeros(100);
    gpx_arg top = bytes_in(m, NULL, 1, 3, 8), even = bytes_in(m, NULL, 2, 3, 8), count = GPX_COUNT;
    assert_ok(run_pair(group, top, bytes_in(NULL, m + 4, 1, 3, 8)));
    assert_ok(run_pair(group, top, bytes_in(NULL, m + 20, 1, 3, -8)));
    assert_ok(run_pair(group, top, bytes_in(NULL, m, 1, 3, 8)));
    assert_ok(run_pair(group, even, bytes_in(NULL, m + 1, 2, 3, 8)));
    assert_ok(run_pair(group, bytes_in(m, NULL, 4, 3, 1), bytes_in(NULL, m + 3, 4, 0, 0)));
    assert_ok(run_pair(group, count, bytes_in(m, NULL, 1, 3, 2)));

    const gpx_arg clashes[] = {bytes_in(NULL, m + 3, 1, 3, 8), bytes_in(NULL, m + 19, 1, 0, 0),
                               bytes_in(NULL, m, 1, 2, 8), bytes_in(NULL, m, 1, 3, 9),
                               bytes_in(NULL, m + 32, 1, 3, -8)};
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        assert_fails(run_pair(group, top, clashes[i]), GPX_ERROR_INVALID, "overlaps the `from` of argument 0");
    assert_fails(run_pair(group, count, bytes_in(NULL, m, 1, 3, 3)), GPX_ERROR_INVALID, "planes overlap each other");
    assert_fails(run_pair(group, count, bytes_in(NULL, m, 2, 3, 1)), GPX_ERROR_INVALID, "planes overlap each other");
    assert_fails(run_pair(group, count, bytes_in(m, NULL, 1, 0, 8)), GPX_ERROR_INVALID, "`planes` is 0");
    assert_fails(run_pair(group, count, bytes_in(m, NULL, 1, UINT64_MAX / 2, 0)), GPX_ERROR_INVALID, "overflows");
    assert_fails(run_pair(group, count, (gpx_arg)GPX_IN_PLANES(m, 1, 0)), GPX_ERROR_INVALID, "`size` is 0");
}

JOB_TEST(a_task_that_writes_a_last_plane_is_waited_for) {
    enum { ROWS = 300, BYTES = ROWS * sizeof(uint32_t) };
    gpx_group *group = open_group(2);
    uint32_t *a = random_words(2 * ROWS), last[ROWS], expected[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        expected[row] = a[row] + a[ROWS + row];
    int columns = 2;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(columns), GPX_INOUT_PLANES(a, 1, columns)};
    gpx_task *task;
    assert_ok(gpx_submit(
        group, &(gpx_job){GPX_JOB(ROWS, args), .kernel = kernel_named("sum_along_rows"), .chunk_items = 3}, &task));
    assert_ok(copy_by_job(group, last, a + ROWS, BYTES));
    gpx_task_release(task);
    assert_same_bytes(last, expected, BYTES);
}

JOB_TEST(what_would_break_the_distance_between_planes_is_refused) {
    gpx_group *group = open_group(2);
    gpx_array *array = make_planes(group, 4, 2, 0, NULL), *made;
    gpx_arg resident = GPX_RESIDENT(array), count = GPX_COUNT;
    assert_fails(sum_along_rows(group, (gpx_job){.items = 4, .chunk_items = 2}, 2, resident), GPX_ERROR_INVALID,
                 "chunk_items");
    assert_fails(run_pair(group, count, (gpx_arg)GPX_GATHERED(array)), GPX_ERROR_INVALID, "planes cannot be gathered");
    assert_fails(run_pair(group, count, (gpx_arg)GPX_SUM_INTO(array, GPX_TYPE_UINT32)), GPX_ERROR_INVALID,
                 "has planes");
    float number;
    assert_fails(run_pair(group, resident, (gpx_arg)GPX_SUM(&number, 1)), GPX_ERROR_INVALID, "number of devices");
    assert_ok(run_pair(group, resident, (gpx_arg)GPX_MAX(&number, 1)));

    gpx_loop *loop = make_loop(group);
    assert_fails(gpx_loop_add_swap(loop, array, make_planes(group, 4, 3, 0, NULL)), GPX_ERROR_INVALID, "`planes`");
    assert_fails(gpx_loop_add_swap(loop, array, make_planes(group, 4, 2, 1, NULL)), GPX_ERROR_INVALID, "halos");
    gpx_array_layout replicated = {sizeof replicated, 4, 4, .flags = GPX_ARRAY_REPLICATED, .planes = 2};
    assert_fails(gpx_array_create(group, &replicated, &made), GPX_ERROR_INVALID, "no `planes`");

    uint32_t a[8], b[4];
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT_PLANES(a, 1, 2), GPX_INOUT(b)};
    assert_fails(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(4, args), .kernel = kernel_named("unguarded")}),
                 GPX_ERROR_INVALID, "never checks an index");
}
