/* Arrays that stay on the devices. */
#include "jobs/fixture.h"

static void assert_holds(gpx_array *array, const void *expected, size_t size) {
    uint8_t *actual = random_bytes(size + 1), guard = actual[size];
    assert_ok(gpx_gather(array, actual));
    assert_same_bytes(actual, expected, size);
    assert_int_equal(actual[size], guard);
    release_early(actual);
}

JOB_TEST(what_is_scattered_is_gathered) {
    const uint64_t shapes[][2] = {{0, 4}, {1, 1}, {2, 3}, {7, 5}, {200, 4}, {1001, 13}, {3, MIB + 1}, {MIB + 3, 5}};
    const int sizes[] = {1, 3, MOST_DEVICES};
    const uint8_t *contents = random_bytes(6 * MIB);
    for (size_t g = 0; g < COUNT_OF(sizes); g++) {
        gpx_group *group = open_group(sizes[g]);
        for (size_t s = 0; s < COUNT_OF(shapes); s++) {
            uint64_t items = shapes[s][0], size = shapes[s][1];
            gpx_array *array = make_array(group, items, size, s % 2, contents + s);
            assert_holds(array, contents + s, items * size);
            release_early(array);
        }
    }
}

JOB_TEST(pinned_memory_is_scattered_and_gathered_before_the_calls_return) {
    enum { SIZE = 100000 };
    uint8_t *pinned = pin(random_bytes(SIZE), SIZE), *contents = copy_of(pinned, SIZE);
    gpx_array *array = make_array(open_group(3), SIZE, 1, 0, pinned);
    memset(pinned, 0, SIZE);
    assert_ok(gpx_gather(array, pinned));
    assert_same_bytes(pinned, contents, SIZE);
}

JOB_TEST(a_new_array_holds_zeros_even_in_memory_that_was_used) {
    enum { ITEMS = 5000 };
    gpx_group *group = open_group(3);
    for (uint64_t flags = 0; flags <= GPX_ARRAY_REPLICATED; flags++) {
        gpx_array_layout layout = {0, ITEMS, 3, .flags = flags};
        release_early(make_array_with(group, layout, random_bytes(ITEMS * 3)));
        assert_holds(make_array_with(group, layout, NULL), zeros(ITEMS * 3), ITEMS * 3);
    }
}

JOB_TEST(arrays_of_one_length_share_an_even_split_that_jobs_follow) {
    enum { ITEMS = 1 << 20 };
    gpx_group *group = open_group(3);
    gpx_arg narrow[] = {GPX_RESIDENT(make_array(group, ITEMS, 1, 0, NULL))};
    gpx_arg wide[] = {GPX_RESIDENT(make_array(group, ITEMS, 12, 5, NULL))};
    const chunk_log *shards =
        run_logged(group, (gpx_job){GPX_JOB(ITEMS, narrow), .body = do_nothing, .chunk_items = ITEMS});
    const chunk_log *again =
        run_logged(group, (gpx_job){GPX_JOB(ITEMS, wide), .body = do_nothing, .flags = GPX_JOB_EVEN_SPLIT});
    size_t devices = (size_t)gpx_group_size(group);
    assert_int_equal(shards->count, devices);
    for (size_t i = 0; i < devices; i++) {
        assert_ptr_equal(shards->chunks[i].device, gpx_group_device(group, (int)i));
        assert_in_range(shards->chunks[i].count, ITEMS / devices - ITEMS / 100, ITEMS / devices + ITEMS / 100);
        assert_int_equal(again->chunks[i].first, shards->chunks[i].first);
    }

    const chunk_log *cut =
        run_logged(group, (gpx_job){GPX_JOB(ITEMS, wide), .body = do_nothing, .chunk_items = 100000});
    for (size_t i = 0, shard = 0; i < cut->count; i++) {
        const gpx_chunk *chunk = &cut->chunks[i];
        shard += shard + 1 < devices && chunk->first == shards->chunks[shard + 1].first;
        assert_ptr_equal(chunk->device, shards->chunks[shard].device);
        assert_true(chunk->first % 100000 == 0 || chunk->first == shards->chunks[shard].first);
        assert_int_equal(chunk->first / 100000, (chunk->first + chunk->count - 1) / 100000);
    }
}

