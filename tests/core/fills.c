/* gpx_fill. */
#include "support/support.h"

enum { MARGIN = 16 };

static void assert_fills(gpx_stream *stream, size_t offset, const char *pattern, size_t pattern_size, size_t count) {
    size_t room = pattern_size * count + MARGIN;
    char *memory = test_device_memory(stream, room), *expected = test_noise(12, room);
    test_upload(stream, memory, expected, room);
    assert_ok(gpx_fill(stream, memory + offset, pattern, pattern_size, count));
    for (size_t i = 0; i < count; i++)
        memcpy(expected + offset + i * pattern_size, pattern, pattern_size);
    test_assert_device_bytes(stream, memory, expected, room);
    assert_ok(gpx_free(stream, memory));
    free(expected);
}

TEST(a_pattern_of_any_size_fills_exactly_its_range_at_any_alignment) {
    const size_t sizes[] = {1, 2, 3, 4, 6, 8, 12, 16, 100}, counts[] = {0, 1, 2, 3, 1000};
    gpx_stream *stream = test_stream(test_device(test_device_count() - 1));
    char *pattern = test_noise(13, 2 * MIB);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t j = 0; j < COUNT_OF(counts); j++)
            for (size_t offset = 0; offset < 3; offset++)
                assert_fills(stream, offset, pattern, sizes[i], counts[j]);
    assert_fills(stream, 1, pattern, 3, MIB + 1);
    assert_fills(stream, 4, pattern, 2 * MIB - 1, 3);
    free(pattern);
    gpx_stream_release(stream);
}

TEST(a_pattern_that_nearly_repeats_itself_is_not_shortened) {
    const char *const patterns[] = {"aaaaaaaa", "abababab", "abcdabcd", "aaaaaaab", "abababaa", "abcdabce", "ababa"};
    gpx_stream *stream = test_stream(test_device(0));
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        for (size_t offset = 0; offset < 3; offset++)
            assert_fills(stream, offset, patterns[i], strlen(patterns[i]), 5);
    gpx_stream_release(stream);
}

TEST(a_fill_is_queued_and_has_read_even_a_pinned_pattern_on_return) {
    enum { COUNT = 50, LONGEST = 24 };
    gpx_stream *stream = test_stream(test_device(0));
    char *pattern = test_pinned_memory(test_device(0), LONGEST), *memory = test_device_memory(stream, COUNT * LONGEST);
    char expected[COUNT * LONGEST];
    for (size_t size = 4; size <= LONGEST; size += 10) {
        test_random_fill(&(test_random){size}, pattern, size);
        assert_ok(gpx_fill(stream, memory, pattern, size, COUNT));
        assert_ok(gpx_stream_sync(stream));

        test_random_fill(&(test_random){size + 1}, pattern, size);
        for (size_t i = 0; i < COUNT; i++)
            memcpy(expected + i * size, pattern, size);
        test_gate *gate = test_gate_shut(stream);
        assert_ok(gpx_fill(stream, memory, pattern, size, COUNT));
        memset(pattern, 0, size);
        test_gate_open(gate);
        test_assert_device_bytes(stream, memory, expected, COUNT * size);
        test_gate_finish(gate);
    }
    assert_ok(gpx_free(stream, memory));
    gpx_host_free(pattern);
    gpx_stream_release(stream);
}

TEST(a_fill_of_what_is_not_the_devices_memory_is_refused) {
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = test_device_memory(stream, 100), *pinned = test_pinned_memory(test_device(0), 100), pageable[100];
    assert_status(gpx_fill(stream, pageable, "x", 1, 100), GPX_ERROR_INVALID);
    assert_status(gpx_fill(stream, pinned, "x", 1, 100), GPX_ERROR_INVALID);
    assert_status(gpx_fill(stream, memory, "xyz", 3, 34), GPX_ERROR_INVALID);
    assert_status(gpx_fill(stream, memory + 1, "x", 1, 100), GPX_ERROR_INVALID);
    assert_status(gpx_fill(stream, memory, "wxyz", 4, SIZE_MAX / 4 + 2), GPX_ERROR_INVALID);
    if (test_device_count() > 1) {
        gpx_stream *elsewhere = test_stream(test_device(1));
        assert_status(gpx_fill(elsewhere, memory, "x", 1, 100), GPX_ERROR_INVALID);
        assert_names_device(gpx_last_error(), 0);
        assert_names_device(gpx_last_error(), 1);
        gpx_stream_release(elsewhere);
    }
    assert_ok(gpx_free(stream, memory));
    gpx_host_free(pinned);
    gpx_stream_release(stream);
}

TEST(a_pattern_must_have_bytes_on_the_host) {
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = test_device_memory(stream, KIB);
    assert_fails(gpx_fill(stream, memory, "", 0, 1), GPX_ERROR_INVALID, "pattern_size");
    assert_fails(gpx_fill(stream, memory, memory + 512, 4, 1), GPX_ERROR_INVALID, "pattern is device memory");
    assert_ok(gpx_free(stream, memory));
    gpx_stream_release(stream);
}
