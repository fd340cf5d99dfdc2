/* Rows of different lengths, cut by an array of offsets. */
#include "jobs/fixture.h"

typedef struct matrix {
    uint64_t rows, *offsets;
    uint32_t type;
    bool in_place;
} matrix;

static matrix make_matrix(uint64_t rows, uint64_t start, uint64_t (*length_of)(uint64_t row)) {
    matrix m = {rows, zeros((rows + 1) * sizeof(uint64_t)), GPX_TYPE_UINT64};
    m.offsets[0] = start;
    for (uint64_t row = 0; row < rows; row++)
        m.offsets[row + 1] = m.offsets[row] + length_of(row);
    return m;
}

static uint64_t uneven(uint64_t row) {
    return row % 50 == 7 ? 900 : row % 3 ? row % 11 : 0;
}

static uint64_t empty(uint64_t row) {
    (void)row;
    return 0;
}

/* The array of which `elements` is the part from index `start` on. What lies before need not exist. */
static void *array_around(const uint32_t *elements, uint64_t start) {
    return (void *)((uintptr_t)elements - start * sizeof *elements);
}

static const chunk_log *assert_reverses_rows(gpx_group *group, matrix m, uint64_t chunk_items) {
    uint64_t start = m.offsets[0], total = m.offsets[m.rows] - start;
    uint32_t *x = random_words(total), *y = random_words(total + 2) + 1, *sums = random_words(m.rows);
    uint32_t *expected = (uint32_t *)copy_of(y - 1, (total + 2) * sizeof *y) + 1, *narrow = random_words(m.rows + 1);
    for (uint64_t row = 0; row <= m.rows; row++)
        narrow[row] = (uint32_t)m.offsets[row];
    bool wide = m.type >= GPX_TYPE_INT64;
    const void *offsets = wide ? (void *)m.offsets : narrow;
    gpx_arg args[] = {
        GPX_COUNT,
        wide ? (gpx_arg)GPX_OFFSETS(m.offsets) : (gpx_arg)GPX_OFFSETS(narrow),
        {GPX_ARG_RAGGED, .from = array_around(x, start), .size = 4, .type = m.type, .offsets = offsets},
        {GPX_ARG_RAGGED, .to = array_around(y, start), .size = 4, .type = m.type, .offsets = offsets},
        GPX_OUT(sums),
    };
    if (m.in_place)
        args[2].from = array_around(memcpy(y, x, total * sizeof *y), start);
    gpx_kernel *kernel = kernel_named(wide ? "reverse_rows64" : "reverse_rows32");
    const chunk_log *log = run_logged(
        group, (gpx_job){GPX_JOB(m.rows, args), .kernel = kernel, .chunk_items = chunk_items, .block_threads = 32});
    for (uint64_t row = 0; row < m.rows; row++) {
        uint64_t begin = m.offsets[row] - start, end = m.offsets[row + 1] - start;
        uint32_t sum = 0;
        for (uint64_t k = begin; k < end; k++)
            sum += expected[begin + (end - 1 - k)] = x[k];
        assert_int_equal(sums[row], sum);
    }
    assert_same_bytes(y - 1, expected - 1, (total + 2) * sizeof *y);
    return log;
}

JOB_TEST(uneven_and_empty_rows_are_right_with_every_type_of_offset) {
    const int sizes[] = {1, 2, 3, 8};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        gpx_group *group = open_group(sizes[i]);
        matrix m = make_matrix(150, i * 5, uneven);
        for (m.type = GPX_TYPE_INT32; m.type <= GPX_TYPE_UINT64; m.type++)
            assert_reverses_rows(group, m, (m.type + i) % 2 ? 0 : 16);
    }
}

JOB_TEST(all_rows_or_whole_chunks_may_be_empty) {
    gpx_group *group = open_group(3);
    assert_reverses_rows(group, make_matrix(100, 0, empty), 0);
    assert_reverses_rows(group, make_matrix(100, 17, empty), 9);
    assert_reverses_rows(group, make_matrix(30, 0, uneven), 1);
    assert_reverses_rows(group, make_matrix(0, 0, empty), 0);
}

JOB_TEST(offsets_may_use_their_whole_range) {
    gpx_group *group = open_group(2);
    assert_reverses_rows(group, make_matrix(100, 4 * GIB - 1000, uneven), 10);
    matrix m = make_matrix(100, 2 * GIB - 1000, uneven);
    m.type = GPX_TYPE_UINT32;
    assert_reverses_rows(group, m, 10);
}

JOB_TEST(a_ragged_output_may_be_its_own_input) {
    matrix m = make_matrix(120, 3, uneven);
    m.in_place = true;
    assert_reverses_rows(open_group(3), m, 11);
}