JOB_TEST(a_job_may_mix_resident_and_host_arrays) {
    enum { ITEMS = 3000 };
    gpx_group *group = open_limited_group(3, 4 * KIB);
    uint32_t add = 4, *x = random_words(ITEMS), y[ITEMS];
    gpx_array *array = make_array(group, ITEMS, 4, 0, NULL);
    gpx_arg in[] = {GPX_COUNT, GPX_IN(x), GPX_RESIDENT(array)};
    gpx_arg out[] = {GPX_COUNT, GPX_VALUE(add), GPX_RESIDENT(array), GPX_OUT(y)};
    gpx_device_stats before = group_stats(group);
    run_logged(group, (gpx_job){GPX_JOB(ITEMS, in), .kernel = kernel_named("accumulate")});
    run_logged(group, (gpx_job){GPX_JOB(ITEMS, out), .kernel = kernel_named("affine")});
    assert_affine(y, x, ITEMS, add);
    gpx_device_stats moved = group_stats_since(group, before);
    assert_int_equal(moved.bytes_uploaded, sizeof y);
    assert_int_equal(moved.bytes_downloaded, sizeof y);
}

JOB_TEST(a_replicated_array_is_uploaded_once_for_many_jobs) {
    enum { ITEMS = 200 };
    gpx_group *group = open_group(3);
    uint32_t entries = 777, *x = random_words(ITEMS), y[ITEMS];
    gpx_array *array = make_replicated(group, entries, 4, NULL);
    gpx_arg args[] = {GPX_COUNT, GPX_REPLICATED(array), GPX_VALUE(entries), GPX_IN(x), GPX_OUT(y)};
    for (int round = 0; round < 2; round++) {
        uint32_t *table = random_words(entries);
        assert_ok(gpx_scatter(array, table));
        gpx_device_stats before = group_stats(group);
        run_logged(group, (gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("look_up"), .chunk_items = 20});
        assert_int_equal(group_stats_since(group, before).bytes_uploaded, sizeof y);
        for (size_t i = 0; i < ITEMS; i++)
            assert_int_equal(y[i], table[x[i] % entries]);
        assert_holds(array, table, entries * sizeof *table);
    }
}

enum { WIDTH = 3, ITEM = WIDTH * sizeof(uint32_t), ROOM = 9 };

typedef struct grid {
    gpx_group *group;
    gpx_array *array;
    uint64_t items;
    const uint32_t *contents;
} grid;

static grid make_grid(gpx_group *group, uint64_t items) {
    const uint32_t *contents = random_words(items * WIDTH);
    return (grid){group, make_array(group, items, ITEM, ROOM, contents), items, contents};
}

static void assert_halo(const grid *g, uint32_t edge, uint64_t before, uint64_t after) {
    uint32_t *actual = zeros(g->items * ITEM), *expected = zeros(g->items * ITEM);
    reference_stencil(&(gpx_arg){GPX_ARG_SPLIT, edge, g->contents, NULL, ITEM, 0, before, after}, g->items, expected);
    gpx_arg input = {GPX_ARG_SPLIT, edge, .halo_before = before, .halo_after = after, .array = g->array};
    assert_ok(run_stencil(g->group, (gpx_job){.items = g->items}, WIDTH, input,
                          (gpx_arg){GPX_ARG_SPLIT, .to = actual, .size = ITEM}));
    assert_same_bytes(actual, expected, g->items * ITEM);
    release_early(expected);
    release_early(actual);
}

/* One array meets each edge and ever longer halos, so that what an earlier job left in them is never good enough. */
static void assert_all_halos(gpx_group *group) {
    const uint64_t lengths[] = {1, 2, 7, 20, 100};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        grid g = make_grid(group, lengths[i]);
        for (uint32_t edge = GPX_EDGE_CLAMP; edge <= GPX_EDGE_SYMMETRIC; edge++) {
            if (edge == GPX_EDGE_PRESENT)
                continue;
            assert_halo(&g, edge, 1, 0);
            assert_halo(&g, edge, 0, 2);
            assert_halo(&g, edge, ROOM, ROOM);
        }
        assert_holds(g.array, g.contents, g.items * ITEM);
    }
}

JOB_TEST(halos_are_right_also_where_shards_are_shorter_or_empty) {
    const int sizes[] = {1, 2, 3, MOST_DEVICES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_all_halos(open_group(sizes[i]));
}

JOB_TEST(halos_are_refreshed_after_a_write_and_only_then) {
    grid g = make_grid(open_group(3), 60);
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);
    assert_ok(gpx_scatter(g.array, g.contents = random_words(g.items * WIDTH)));
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);

    gpx_arg args[] = {{GPX_ARG_SPLIT, .from = g.contents = random_words(g.items * WIDTH), .size = ITEM},
                      GPX_RESIDENT(g.array)};
    gpx_job write = {GPX_JOB(g.items, args), .body = copy_on_device, .user = &(copy_plan){ITEM}};
    assert_ok(gpx_scatter_gather(g.group, &write));
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);

    gpx_device_stats before = group_stats(g.group);
    assert_holds(g.array, g.contents, g.items * ITEM);
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);
    assert_halo(&g, GPX_EDGE_WRAP, 1, 2);
    assert_int_equal(group_stats_since(g.group, before).bytes_from_peers, 0);
}

