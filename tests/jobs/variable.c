/* Output of variable length. */
#include "jobs/fixture.h"

typedef struct filter {
    uint64_t items, chunk_items;
    uint32_t limit, *x;
    uint32_t *expected, *kept; /* both have room for every item, and start alike */
    uint64_t needed, capacity, produced;
    uint64_t seen; /* by `done` */
} filter;

static filter make_filter(uint64_t items, double share, uint64_t chunk_items) {
    filter f = {items, chunk_items, (uint32_t)(share * UINT32_MAX), random_words(items), random_words(items + 1)};
    f.kept = copy_of(f.expected, (items + 1) * sizeof *f.kept);
    for (uint64_t i = 0; i < items; i++)
        if (f.x[i] < f.limit)
            f.expected[f.needed++] = f.x[i];
    f.capacity = items;
    f.produced = 12345;
    return f;
}

static gpx_status run_filter(gpx_group *group, filter *f, gpx_status (*done)(const gpx_chunk *, void *)) {
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(f->limit), GPX_IN(f->x), GPX_LENGTHS,
                      GPX_VARIABLE(f->kept, f->capacity, &f->produced)};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(f->items, args), .kernel = kernel_named("keep_below"),
                                                .done = done, .user = f, .chunk_items = f->chunk_items});
}

static void assert_filters(gpx_group *group, filter f) {
    assert_ok(run_filter(group, &f, NULL));
    assert_int_equal(f.produced, f.needed);
    assert_same_bytes(f.kept, f.expected, (f.items + 1) * sizeof *f.kept);
}

JOB_TEST(a_filter_keeps_its_items_in_order_on_any_number_of_devices) {
    const int sizes[] = {1, 2, 3, 8};
    const double shares[] = {1, 0.5, 0.01, 0};
    for (size_t g = 0; g < COUNT_OF(sizes); g++) {
        gpx_group *group = open_group(sizes[g]);
        for (size_t s = 0; s < COUNT_OF(shares); s++)
            assert_filters(group, make_filter(700, shares[s], (g + s) % 2 ? 0 : 90));
    }
}

JOB_TEST(gaps_are_closed_in_a_chunk_of_any_length) {
    gpx_group *group = open_group(1);
    assert_filters(group, make_filter(0, 0.5, 0));
    for (uint64_t power = 2; power <= (test_is_simulated() ? 32 * KIB : 8 * MIB); power *= 4)
        for (uint64_t items = power - 1; items <= power + 1; items++)
            assert_filters(group, make_filter(items, 0.7, items));
}

JOB_TEST(only_what_was_produced_is_downloaded) {
    gpx_group *group = open_group(2);
    filter f = make_filter(8000, 0.02, 2000);
    gpx_device_stats before = group_stats(group);
    assert_filters(group, f);
    /* Each chunk's count comes down too. */
    assert_in_range(group_stats_since(group, before).bytes_downloaded, f.needed * 4, f.needed * 4 + 4 * 64);
}

JOB_TEST(the_output_may_be_pinned) {
    filter f = make_filter(3000, 0.4, 250);
    pin(f.kept, f.items * sizeof *f.kept);
    assert_filters(open_group(3), f);
}

JOB_TEST(an_overflow_fills_the_output_and_tells_the_size_needed) {
    gpx_group *group = open_group(3);
    filter f = make_filter(1000, 0.5, 100);
    const uint32_t *untouched = copy_of(f.kept, f.items * sizeof *f.kept);
    const uint64_t capacities[] = {0, 1, f.needed / 2, f.needed - 1};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        f.capacity = capacities[i];
        assert_status(run_filter(group, &f, NULL), GPX_ERROR_OVERFLOW);
        assert_message_number((long long)f.needed);
        assert_int_equal(f.produced, f.needed);
        assert_same_bytes(f.kept, f.expected, f.capacity * sizeof *f.kept);
        assert_same_bytes(f.kept + f.capacity, untouched + f.capacity, (f.items - f.capacity) * sizeof *f.kept);
    }
    f.capacity = f.produced;
    assert_filters(group, f);
}

