/* Jobs in two and three dimensions, and their blocks and tiles. */
#include "shapes/modules.h"

static gpx_status run_image(gpx_group *group, const char *kernel, int height, int width, gpx_job job) {
    size_t pixels = (size_t)height * (size_t)width;
    uint32_t *x = zeros(pixels * sizeof *x);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(width), GPX_INOUT_ROWS(x, width)};
    gpx_job list = {GPX_JOB(height, args)};
    memcpy(&job, &list, offsetof(gpx_job, kernel));
    job.kernel = shape_kernel(kernel);
    gpx_status status = gpx_scatter_gather(group, &job);
    assert_all_equal(x, pixels, status == GPX_OK);
    return status;
}

JOB_TEST(every_pixel_is_reached_once_however_the_kernel_finds_its_row) {
    gpx_group *group = open_group(4);
    const char *kernels[] = {"image",          "image_by_block_rows", "image_by_strides",         "image_by_columns",
                             "image_by_ranks", "image_by_blocks",     "image_by_one_thread_a_row"};
    const uint32_t widths[] = {1, 50, 300};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        for (size_t j = 0; j < sizeof widths / sizeof *widths; j++)
            assert_ok(run_image(group, kernels[i], 41, (int)widths[j], (gpx_job){.item_shape = {widths[j]}}));
    assert_ok(run_image(group, "image", 41, 50, (gpx_job){.item_shape = {50}, .block = {16, 16}}));
    assert_ok(run_image(group, "image", 41, 50, (gpx_job){.item_shape = {50}, .block_threads = 32, .chunk_items = 7}));
    assert_ok(run_image(group, "image_by_strides", 41, 50,
                        (gpx_job){.item_shape = {50}, .block = {8, 4}, .tile = {UINT32_MAX, UINT32_MAX}}));
}

JOB_TEST(a_kernel_with_one_block_for_a_row_gets_no_second_and_must_state_its_size) {
    gpx_group *group = open_group(3);
    gpx_job job = {.item_shape = {300}};
    assert_fails(run_image(group, "image_by_one_block_a_row", 41, 300, job), GPX_ERROR_INVALID, "state the `block`");
    job.block[0] = 32;
    assert_ok(run_image(group, "image_by_one_block_a_row", 41, 300, job));
}

JOB_TEST(every_item_is_reached_once_by_a_kernel_that_lacks_an_index) {
    enum { N = 1500 };
    gpx_group *group = open_group(3);
    const char *kernels[] = {"line_by_one_thread", "line_by_one_block", "line_by_blocks"};
    uint32_t x[N] = {0}, tickets;
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x)}, with_counter[] = {args[0], args[1], GPX_SUM(&tickets, 1)};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(N, args), .kernel = shape_kernel(kernels[i])}));
        assert_all_equal(x, N, (uint32_t)i + 1);
    }
    gpx_job job = {GPX_JOB(N, with_counter), .kernel = shape_kernel("line_by_tickets"), .flags = GPX_JOB_EVEN_SPLIT};
    assert_ok(gpx_scatter_gather(group, &job));
    assert_all_equal(x, N, 4);
}

JOB_TEST(a_kernel_that_draws_its_columns_from_a_counter_gets_a_thread_for_each) {
    enum { HEIGHT = 7, WIDTH = 300 };
    int width = WIDTH;
    uint32_t x[HEIGHT * WIDTH] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(width), GPX_INOUT_ROWS(x, WIDTH), {GPX_ARG_SPLIT, .size = sizeof(int)}};
    gpx_job job = {GPX_JOB(HEIGHT, args), .kernel = shape_kernel("image_by_tickets"), .item_shape = {WIDTH}};
    assert_ok(gpx_scatter_gather(open_group(2), &job));
    assert_all_equal(x, HEIGHT * WIDTH, 1);
}

