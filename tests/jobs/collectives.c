/* Gathered arrays, reductions into arrays, block sums and replicas. */
#include "jobs/fixture.h"

#include <math.h>

enum { ITEMS = 3001, WORD = sizeof(uint32_t) };

/* Of every second item, from the fourth on. It asks for more than there is at the end. */
static gpx_range twice_as_far(gpx_range items, void *calls) {
    ++*(int *)calls;
    return (gpx_range){2 * items.first + 3, 2 * items.count + 8};
}

static void pick(gpx_group *group, gpx_arg from, gpx_arg to) {
    uint32_t step = 2, offset = 3;
    gpx_arg args[] = {GPX_COUNT, GPX_FIRST, GPX_VALUE(step), GPX_VALUE(offset), from, to};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("pick")}));
}

static void assert_picked(const uint32_t *y, const uint32_t *x) {
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(y[i], x[2 * i + 3]);
}

static gpx_range far_on_both_sides(gpx_range items, void *user) {
    (void)user;
    return (gpx_range){items.first - ITEMS, ITEMS + items.count + ITEMS};
}

JOB_TEST(a_reach_is_clipped_at_the_start_too) {
    enum { LONGER = 2 * ITEMS };
    gpx_group *group = open_group(4);
    uint32_t *x = random_words(LONGER), *y = zeros(ITEMS * WORD), step = 1, offset = ITEMS;
    gpx_array *input = make_array(group, LONGER, WORD, 0, x);
    gpx_arg args[] = {
        GPX_COUNT, GPX_FIRST, GPX_VALUE(step), GPX_VALUE(offset), GPX_GATHERED_PART(input, far_on_both_sides, NULL),
        GPX_OUT(y)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("pick")}));
    assert_same_bytes(y, x + ITEMS, ITEMS * WORD);
}

JOB_TEST(a_gathered_array_is_fetched_as_far_as_needed_and_again_only_after_a_write) {
    enum { LONGER = 2 * ITEMS + 2 };
    gpx_group *group = open_group(4);
    uint32_t *x = random_words(LONGER), *y = zeros(ITEMS * WORD);
    gpx_array *input = make_array(group, LONGER, WORD, 0, x), *output = make_array(group, ITEMS, WORD, 0, NULL);
    uint64_t others = devices_are_partitions() ? 0 : (uint64_t)gpx_group_size(group) - 1;
    int calls = 0;
    gpx_device_stats before = group_stats(group);
    pick(group, (gpx_arg)GPX_GATHERED_PART(input, twice_as_far, &calls), (gpx_arg)GPX_RESIDENT(output));
    assert_in_range(group_stats_since(group, before).bytes_from_peers, others * WORD, others * 32 * WORD);
    assert_int_equal(calls, gpx_group_size(group));
    assert_ok(gpx_gather(output, y));
    assert_picked(y, x);

    for (int round = 0; round < 3; round++) {
        if (round == 2)
            assert_ok(gpx_scatter(input, x = random_words(LONGER)));
        before = group_stats(group);
        pick(group, (gpx_arg)GPX_GATHERED(input), (gpx_arg)GPX_OUT(y));
        assert_int_equal(group_stats_since(group, before).bytes_from_peers, round == 1 ? 0 : others * LONGER * WORD);
        assert_picked(y, x);
        gpx_arg reads[] = {GPX_RESIDENT_IN(input)};
        assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(LONGER, reads), .body = do_nothing}));
    }
}

JOB_TEST(a_gathered_part_covers_the_overlap_of_its_launch) {
    gpx_group *group = open_group(3);
    uint32_t step = 2, offset = 3, *x = random_words(2 * ITEMS + 2), y[ITEMS];
    gpx_array *input = make_array(group, 2 * ITEMS + 2, WORD, 0, x);
    int calls = 0;
    gpx_arg args[] = {
        GPX_COUNT, GPX_FIRST, GPX_VALUE(step), GPX_VALUE(offset), GPX_GATHERED_PART(input, twice_as_far, &calls),
        GPX_OUT(y)};
    assert_ok(gpx_scatter_gather(
        group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("pick"), .overlap_items = 500}));
    assert_picked(y, x);
}

static gpx_range with_neighbours(gpx_range items, void *user) {
    (void)user;
    uint64_t before = items.first > 0;
    return (gpx_range){items.first - before, before + items.count + 1};
}