static gpx_status copy_and_cancel(const gpx_chunk *chunk, void *user) {
    gpx_status status = copy_on_device(chunk, user);
    return status == GPX_OK ? GPX_ERROR_CANCELLED : status;
}

JOB_TEST(halos_are_refreshed_after_a_write_that_failed_part_way) {
    grid g = make_grid(open_group(3), 60);
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);
    gpx_arg args[] = {{GPX_ARG_SPLIT, .from = random_words(g.items * WIDTH), .size = ITEM}, GPX_RESIDENT(g.array)};
    gpx_job write = {GPX_JOB(g.items, args), .body = copy_and_cancel, .user = &(copy_plan){ITEM}};
    assert_status(gpx_scatter_gather(g.group, &write), GPX_ERROR_CANCELLED);
    uint32_t *now = zeros(g.items * ITEM);
    assert_ok(gpx_gather(g.array, now));
    assert_memory_not_equal(now, g.contents, g.items * ITEM);
    g.contents = now;
    assert_halo(&g, GPX_EDGE_WRAP, 2, 2);
}

static void assert_halos_are_relayed(gpx_sim_peers peers) {
    test_need_simulator()->set_peers(peers);
    test_need_devices(2);
    gpx_group *group = open_group(3);
    assert_all_halos(group);
    gpx_device_stats moved = group_stats(group);
    assert_int_not_equal(moved.bytes_relayed, 0);
    assert_int_equal(moved.bytes_relayed, moved.bytes_from_peers);
}

JOB_TEST(halos_pass_through_the_host_where_peers_are_unsupported) {
    assert_halos_are_relayed(GPX_SIM_PEERS_UNSUPPORTED);
}

JOB_TEST(halos_pass_through_the_host_where_peer_copies_write_nothing) {
    assert_halos_are_relayed(GPX_SIM_PEERS_DROP_WRITES);
}

/* Either route is fine, if the check used the kind of memory that the arrays do. */
JOB_TEST(halos_are_right_where_peer_copies_miss_only_pool_memory) {
    test_need_simulator()->set_peers(GPX_SIM_PEERS_DROP_POOL_WRITES);
    assert_all_halos(open_group(3));
}

JOB_TEST(an_array_keeps_its_group_and_devices_alive) {
    gpx_group *group = open_default_group();
    grid g = make_grid(group, 100);
    release_early(group);
    assert_holds(g.array, g.contents, g.items * ITEM);
    assert_ok(gpx_scatter(g.array, g.contents = random_words(g.items * WIDTH)));
    assert_holds(g.array, g.contents, g.items * ITEM);
}

JOB_TEST(trimming_leaves_arrays_alone) {
    grid g = make_grid(open_group(3), 100);
    assert_halo(&g, GPX_EDGE_CLAMP, 1, 1);
    assert_ok(gpx_group_trim(g.group));
    assert_halo(&g, GPX_EDGE_CLAMP, 2, 2);
}

static void assert_not_created(gpx_group *group, gpx_array_layout layout, gpx_status status, const char *cause) {
    gpx_array *array = (gpx_array *)&layout;
    layout.struct_size = sizeof layout;
    assert_fails(gpx_array_create(group, &layout, &array), status, cause);
    assert_null(array);
}