JOB_TEST(small_planes_of_a_volume_get_blocks_of_their_size) {
    enum { DEPTH = 9, SIDE = 4, PLANE = SIDE * SIDE };
    int side = SIDE;
    uint32_t x[DEPTH * PLANE] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(side), GPX_VALUE(side), GPX_INOUT_ROWS(x, PLANE)};
    gpx_job job = {GPX_JOB(DEPTH, args), .kernel = shape_kernel("volume_with_unguarded_planes"),
                   .item_shape = {SIDE, SIDE}};
    assert_ok(gpx_scatter_gather(open_group(2), &job));
    assert_all_equal(x, DEPTH * PLANE, 1);
}

JOB_TEST(the_spare_threads_of_a_single_block_get_room) {
    enum { N = 40 };
    uint32_t x[N] = {0}, y[N] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x), GPX_INOUT(y)};
    assert_ok(
        gpx_scatter_gather(open_group(1), &(gpx_job){GPX_JOB(N, args), .kernel = shape_kernel("one_unguarded_block")}));
    assert_all_equal(x, N, 1);
    assert_all_equal(y, N, 1);
}

JOB_TEST(a_kernel_that_walks_through_its_items_needs_their_count) {
    enum { SIDE = 32 };
    int side = SIDE;
    uint32_t x[SIDE * SIDE] = {0};
    gpx_arg args[] = {GPX_VALUE(side), GPX_VALUE(side), GPX_INOUT_ROWS(x, SIDE)};
    gpx_job job = {GPX_JOB(SIDE, args), .kernel = shape_kernel("image_by_columns"), .item_shape = {SIDE},
                   .block = {SIDE}};
    assert_fails(gpx_scatter_gather(open_group(2), &job), GPX_ERROR_INVALID, "so it needs a GPX_ARG_COUNT");
}

JOB_TEST(spare_threads_never_reach_the_next_plane) {
    enum { N = 1280 };
    gpx_group *group = open_group(3);
    uint32_t x[3 * N] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT_PLANES(x, 1, 3)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("three_unguarded_planes"), .flags = GPX_JOB_EVEN_SPLIT};
    assert_ok(gpx_scatter_gather(group, &job));
    assert_all_equal(x, 3 * N, 1);
    assert_ok(
        gpx_scatter_gather(group, &(gpx_job){GPX_JOB(N - 1, args), .kernel = shape_kernel("three_clamped_planes")}));
    assert_all_equal(x, 3 * (N - 1), 2);
    args[1] = (gpx_arg)GPX_RESIDENT(make_array_with(group, (gpx_array_layout){0, N, sizeof *x, .planes = 3}, x));
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "guard it");
}

JOB_TEST(a_kernel_that_takes_its_row_from_x_runs_with_the_flag_that_its_refusal_names) {
    gpx_group *group = open_group(4);
    gpx_job job = {.item_shape = {50}};
    assert_fails(run_image(group, "image_by_x", 41, 50, job), GPX_ERROR_INVALID, "GPX_JOB_ITEMS_ALONG_X");
    job.flags = GPX_JOB_ITEMS_ALONG_X;
    assert_ok(run_image(group, "image_by_x", 41, 50, job));
    int side = 5;
    uint32_t x[5 * 5 * 5] = {0};
    gpx_arg args[] = {GPX_VALUE(side), GPX_VALUE(side), GPX_COUNT, GPX_INOUT_PLANES(x, 1, 25)};
    job = (gpx_job){GPX_JOB(5, args), .kernel = shape_kernel("volume"), .flags = GPX_JOB_ITEMS_ALONG_X};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "put it in the job's `item_shape`");
    job.item_shape[0] = job.item_shape[1] = 5;
    assert_ok(gpx_scatter_gather(group, &job));
    assert_all_equal(x, 5 * 5 * 5, 1);
}

