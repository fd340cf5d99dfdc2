/* A pipeline as the body of a job, on buffers that libgpx moves. */
#include "images.h"

#include "blur_job.h"

#include <stdlib.h>
#include <string.h>

static gpx_group *open_all_devices(void) {
    gpx_group *group;
    assert_ok(gpx_group_open(NULL, &group));
    return group;
}

static void assert_group_blurs(gpx_group *group, int width, int height) {
    picture subject;
    open_picture(&subject, width, height, 7);
    assert_ok(blur_on_group(group, subject.sharp, subject.blurred, width, height));
    assert_blurred(&subject);
    close_picture(&subject);
}

TEST(every_gpu_blurs_its_share_of_one_image) {
    enum { WIDTH = 301, HEIGHT = 403 };
    gpx_group *group = open_all_devices();
    int count = gpx_group_size(group);
    gpx_device_stats *before = test_zeros((size_t)count * sizeof *before);
    for (int i = 0; i < count; i++)
        before[i] = test_stats(gpx_group_device(group, i));

    assert_group_blurs(group, WIDTH, HEIGHT);

    uint64_t rows = 0;
    for (int i = 0; i < count; i++) {
        gpx_device_stats after = test_stats(gpx_group_device(group, i));
        assert_true(after.items > before[i].items);
        assert_int_equal(after.launches - before[i].launches, 2 * (after.chunks - before[i].chunks));
        rows += after.items - before[i].items;
    }
    assert_int_equal(rows, HEIGHT);
    free(before);
    gpx_group_release(group);
}

TEST(images_may_be_smaller_than_a_tile_or_the_group) {
    gpx_group *group = open_all_devices();
    for (int height = 1; height <= 9; height++)
        assert_group_blurs(group, height % 2 ? 1 : 65, height);
    gpx_group_release(group);
}

TEST(an_image_may_be_larger_than_the_memory_limit) {
    gpx_group *group;
    gpx_group_options options = {.struct_size = sizeof options, .device_memory_limit = 64 * KIB};
    assert_ok(gpx_group_open(&options, &group));
    assert_group_blurs(group, 256, 300);
    gpx_group_release(group);
}

enum { RESIDENT_WIDTH = 50, RESIDENT_HEIGHT = 37 };

static gpx_status blur_shard(const gpx_chunk *chunk, void *job) {
    image input, output;
    describe_image(&input, NULL, RESIDENT_WIDTH, RESIDENT_HEIGHT);
    describe_image(&output, NULL, RESIDENT_WIDTH, RESIDENT_HEIGHT);
    bool failed = gpx_halide_wrap_chunk(&input.buffer, job, chunk, 0) ||
                  gpx_halide_wrap_chunk(&output.buffer, job, chunk, 1) ||
                  blur(gpx_halide_user_context(chunk->stream), &input.buffer, &output.buffer);
    /* As a Buffer's destructor would. The array's memory must survive it. */
    failed = failed || halide_device_free(NULL, &output.buffer);
    return failed ? GPX_ERROR_CANCELLED : GPX_OK;
}

TEST(resident_arrays_are_blurred_in_place) {
    gpx_group *group = open_all_devices();
    picture subject;
    open_picture(&subject, RESIDENT_WIDTH, RESIDENT_HEIGHT, 8);
    gpx_array_layout layout = {sizeof layout, RESIDENT_HEIGHT, RESIDENT_WIDTH * sizeof(float), 1, 1};
    gpx_array *sharp, *blurred;
    assert_ok(gpx_array_create(group, &layout, &sharp));
    assert_ok(gpx_array_create(group, &layout, &blurred));
    assert_ok(gpx_scatter(sharp, subject.sharp));

    gpx_arg args[] = {GPX_RESIDENT_HALO(sharp, 1, GPX_EDGE_CLAMP), GPX_RESIDENT(blurred)};
    gpx_job job = {GPX_JOB(RESIDENT_HEIGHT, args), .body = blur_shard, .user = &job};
    assert_ok(gpx_scatter_gather(group, &job));
    assert_ok(gpx_gather(blurred, subject.blurred));
    assert_blurred(&subject);

    close_picture(&subject);
    gpx_array_release(sharp);
    gpx_array_release(blurred);
    gpx_group_release(group);
}

/* Rows 20 to 24 of 100, as `body` would be told of them. Rows of 10 floats are padded to 12 on the device. */
typedef struct band {
    gpx_arg args[3];
    void *data[3];
    gpx_job job;
    gpx_chunk chunk;
    image view;
} band;

enum { ROWS, TABLE, COUNT, ROW_BYTES = 12 * sizeof(float) };