JOB_TEST(a_job_with_no_room_only_counts) {
    filter f = make_filter(1000, 0.3, 300);
    f.kept = NULL;
    f.capacity = 0;
    assert_status(run_filter(open_group(2), &f, NULL), GPX_ERROR_OVERFLOW);
    assert_int_equal(f.produced, f.needed);
}

static gpx_status follow_and_stop(const gpx_chunk *chunk, void *user) {
    filter *f = user;
    WRONG_UNLESS(chunk->data[4] == f->kept + f->seen);
    for (uint64_t i = chunk->first; i < chunk->first + chunk->count; i++)
        if (f->x[i] < f->limit)
            WRONG_UNLESS(f->kept[f->seen++] == f->x[i]);
    WRONG_UNLESS(f->produced == f->seen);
    return chunk->first == 10 * f->chunk_items ? 99 : GPX_OK;
}

JOB_TEST(done_sees_the_output_grow) {
    filter f = make_filter(1000, 0.1, 20);
    assert_status(run_filter(open_group(3), &f, follow_and_stop), 99);
    assert_int_equal(f.produced, f.seen);
}

JOB_TEST(several_outputs_follow_their_own_lengths_and_capacities) {
    enum { ITEMS = 500 };
    uint32_t *x = random_words(ITEMS), lengths[ITEMS], words[3 * ITEMS], odd[ITEMS];
    uint8_t bytes[3 * ITEMS];
    uint64_t produced[3];
    gpx_arg args[] = {GPX_COUNT,
                      GPX_IN(x),
                      {GPX_ARG_LENGTHS, .to = lengths},
                      GPX_VARIABLE(words, COUNT_OF(words), &produced[0]),
                      GPX_VARIABLE(bytes, COUNT_OF(bytes), &produced[1]),
                      GPX_LENGTHS,
                      GPX_VARIABLE(odd, COUNT_OF(odd), &produced[2])};
    args[3].item_capacity = 3;
    args[4].item_capacity = 5;
    run_logged(open_group(3), (gpx_job){GPX_JOB(ITEMS, args), .kernel = kernel_named("expand"), .chunk_items = 64});
    uint64_t expanded = 0, odd_count = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(lengths[i], x[i] % 4);
        for (uint32_t k = 0; k < lengths[i]; k++, expanded++) {
            assert_int_equal(words[expanded], x[i] + k);
            assert_int_equal(bytes[expanded], (uint8_t)(x[i] - k));
        }
        if (x[i] % 2)
            assert_int_equal(odd[odd_count++], x[i]);
    }
    assert_int_equal(produced[0], expanded);
    assert_int_equal(produced[1], expanded);
    assert_int_equal(produced[2], odd_count);
}

JOB_TEST(a_length_over_the_capacity_of_its_item_is_an_error) {
    enum { ITEMS = 100 };
    gpx_group *group = open_group(2);
    uint32_t lengths[ITEMS] = {[70] = 1000000}, *out = zeros(2 * ITEMS * sizeof *out);
    uint64_t produced;
    gpx_arg args[] = {GPX_IN(lengths), GPX_LENGTHS, GPX_VARIABLE(out, ITEMS, &produced)};
    gpx_job job = {GPX_JOB(ITEMS, args), .body = copy_on_device, .user = &(copy_plan){4}, .chunk_items = 30};
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "item_capacity");
    assert_same_bytes(out + ITEMS, zeros(ITEMS * sizeof *out), ITEMS * sizeof *out);
    assert_group_works(group);
}

/* Each chunk waits for the sizes of all earlier ones, so a second chunk would leave its device idle. */
JOB_TEST(each_shard_of_a_resident_array_is_filtered_in_one_chunk) {
    need_devices(3);
    enum { LENGTH = 1 << 16 };
    gpx_group *group = open_group(3);
    char kept[1][256];
    uint64_t produced;
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, LENGTH, 4, 0, NULL)), GPX_LENGTHS,
                      GPX_VARIABLE(kept, 1, &produced)};
    assert_int_equal(run_logged(group, (gpx_job){GPX_JOB(LENGTH, args), .body = do_nothing})->count, 3);
    assert_int_equal(produced, 0);
}