JOB_TEST(a_kernel_that_takes_its_channel_from_z_runs_with_the_flag_that_its_refusal_names) {
    enum { WIDTH = 16, HEIGHT = 50, CHANNELS = 3, VALUES = WIDTH * HEIGHT * CHANNELS };
    gpx_group *group = open_group(4);
    int width = WIDTH;
    uint32_t x[VALUES] = {0};
    gpx_arg args[] = {GPX_VALUE(width), GPX_COUNT, GPX_INOUT_PLANES(x, WIDTH, CHANNELS)};
    gpx_job job = {GPX_JOB(HEIGHT, args), .kernel = shape_kernel("channels"), .item_shape = {WIDTH}};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "reads blockIdx.z");
    job.item_shape[1] = CHANNELS;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "GPX_JOB_ITEMS_ALONG_Y");
    job.flags = GPX_JOB_ITEMS_ALONG_Y;
    assert_ok(gpx_scatter_gather(group, &job));
    assert_all_equal(x, VALUES, 1);
}

JOB_TEST(a_constant_width_needs_its_axis_too_and_a_single_channel_does_not) {
    enum { WIDTH = 40, HEIGHT = 30, VALUES = WIDTH * HEIGHT };
    gpx_group *group = open_group(3);
    int width = WIDTH;
    uint32_t x[VALUES] = {0};
    gpx_arg rows[] = {GPX_COUNT, GPX_INOUT_ROWS(x, WIDTH)}, grey[] = {GPX_VALUE(width), GPX_COUNT, rows[1]};
    gpx_job job = {GPX_JOB(HEIGHT, rows), .kernel = shape_kernel("forty_wide")};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "reads blockIdx.y");
    job.item_shape[0] = WIDTH;
    job.flags = GPX_JOB_ITEMS_ALONG_X;
    assert_ok(gpx_scatter_gather(group, &job));
    job = (gpx_job){GPX_JOB(HEIGHT, grey), .kernel = shape_kernel("channels"), .item_shape = {WIDTH}};
    assert_ok(gpx_scatter_gather(group, &job));
    assert_all_equal(x, VALUES, 2);
}

JOB_TEST(a_kernel_that_does_not_check_its_column_gets_blocks_that_divide_the_width) {
    gpx_group *group = open_group(3);
    for (uint32_t width = 48; width < 500; width += 136)
        assert_ok(run_image(group, "image_with_unguarded_width", 32, (int)width, (gpx_job){.item_shape = {width}}));
}

JOB_TEST(more_rows_than_a_grid_can_have_take_several_launches) {
    enum { HEIGHT = 66000 };
    gpx_group *group = open_group(1);
    int width = 1;
    uint32_t *x = zeros(HEIGHT * sizeof *x);
    gpx_array *array = make_array(group, HEIGHT, sizeof *x, 0, x);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(width), GPX_RESIDENT(array)};
    gpx_job job = {GPX_JOB(HEIGHT, args), .kernel = shape_kernel("image"), .item_shape = {1}, .block = {1}};
    assert_ok(gpx_scatter_gather(group, &job));
    job.flags = GPX_JOB_EVEN_SPLIT;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "blocks in y is past the limit");
    assert_ok(gpx_gather(array, x));
    assert_all_equal(x, HEIGHT, 1);
}

JOB_TEST(a_volume_runs_as_a_job_as_a_task_on_resident_arrays_and_in_a_loop) {
    enum { DEPTH = 13, HEIGHT = 5, WIDTH = 9, PLANE = HEIGHT * WIDTH, CELLS = DEPTH * PLANE };
    gpx_group *group = open_group(4);
    int height = HEIGHT, width = WIDTH;
    uint32_t x[CELLS] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(height), GPX_VALUE(width), GPX_INOUT_ROWS(x, PLANE)};
    gpx_job job = {GPX_JOB(DEPTH, args), .kernel = shape_kernel("volume"), .item_shape = {WIDTH, HEIGHT}};
    assert_ok(gpx_scatter_gather(group, &job));
    memcpy(job.block, (uint32_t[]){4, 4, 4}, sizeof job.block);
    assert_ok(run_as_task(group, &job));
    gpx_array *array = make_array(group, DEPTH, PLANE * sizeof *x, 0, x);
    args[3] = (gpx_arg)GPX_RESIDENT(array);
    assert_ok(gpx_scatter_gather(group, &job));
    gpx_loop *loop = make_loop(group);
    assert_ok(gpx_loop_add(loop, &job));
    assert_ok(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), 4}, NULL));
    assert_ok(gpx_gather(array, x));
    assert_all_equal(x, CELLS, 7);
}