JOB_TEST(a_shard_that_cannot_be_widened_names_the_halo_room_that_avoids_it) {
    test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "2", "--memory", "64"));
    gpx_group *group = open_group(2);
    for (uint64_t halo = 0; halo <= 1; halo++) {
        gpx_array *array = make_array(group, 72, MIB, halo, NULL);
        gpx_arg args[] = {GPX_GATHERED_PART(array, with_neighbours, NULL), GPX_RESIDENT_IN(array)};
        gpx_status status = gpx_scatter_gather(group, &(gpx_job){GPX_JOB(72, args), .body = do_nothing});
        if (halo == 0)
            assert_fails(status, GPX_ERROR_NO_MEMORY,
                         "twice for a moment: for nearby items, make room with `halo_before`");
        else
            assert_ok(status);
        release_early(array);
    }
}

static void assert_replicas_hold(gpx_group *group, gpx_array *array, const void *expected, size_t size) {
    for (int i = 0; i < gpx_group_size(group); i++) {
        gpx_stream *stream = test_stream(gpx_group_device(group, i));
        gpx_shard shard = {sizeof shard};
        void *copy = zeros(size);
        assert_ok(gpx_array_borrow(array, i, stream, 0, &shard));
        assert_ok(gpx_copy(stream, copy, shard.data, size));
        assert_ok(gpx_array_give_back(array, i, stream));
        gpx_stream_release(stream);
        assert_same_bytes(copy, expected, size);
    }
}

JOB_TEST(a_histogram_goes_into_a_replicated_or_sharded_array_from_resident_or_host_input) {
    enum { BINS = 256 };
    const uint8_t *bytes = random_bytes(ITEMS);
    uint32_t expected[BINS] = {0}, bins[BINS];
    for (size_t i = 0; i < ITEMS; i++)
        expected[bytes[i]]++;
    gpx_group *group = open_group(3);
    const gpx_arg inputs[] = {GPX_RESIDENT_IN(make_array(group, ITEMS, 1, 0, bytes)), GPX_IN(bytes)};
    for (size_t i = 0; i < 2 * COUNT_OF(inputs); i++) {
        gpx_array *target = i % 2 ? make_array(group, BINS / 4, 4 * WORD, 0, random_words(BINS))
                                  : make_replicated(group, BINS, WORD, random_words(BINS));
        gpx_arg args[] = {GPX_COUNT, inputs[i / 2], GPX_SUM_INTO(target, GPX_TYPE_UINT32)};
        gpx_job job = {GPX_JOB(ITEMS, args), .kernel = kernel_named("histogram"), .chunk_items = i == 0 ? 100 : 0};
        assert_ok(gpx_scatter_gather(group, &job));
        assert_ok(gpx_gather(target, bins));
        assert_same_bytes(bins, expected, sizeof bins);
        if (i % 2 == 0)
            assert_replicas_hold(group, target, expected, sizeof expected);
    }
}

/* Makes item i of `rows` the numbers of chunk i. */
static void combine_rows(gpx_group *group, gpx_array *rows, uint64_t count, uint64_t size, gpx_arg result) {
    gpx_arg args[] = {GPX_RESIDENT_IN(rows), result};
    gpx_job job = {GPX_JOB(count, args), .body = copy_on_device, .user = &(copy_plan){size}, .chunk_items = 1,
                   .flags = result.array ? GPX_JOB_ASYNC : 0};
    assert_ok(gpx_scatter_gather(group, &job));
}

JOB_TEST(the_devices_combine_every_type_as_the_host_does) {
    enum { ROWS = 7, SIZE = 40 };
    gpx_group *group = open_group(3);
    gpx_array *rows = make_array(group, ROWS, SIZE, 0, NULL), *none = make_array(group, 0, SIZE, 0, NULL);
    gpx_array *target = make_replicated(group, 1, SIZE, NULL);
    for (uint32_t type = GPX_TYPE_INT8; type <= GPX_TYPE_DOUBLE; type++) {
        void *numbers = random_bytes(ROWS * SIZE), *expected = zeros(SIZE), *actual = zeros(SIZE);
        for (size_t i = 0; type == GPX_TYPE_FLOAT && i < ROWS * SIZE / sizeof(float); i++)
            ((float *)numbers)[i] = (float)(((int32_t *)numbers)[i] % 1000);
        for (size_t i = 0; type == GPX_TYPE_DOUBLE && i < ROWS * SIZE / sizeof(double); i++)
            ((double *)numbers)[i] = (double)(((int64_t *)numbers)[i] % 1000);
        assert_ok(gpx_scatter(rows, numbers));
        for (uint32_t how = GPX_COMBINE_SUM; how <= GPX_COMBINE_MAX; how++) {
            /* On the devices a signed sum wraps, as the unsigned one of its width does. */
            uint32_t on_host = type + (how == GPX_COMBINE_SUM && type < GPX_TYPE_FLOAT && type % 2 == 1);
            for (uint64_t count = 0; count <= ROWS; count += ROWS) {
                gpx_arg reference = {GPX_ARG_PARTIAL, .to = expected, .size = SIZE, .type = on_host, .combine = how};
                combine_rows(group, count ? rows : none, count, SIZE, reference);
                combine_rows(group, count ? rows : none, count, SIZE, (gpx_arg)GPX_COMBINE_INTO(target, type, how));
                assert_ok(gpx_gather(target, actual));
                assert_same_bytes(actual, expected, SIZE);
            }
        }
    }
}