JOB_TEST(wrong_arrays_and_calls_are_refused) {
    gpx_group *group = open_group(2);
    assert_not_created(NULL, (gpx_array_layout){0, 10, 4}, GPX_ERROR_INVALID, "group");
    assert_not_created(group, (gpx_array_layout){0, 10, 0}, GPX_ERROR_INVALID, "item_size");
    assert_not_created(group, (gpx_array_layout){0, 10, 4, .flags = 2}, GPX_ERROR_INVALID, "flags");
    assert_not_created(group, (gpx_array_layout){0, 10, 4, 1, 0, GPX_ARRAY_REPLICATED}, GPX_ERROR_INVALID, "halo");
    assert_not_created(group, (gpx_array_layout){0, UINT64_C(1) << 62, 4}, GPX_ERROR_INVALID, "overflow");
    assert_not_created(group, (gpx_array_layout){0, 10, 4, UINT64_MAX, 1}, GPX_ERROR_INVALID, "overflow");
    assert_not_created(group, (gpx_array_layout){0, 4 * GIB, 4 * KIB}, GPX_ERROR_NO_MEMORY, "device");

    gpx_array *array;
    assert_fails(gpx_array_create(group, NULL, &array), GPX_ERROR_INVALID, "layout");
    assert_fails(gpx_array_create(group, &(gpx_array_layout){0, 10, 4}, &array), GPX_ERROR_INVALID, "struct_size");
    assert_fails(gpx_array_create(group, &(gpx_array_layout){sizeof(gpx_array_layout), 10, 4}, NULL), GPX_ERROR_INVALID,
                 "array");
    uint32_t words[10] = {0};
    array = make_array(group, 10, 4, 0, NULL);
    assert_fails(gpx_scatter(NULL, words), GPX_ERROR_INVALID, "array");
    assert_fails(gpx_gather(NULL, words), GPX_ERROR_INVALID, "array");
    assert_fails(gpx_scatter(array, NULL), GPX_ERROR_INVALID, "from");
    assert_fails(gpx_gather(array, NULL), GPX_ERROR_INVALID, "to");
    gpx_array_release(NULL);
    assert_holds(array, words, sizeof words);
}

JOB_TEST(an_array_is_not_scattered_from_device_memory_or_gathered_to_it) {
    gpx_array *array = make_array(open_group(1), 100, 1, 0, NULL);
    gpx_stream *stream = test_stream(device_at(0));
    void *memory = test_device_memory(stream, 100);
    assert_fails(gpx_scatter(array, memory), GPX_ERROR_INVALID, "device memory");
    assert_fails(gpx_gather(array, memory), GPX_ERROR_INVALID, "device memory");
    assert_ok(gpx_free(stream, memory));
    gpx_stream_release(stream);
}

JOB_TEST(shards_that_start_off_the_alignment_of_a_job_are_refused) {
    need_devices(2);
    gpx_group *group = open_group(2);
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, 960, 1, 0, NULL))};
    gpx_job job = {GPX_JOB(960, args), .body = do_nothing, .align_items = 64};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "align_items");
    job.align_items = 32;
    assert_ok(gpx_scatter_gather(group, &job));
}

static void assert_aligned(gpx_group *group, gpx_job options, gpx_arg input, gpx_array *output) {
    uint32_t *y = random_words(options.items);
    gpx_arg args[] = {GPX_COUNT, input, output ? (gpx_arg)GPX_RESIDENT(output) : (gpx_arg)GPX_OUT(y)};
    gpx_job job = {GPX_JOB(options.items, args), .kernel = kernel_named("report_misalignment"),
                   .chunk_items = options.chunk_items, .overlap_items = options.overlap_items};
    assert_ok(gpx_scatter_gather(group, &job));
    if (output)
        assert_ok(gpx_gather(output, y));
    assert_same_bytes(y, zeros(options.items * sizeof *y), options.items * sizeof *y);
}

JOB_TEST(a_gathered_vector_is_aligned_after_a_matrix_with_wide_offsets) {
    enum { ROWS = 1000 };
    int64_t offsets[ROWS + 1];
    for (int64_t i = 0; i <= ROWS; i++)
        offsets[i] = 3 * i;
    for (int devices = 2; devices <= 4; devices++) {
        gpx_group *group = open_group(devices);
        make_array_with(group, (gpx_array_layout){0, ROWS, 8, .offsets = offsets, .offset_type = GPX_TYPE_INT64}, NULL);
        gpx_array *x = make_array(group, ROWS, 4, 0, NULL);
        assert_aligned(group, (gpx_job){.items = ROWS}, (gpx_arg)GPX_GATHERED(x), NULL);
    }
}

JOB_TEST(pointers_stay_aligned_with_an_overlap) {
    enum { ITEMS = 500 };
    gpx_group *group = open_group(3);
    gpx_arg resident = GPX_RESIDENT_IN(make_array(group, ITEMS, 1, 0, NULL)), host = GPX_IN((uint8_t *)zeros(ITEMS));
    gpx_array *output = make_array(group, ITEMS, 4, 0, NULL);
    for (uint64_t overlap = 1; overlap < ITEMS; overlap *= 19) {
        assert_aligned(group, (gpx_job){.items = ITEMS, .overlap_items = overlap}, resident, output);
        assert_aligned(group, (gpx_job){.items = ITEMS, .overlap_items = overlap}, host, output);
        assert_aligned(group, (gpx_job){.items = ITEMS, .overlap_items = overlap, .chunk_items = 99}, host, NULL);
    }
}