JOB_TEST(a_kernel_whose_count_bounds_another_axis_is_refused_with_the_mend) {
    gpx_group *group = open_group(2);
    assert_fails(run_image(group, "image", 40, 50, (gpx_job){.item_threads = 50}), GPX_ERROR_INVALID,
                 "give the job an `item_shape` of {width}");
    assert_fails(run_image(group, "image_by_x", 40, 50, (gpx_job){0}), GPX_ERROR_INVALID,
                 "argument 1 of the job: it is 50");
    int side = 4;
    uint32_t x[64] = {0};
    gpx_arg cube[] = {GPX_COUNT, GPX_VALUE(side), GPX_VALUE(side), GPX_INOUT_ROWS(x, 16)};
    gpx_job job = {GPX_JOB(4, cube), .kernel = shape_kernel("volume"), .item_shape = {16}};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "{width, height}");
    gpx_arg swapped[] = {GPX_VALUE(side), GPX_COUNT, GPX_INOUT_ROWS(x, 4)};
    job = (gpx_job){GPX_JOB(16, swapped), .kernel = shape_kernel("image"), .item_shape = {4}};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "pass the count for the outermost size");
    gpx_arg rows[] = {GPX_COUNT, GPX_INOUT_ROWS(x, 4)};
    job = (gpx_job){GPX_JOB(16, rows), .kernel = shape_kernel("line"), .item_shape = {4}};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "no `item_shape`");
    assert_all_equal(x, 64, 0);
}

JOB_TEST(a_kernel_that_reads_y_and_is_right_in_one_dimension_is_not_refused) {
    gpx_group *group = open_group(2);
    assert_ok(run_image(group, "image_by_strides", 40, 50, (gpx_job){.item_threads = 50}));
    assert_ok(run_image(group, "image", 3, 50, (gpx_job){.item_threads = 50, .chunk_items = 1}));
    int one = 1;
    uint32_t x[300] = {0};
    gpx_arg line[] = {GPX_COUNT, GPX_INOUT(x)}, row[] = {GPX_VALUE(one), GPX_COUNT, GPX_INOUT(x)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(300, line), .kernel = shape_kernel("line_by_rank")}));
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(300, row), .kernel = shape_kernel("image")}));
    assert_all_equal(x, 300, 2);
}

JOB_TEST(fields_that_contradict_each_other_are_refused) {
    static const struct {
        gpx_job job;
        const char *cause;
    } wrong[] = {
        {{.item_shape = {0, 4}}, "no width"},
        {{.item_shape = {4}, .item_threads = 4}, "cannot have `item_threads`"},
        {{.item_shape = {4}, .block = {32}, .block_threads = 32}, "both"},
        {{.flags = GPX_JOB_ITEMS_ALONG_Y}, "needs an `item_shape`"},
        {{.item_shape = {4}, .block = {0, 8}}, "x of 0"},
        {{.item_shape = {4}, .tile = {32, 32}}, "state the `block`"},
        {{.item_shape = {4}, .block = {64, 64}}, "4096 threads"},
        {{.item_shape = {4}, .least_items = 2, .chunk_items = 2}, "`least_items` cannot"},
    };
    gpx_group *group = open_group(2);
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_fails(run_image(group, "image", 4, 4, wrong[i].job), GPX_ERROR_INVALID, wrong[i].cause);
}