JOB_TEST(a_nan_on_any_device_makes_an_extreme_in_an_array_a_nan) {
    gpx_group *group = open_group(3);
    double rows[3][2] = {{1, NAN}, {2, 2}, {NAN, 3}}, result[2];
    gpx_array *input = make_array(group, 3, sizeof *rows, 0, rows), *target = make_replicated(group, 2, 8, NULL);
    for (uint32_t how = GPX_COMBINE_MIN; how <= GPX_COMBINE_MAX; how++) {
        combine_rows(group, input, 3, sizeof *rows, (gpx_arg)GPX_COMBINE_INTO(target, GPX_TYPE_DOUBLE, how));
        assert_ok(gpx_gather(target, result));
        assert_true(isnan(result[0]) && isnan(result[1]));
    }
}

JOB_TEST(an_extreme_of_both_zeros_has_one_sign_in_any_order) {
    gpx_group *group = open_group(3);
    const double doubles[3][3] = {{-0.0, 0, 0}, {0, -0.0, 0}, {0, 0, -0.0}};
    const float floats[3][3] = {{0, -0.0F, -0.0F}, {-0.0F, 0, -0.0F}, {-0.0F, -0.0F, 0}};
    for (uint32_t type = GPX_TYPE_FLOAT; type <= GPX_TYPE_DOUBLE; type++) {
        uint64_t width = type == GPX_TYPE_FLOAT ? sizeof(float) : sizeof(double), size = 3 * width;
        gpx_array *rows = make_array(group, 3, size, 0, type == GPX_TYPE_FLOAT ? (const void *)floats : doubles);
        gpx_array *target = make_replicated(group, 1, size, NULL);
        for (uint32_t how = GPX_COMBINE_MIN; how <= GPX_COMBINE_MAX; how++) {
            uint8_t *expected = zeros(size), *actual = random_bytes(size);
            for (uint64_t end = width; how == GPX_COMBINE_MIN && end <= size; end += width)
                expected[end - 1] = 0x80;
            combine_rows(group, rows, 3, size,
                         (gpx_arg){GPX_ARG_PARTIAL, .to = actual, .size = size, .type = type, .combine = how});
            assert_same_bytes(actual, expected, size);
            combine_rows(group, rows, 3, size, (gpx_arg)GPX_COMBINE_INTO(target, type, how));
            assert_ok(gpx_gather(target, actual));
            assert_same_bytes(actual, expected, size);
        }
    }
}

static uint64_t bits_of_block_sums(gpx_group *group, const float *x, uint64_t items, bool is_resident) {
    enum { BLOCK = 8 };
    gpx_array *input = make_array_with(group, (gpx_array_layout){0, items, sizeof *x, .align_items = BLOCK}, x);
    gpx_array *target = make_replicated(group, 2, sizeof *x, NULL);
    gpx_arg args[] = {GPX_COUNT, GPX_IN(x), GPX_BLOCK_SUM_INTO(target, GPX_TYPE_FLOAT)};
    if (is_resident)
        args[1] = (gpx_arg)GPX_RESIDENT_IN(input);
    gpx_job job = {GPX_JOB(items, args), .kernel = kernel_named("sum_blocks"), .block_threads = BLOCK};
    assert_ok(gpx_scatter_gather(group, &job));
    job.chunk_items = 100 * BLOCK;
    assert_ok(gpx_scatter_gather(group, &job));
    union {
        float numbers[2];
        uint64_t bits;
    } result;
    assert_ok(gpx_gather(target, &result));
    assert_replicas_hold(group, target, &result, sizeof result);
    double sum = 0, count = 0;
    for (uint64_t i = 0; i < items; i++) {
        sum += x[i / BLOCK * BLOCK] < 0 ? 0 : x[i];
        count += x[i / BLOCK * BLOCK] >= 0;
    }
    assert_true(fabs(result.numbers[0] - sum) < 1e-5 * sum && result.numbers[1] == count);
    return result.bits;
}

