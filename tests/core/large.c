/* Ranges of more than 4 GiB, with every byte checked. */
#include "support/support.h"

#define SIZE (4 * GIB + 64 * KIB + 1)
#define BLOCK (16 * MIB)

/* The bytes of each block depend on its place, so that a block that lands 2^32 bytes away is wrong. */
static void make_noise(char *block, size_t offset, size_t size) {
    test_random_fill(&(test_random){offset}, block, size);
}

static void make_rgb(char *block, size_t offset, size_t size) {
    for (size_t i = 0; i < size && i < 3; i++)
        block[i] = "rgb"[(offset + i) % 3];
    for (size_t made = 3; made < size; made *= 2)
        memcpy(block + made, block, made < size - made ? made : size - made);
}

static void make_sevens(char *block, size_t offset, size_t size) {
    (void)offset;
    memset(block, 7, size);
}

static size_t block_at(size_t offset, size_t size) {
    return size - offset < BLOCK ? size - offset : BLOCK;
}

/* Of device memory if there is a stream. */
static void assert_made_by(void (*make)(char *, size_t, size_t), gpx_stream *stream, const char *bytes, size_t size) {
    char *expected = test_zeros(BLOCK), *copy = test_zeros(BLOCK);
    for (size_t offset = 0; offset < size; offset += BLOCK) {
        size_t length = block_at(offset, size);
        make(expected, offset, length);
        if (stream)
            test_download(stream, copy, bytes + offset, length);
        assert_same_bytes(stream ? copy : bytes + offset, expected, length);
    }
    free(copy);
    free(expected);
}

static gpx_stream *stream_with_room(void) {
    if (test_query(0).memory_bytes < SIZE + GIB)
        test_skip("a larger GPU");
    return test_stream(test_device(0));
}

TEST(more_than_4_gib_go_through_the_pool_and_the_staging_memory_and_back) {
    gpx_stream *stream = stream_with_room();
    char *host = test_map_pages(SIZE), *memory = test_device_memory(stream, SIZE);
    for (size_t offset = 0; offset < SIZE; offset += BLOCK)
        make_noise(host + offset, offset, block_at(offset, SIZE));
    assert_ok(gpx_copy(stream, memory, host, SIZE));
    test_unmap_pages(host, SIZE);
    assert_made_by(make_noise, stream, memory, SIZE);

    host = test_map_pages(SIZE);
    assert_ok(gpx_copy(stream, host, memory, SIZE));
    assert_made_by(make_noise, NULL, host, SIZE);
    assert_status(gpx_copy(stream, host, memory + 1, SIZE), GPX_ERROR_INVALID);

    gpx_device_stats stats = test_stats(test_device(0));
    assert_int_equal(stats.bytes_uploaded, SIZE);
    assert_int_equal(stats.bytes_downloaded, SIZE);
    assert_in_range(stats.staging_bytes, 1, 128 * MIB);
    test_unmap_pages(host, SIZE);
    assert_ok(gpx_free(stream, memory));
    gpx_stream_release(stream);
}

TEST(more_than_4_gib_are_filled) {
    gpx_stream *stream = stream_with_room();
    char *memory = test_device_memory(stream, SIZE);
    assert_ok(gpx_fill(stream, memory, "\7", 1, SIZE));
    assert_made_by(make_sevens, stream, memory, SIZE);
    assert_ok(gpx_fill(stream, memory, "rgb", 3, SIZE / 3));
    assert_made_by(make_rgb, stream, memory, SIZE / 3 * 3);
    assert_ok(gpx_free(stream, memory));
    gpx_stream_release(stream);
}