JOB_TEST(with_a_stated_block_each_item_has_the_place_that_one_launch_gives_it) {
    enum { N = 1000, BLOCK = 96 };
    uint32_t place[N];
    gpx_arg args[] = {GPX_COUNT, GPX_OUT(place)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("number_blocks"), .flags = GPX_JOB_EVEN_SPLIT,
                   .block = {BLOCK}};
    assert_ok(gpx_scatter_gather(open_group(4), &job));
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(place[i], i % BLOCK);
}

JOB_TEST(a_kernel_needs_no_count_if_every_chunk_is_whole_blocks) {
    enum { N = 640 };
    gpx_group *group = open_group(3);
    uint32_t x[N] = {0};
    gpx_arg args[] = {GPX_INOUT(x)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("unguarded"), .block = {64}};
    assert_ok(gpx_scatter_gather(group, &job));
    job.items--;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "multiples of 64");
    job.items++;
    gpx_array *array = make_array(group, N, sizeof *x, 0, x);
    args[0] = (gpx_arg)GPX_RESIDENT(array);
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "`align_items`");
    release_early(array);
    array = make_array_with(group, (gpx_array_layout){0, N, sizeof *x, .align_items = 64}, x);
    args[0] = (gpx_arg)GPX_RESIDENT(array);
    assert_ok(gpx_scatter_gather(group, &job));
    assert_ok(gpx_gather(array, x));
    assert_all_equal(x, N, 2);
}

JOB_TEST(block_sums_have_a_row_for_each_block_of_a_two_dimensional_grid) {
    gpx_group *group = open_group(3);
    gpx_array *total = make_replicated(group, 1, 4, NULL);
    gpx_arg args[] = {GPX_COUNT, GPX_BLOCK_SUM_INTO(total, GPX_TYPE_UINT32)};
    gpx_job job = {GPX_JOB(41, args), .kernel = shape_kernel("count_blocks"), .item_shape = {50}, .block = {8, 4}};
    assert_ok(gpx_scatter_gather(group, &job));
    uint32_t blocks;
    assert_ok(gpx_gather(total, &blocks));
    assert_int_equal(blocks, 7 * 11);
    job.tile[1] = UINT32_MAX;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "GPX_SUM_INTO");
    job = (gpx_job){GPX_JOB(41, args), .kernel = shape_kernel("forty_wide"), .flags = GPX_JOB_ITEMS_ALONG_X,
                    .item_shape = {40}, .block = {8, 4}};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "not numbered in the order of their items");
}

static gpx_status run_triton(gpx_group *group, const char *file, uint32_t tile, uint32_t block_threads) {
    enum { N = 5000 };
    float *x = zeros(N * sizeof *x);
    for (int i = 0; i < N; i++)
        x[i] = (float)i;
    void *scratch = NULL;
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x), GPX_VALUE(scratch), GPX_VALUE(scratch)};
    gpx_job job = {GPX_JOB(N, args), .kernel = test_kernel(module_of_file(file), "twice"),
                   .block_threads = block_threads, .tile = {tile}};
    gpx_status status = gpx_scatter_gather(group, &job);
    for (int i = 0; i < N; i++)
        assert_true(x[i] == (float)(status == GPX_OK ? 2 * i : i));
    return status;
}

JOB_TEST(tritons_kernels_get_their_required_block_and_one_for_each_tile) {
    test_need_sm_90();
    gpx_group *group = open_group(4);
    assert_ok(run_triton(group, "shapes/triton-1024-16.ptx.txt", 0, 0));
    assert_ok(run_triton(group, "shapes/triton-128-8.ptx.txt", 128, 0));
    assert_ok(run_triton(group, "shapes/triton-1024-4.ptx.txt", 1024, 0));
    assert_fails(run_triton(group, "shapes/triton-1024-16.ptx.txt", 1024, 256), GPX_ERROR_INVALID,
                 "requires a block of 512");
}