JOB_TEST(block_sums_have_the_same_bits_on_any_number_of_devices) {
    enum { MANY = 10007 };
    const uint32_t *noise = random_words(MANY);
    float *x = zeros(MANY * sizeof *x);
    for (size_t i = 0; i < MANY; i++)
        x[i] = ldexpf((float)noise[i], -(int)(noise[i] & 15)) * (i % 56 == 0 ? -1.0F : 1.0F);
    uint64_t expected = bits_of_block_sums(open_group(1), x, MANY, true);
    for (int devices = 1; devices <= most_devices(); devices++)
        assert_int_equal(bits_of_block_sums(open_group(devices), x, MANY, devices > 1 && devices != 3), expected);
}

JOB_TEST(block_sums_have_those_bits_through_the_host_and_from_more_devices_than_one_launch_reads) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "18"));
    float x[500];
    for (size_t i = 0; i < COUNT_OF(x); i++)
        x[i] = 1 / (float)(i + 1);
    uint64_t expected = bits_of_block_sums(open_group(1), x, COUNT_OF(x), true);
    sim->set_peers(GPX_SIM_PEERS_BREAK_KERNELS);
    gpx_group *group = open_group(3);
    gpx_device_stats before = group_stats(group);
    assert_int_equal(bits_of_block_sums(group, x, COUNT_OF(x), true), expected);
    gpx_device_stats moved = group_stats_since(group, before);
    assert_true(moved.bytes_relayed > 0 && moved.bytes_relayed == moved.bytes_from_peers);
    sim->set_peers(GPX_SIM_PEERS_WORK);
    assert_int_equal(bits_of_block_sums(open_default_group(), x, COUNT_OF(x), true), expected);
}

JOB_TEST(each_replica_runs_the_whole_job) {
    gpx_group *group = open_group(3);
    uint32_t *x = random_words(ITEMS), *expected = zeros(ITEMS * WORD), add = 7;
    for (size_t i = 0; i < ITEMS; i++)
        expected[i] = 3 * x[i] + add;
    gpx_array *output = make_replicated(group, ITEMS, WORD, NULL);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_GATHERED(make_array(group, ITEMS, WORD, 0, x)),
                      GPX_EACH_REPLICA(output)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("affine")}));
    assert_replicas_hold(group, output, expected, ITEMS * WORD);
}

JOB_TEST(a_job_on_each_replica_is_refused_rather_than_cut) {
    gpx_group *group = open_group(2);
    gpx_arg args[] = {{GPX_ARG_COUNT, .size = 1}, GPX_EACH_REPLICA(make_replicated(group, ITEMS, WORD, NULL))};
    gpx_job job = {GPX_JOB(ITEMS, args), .body = do_nothing};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "a chunk of 3001 items");
    job.chunk_items = 100;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "cannot have `chunk_items`");
}

JOB_TEST(a_reduction_over_a_resident_array_has_one_launch_on_a_device_unless_its_order_matters) {
    enum { MANY = 1 << 14 };
    const uint32_t *noise = random_words(MANY);
    float *x = zeros(MANY * sizeof *x), sums[2];
    uint64_t expected = 0, total;
    for (size_t i = 0; i < MANY; i++) {
        x[i] = (float)noise[i];
        expected += noise[i];
    }
    for (int round = 0; round < 2; round++) {
        gpx_group *group = open_group(1 + 2 * round);
        gpx_arg words[] = {GPX_COUNT, GPX_RESIDENT(make_array(group, MANY, WORD, 0, noise)), GPX_SUM(&total, 1)};
        gpx_device_stats before = group_stats(group);
        assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(MANY, words), .kernel = kernel_named("sum_words")}));
        assert_int_equal(group_stats_since(group, before).launches, gpx_group_size(group));
        assert_int_equal(total, expected);

        gpx_arg floats[] = {GPX_COUNT, GPX_RESIDENT(make_array(group, MANY, WORD, 0, x)), GPX_SUM(&sums[round], 1)};
        uint64_t downloads = test_is_simulated() ? test_sim()->calls("cuMemcpyDtoHAsync", GPX_SIM_ALL) : 0;
        assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(MANY, floats), .kernel = kernel_named("sum_floats")}));
        if (test_is_simulated())
            assert_int_equal(test_sim()->calls("cuMemcpyDtoHAsync", GPX_SIM_ALL) - downloads, gpx_group_size(group));
    }
    assert_same_bytes(&sums[0], &sums[1], sizeof *sums);
    assert_true(fabs(sums[0] - (double)expected) < 1e-4 * (double)expected);
}