JOB_TEST(each_element_travels_once) {
    gpx_group *group = open_group(3);
    matrix m = make_matrix(200, 1000, uneven);
    gpx_device_stats before = group_stats(group);
    size_t chunks = assert_reverses_rows(group, m, 20)->count, elements = m.offsets[m.rows] - m.offsets[0];
    gpx_device_stats moved = group_stats_since(group, before);
    assert_int_equal(moved.bytes_uploaded, elements * 4 + (m.rows + chunks) * 8);
    assert_int_equal(moved.bytes_downloaded, elements * 4 + m.rows * 4);
}

JOB_TEST(chunks_of_long_rows_shrink_to_the_memory_limit) {
    enum { LIMIT = 16 << 10 };
    matrix m = make_matrix(1000, 0, uneven);
    const chunk_log *log = assert_reverses_rows(open_limited_group(2, LIMIT), m, 0);
    for (const gpx_chunk *chunk = log->chunks; chunk < log->chunks + log->count; chunk++)
        assert_true((m.offsets[chunk->first + chunk->count] - m.offsets[chunk->first]) * 8 <= LIMIT);
}

static uint64_t heavy_start(uint64_t row) {
    return row < 400 ? 100000 : 1;
}

JOB_TEST(chunks_are_balanced_by_their_bytes) {
    need_devices(2);
    matrix m = make_matrix(100000, 0, heavy_start);
    uint64_t total = m.offsets[m.rows];
    const uint8_t *elements = zeros(total);
    gpx_arg args[] = {GPX_RAGGED_IN(elements, m.offsets)};
    const chunk_log *log = run_logged(open_group(4), (gpx_job){GPX_JOB(m.rows, args), .body = do_nothing});
    for (const gpx_chunk *chunk = log->chunks; chunk < log->chunks + log->count; chunk++)
        assert_true(m.offsets[chunk->first + chunk->count] - m.offsets[chunk->first] <= total * 6 / 10);
}

static uint64_t one_giant(uint64_t row) {
    return row == 77 ? 2 * MIB : 1;
}

JOB_TEST(a_row_that_does_not_fit_is_refused_before_any_work) {
    gpx_group *group = open_limited_group(2, MIB);
    matrix m = make_matrix(100, 0, one_giant);
    uint8_t *out = zeros(m.offsets[m.rows]);
    gpx_arg args[] = {GPX_RAGGED_OUT(out, m.offsets)};
    gpx_device_stats before = group_stats(group);
    assert_fails(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(m.rows, args), .body = do_nothing}), GPX_ERROR_NO_MEMORY,
                 "limit");
    assert_int_equal(group_stats_since(group, before).chunks, 0);
}

JOB_TEST(ragged_arguments_may_have_offsets_of_their_own) {
    matrix a = make_matrix(90, 0, uneven), b = make_matrix(90, 0, one_giant);
    uint64_t a_size = a.offsets[a.rows] * 3, b_size = b.offsets[b.rows];
    uint8_t *a_in = random_bytes(a_size), *a_out = zeros(a_size), *b_in = random_bytes(b_size), *b_out = zeros(b_size);
    gpx_arg args[] = {{GPX_ARG_RAGGED, .from = a_in, .to = a_out, .size = 3, .type = a.type, .offsets = a.offsets},
                      {GPX_ARG_RAGGED, .from = b_in, .to = b_out, .size = 1, .type = b.type, .offsets = b.offsets}};
    run_logged(open_group(3), (gpx_job){GPX_JOB(a.rows, args), .body = do_nothing});
    assert_same_bytes(a_out, a_in, a_size);
    assert_same_bytes(b_out, b_in, b_size);
}

static uint64_t shorter_at_the_end(uint64_t row) {
    return row < 3 ? 1000 : 999;
}

static uint64_t long_at_the_start(uint64_t row) {
    return row == 0 ? 10000 : 1;
}

static uint64_t even_but_for_the_last(uint64_t row) {
    return row < 7 ? 1000 : 999;
}

/* `counts` is how many rows each of four devices must get. */
static void assert_split_evenly(matrix m, const uint64_t counts[4]) {
    gpx_arg args[] = {{GPX_ARG_RAGGED, .size = 4, .type = m.type, .offsets = m.offsets}};
    const chunk_log *log =
        run_logged(open_group(4), (gpx_job){GPX_JOB(m.rows, args), .body = do_nothing, .flags = GPX_JOB_EVEN_SPLIT});
    assert_int_equal(log->count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(log->chunks[i].count, counts[i]);
}

JOB_TEST(an_even_split_cuts_at_the_nearest_row_and_leaves_no_device_out) {
    need_devices(4);
    assert_split_evenly(make_matrix(4, 0, shorter_at_the_end), (uint64_t[]){1, 1, 1, 1});
    assert_split_evenly(make_matrix(8, 0, even_but_for_the_last), (uint64_t[]){2, 2, 2, 2});
    assert_split_evenly(make_matrix(10, 0, long_at_the_start), (uint64_t[]){1, 3, 3, 3});
}