static void open_band(band *opened, gpx_stream *stream) {
    static char memory[10 * ROW_BYTES];
    *opened = (band){
        .args = {{.kind = GPX_ARG_SPLIT, .size = ROW_BYTES, .halo_before = 2, .halo_after = 3},
                 {.kind = GPX_ARG_WHOLE, .size = 1000 * sizeof(float)},
                 GPX_COUNT},
        .data = {memory + 2 * ROW_BYTES, memory},
    };
    opened->job = (gpx_job){GPX_JOB(100, opened->args)};
    opened->chunk = (gpx_chunk){.first = 20, .count = 5, .stream = stream, .data = opened->data};
    describe_image(&opened->view, NULL, 10, 100);
}

TEST(a_view_keeps_the_arrays_coordinates) {
    gpx_stream *stream = test_stream(test_device(0));
    band rows, table;
    open_band(&rows, stream);
    rows.view.shape[1].min = -50;
    assert_int_equal(gpx_halide_wrap_chunk(&rows.view.buffer, &rows.job, &rows.chunk, ROWS), 0);
    halide_dimension_t expected[] = {{.extent = 10, .stride = 1}, {.min = -32, .extent = 10, .stride = 12}};
    assert_memory_equal(rows.view.shape, expected, sizeof expected);
    assert_int_equal(rows.view.buffer.device, (uintptr_t)rows.data[ROWS] - 2 * ROW_BYTES);

    open_band(&table, stream);
    assert_int_equal(gpx_halide_wrap_chunk(&table.view.buffer, &table.job, &table.chunk, TABLE), 0);
    assert_int_equal(table.view.shape[1].extent, 100);
    assert_int_equal(table.view.buffer.device, (uintptr_t)table.data[TABLE]);
    gpx_stream_release(stream);
}

/* Leaves the band as open_band made it. */
static void assert_refused(band *wrong, gpx_stream *stream, uint32_t position, const char *cause) {
    halide_dimension_t shape[2];
    memcpy(shape, wrong->view.shape, sizeof shape);
    expect_halide_error();
    assert_int_not_equal(gpx_halide_wrap_chunk(&wrong->view.buffer, &wrong->job, &wrong->chunk, position), 0);
    assert_halide_error(cause);
    assert_int_equal(wrong->view.buffer.device, 0);
    assert_memory_equal(wrong->view.shape, shape, sizeof shape);
    open_band(wrong, stream);
}

TEST(a_view_that_does_not_fit_is_refused) {
    gpx_stream *stream = test_stream(test_device(0));
    band wrong;
    open_band(&wrong, stream);
    assert_refused(&wrong, stream, 3, "argument 3: the job has fewer");
    assert_refused(&wrong, stream, COUNT, "neither GPX_ARG_SPLIT");
    wrong.chunk.stream = NULL;
    assert_refused(&wrong, stream, ROWS, "only in `body`");
    wrong.view.buffer.host = wrong.data[ROWS];
    assert_refused(&wrong, stream, ROWS, "no memory");
    wrong.view.shape[1].extent = 99;
    assert_refused(&wrong, stream, ROWS, "number of items");
    wrong.view.shape[0].extent = 13;
    assert_refused(&wrong, stream, ROWS, "within one item");
    wrong.view.shape[0].stride = -1;
    assert_refused(&wrong, stream, ROWS, "within one item");
    wrong.args[ROWS].size++;
    assert_refused(&wrong, stream, ROWS, "multiple");
    wrong.view.shape[1].min = INT32_MAX - 25;
    assert_refused(&wrong, stream, ROWS, "32 bits");
    wrong.args[TABLE].size--;
    assert_refused(&wrong, stream, TABLE, "does not lie within");

    expect_halide_error();
    assert_int_not_equal(gpx_halide_wrap_chunk(NULL, NULL, NULL, 0), 0);
    assert_halide_error("NULL");
    gpx_stream_release(stream);
}

TEST(a_view_must_fit_a_resident_array) {
    gpx_group *group = open_all_devices();
    gpx_stream *stream = test_stream(gpx_group_device(group, 0));
    gpx_array *narrow;
    assert_ok(gpx_array_create(group, &(gpx_array_layout){sizeof(gpx_array_layout), 100, 9 * sizeof(float)}, &narrow));
    band wrong;
    open_band(&wrong, stream);
    wrong.args[ROWS] = (gpx_arg)GPX_RESIDENT(narrow);
    assert_refused(&wrong, stream, ROWS, "within one item");
    wrong.args[TABLE] = (gpx_arg)GPX_REPLICATED(narrow);
    assert_refused(&wrong, stream, TABLE, "does not lie within");
    gpx_array_release(narrow);
    gpx_stream_release(stream);
    gpx_group_release(group);
}