JOB_TEST(spare_threads_harm_no_resident_array) {
    enum { WIDTH = 512, COUNT = 1001 };
    for (int devices = 1; devices <= 3; devices += 2) {
        gpx_group *group = open_group(devices);
        gpx_array *a = make_array(group, COUNT, WORD, 0, NULL), *b = make_array(group, COUNT, WORD, 0, NULL);
        gpx_arg args[] = {GPX_COUNT, GPX_RESIDENT(a), GPX_RESIDENT(b)};
        gpx_job job = {GPX_JOB(COUNT, args), .kernel = kernel_named("unguarded"), .block_threads = WIDTH};
        assert_ok(gpx_scatter_gather(group, &job));
        uint32_t y[COUNT];
        assert_ok(gpx_gather(b, y));
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(y[i], 1);
    }
}

JOB_TEST(wrong_uses_of_the_solvers_arguments_are_refused_with_their_mend) {
    gpx_group *group = open_group(1);
    gpx_array *sharded = make_array(group, ITEMS, WORD, 1, NULL), *scalars = make_replicated(group, 2, WORD, NULL);
    const struct {
        gpx_arg args[2];
        uint32_t block;
        const char *message;
    } cases[] = {
        {{GPX_GATHERED(sharded), GPX_RESIDENT(sharded)}, 0, "use GPX_RESIDENT_IN"},
        {{GPX_RESIDENT_HALO(sharded, 1, GPX_EDGE_ZERO), GPX_GATHERED(sharded)}, 0, "use GPX_RESIDENT_IN"},
        {{GPX_COUNT, GPX_RESIDENT_HALO(sharded, 2, GPX_EDGE_ZERO)}, 0, "`halo_before` and `halo_after`"},
        {{GPX_COUNT, GPX_GATHERED(scalars)}, 0, "use GPX_REPLICATED"},
        {{GPX_COUNT, GPX_GATHERED(NULL)}, 0, "`array` is NULL"},
        {{GPX_REPLICATED(scalars), GPX_SUM_INTO(scalars, GPX_TYPE_FLOAT)}, 0, "swap them"},
        {{GPX_COUNT, GPX_SUM_INTO(scalars, GPX_TYPE_DOUBLE)}, 0, "whole numbers of double"},
        {{GPX_COUNT, GPX_MAX_INTO(make_array(group, 0, WORD, 0, NULL), GPX_TYPE_FLOAT)}, 0, "empty"},
        {{GPX_RESIDENT(sharded), GPX_BLOCK_SUM_INTO(scalars, GPX_TYPE_FLOAT)}, 0, "`block_threads`"},
        {{GPX_RESIDENT(sharded), GPX_BLOCK_SUM_INTO(scalars, GPX_TYPE_FLOAT)}, 4, "`align_items` of 4"},
        {{GPX_COUNT, GPX_BLOCK_SUM_INTO(scalars, GPX_TYPE_FLOAT)}, 64, "`chunk_items` a multiple of 64"},
        {{GPX_EACH_REPLICA(scalars), GPX_RESIDENT(sharded)}, 0, "takes no sharded"},
        {{GPX_COUNT, GPX_EACH_REPLICA(sharded)}, 0, "use GPX_RESIDENT"},
        {{GPX_COUNT, GPX_RESIDENT_OFFSETS(sharded)}, 0, "no offsets"},
        {{GPX_COUNT, GPX_PASS}, 0, "use GPX_VALUE"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gpx_job job = {GPX_JOB(ITEMS, cases[i].args), .body = do_nothing, .chunk_items = 100,
                       .block_threads = cases[i].block};
        assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, cases[i].message);
        assert_message("argument 1");
    }
    uint32_t add = 0;
    gpx_arg written[] = {GPX_COUNT, GPX_VALUE(add), GPX_REPLICATED(scalars), GPX_RESIDENT_IN(sharded)};
    assert_fails(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(ITEMS, written), .kernel = kernel_named("affine")}),
                 GPX_ERROR_INVALID, "GPX_RESIDENT_IN, which is read-only");
}
