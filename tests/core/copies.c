/* gpx_copy between the host and one device. */
#include "support/support.h"

#include <sys/mman.h>

typedef enum place { PAGEABLE, PINNED, REGISTERED, DEVICE, MANAGED, PLACES } place;

static char *allocate(gpx_stream *stream, place where, size_t size) {
    enum { ATTACH_GLOBAL = 1 };
    gpx_device *device = gpx_stream_device(stream);
    if (where == DEVICE)
        return test_device_memory(stream, size);
    if (where == PINNED)
        return test_pinned_memory(device, size);
    if (where == MANAGED) {
        CUdeviceptr address;
        test_push(gpx_device_context(device));
        assert_cu(test_cu()->cuMemAllocManaged(&address, size, ATTACH_GLOBAL));
        test_pop();
        return (char *)address;
    }
    char *pages = test_map_pages(size);
    if (where == REGISTERED)
        assert_ok(gpx_host_pin(device, pages, size));
    return pages;
}

static void deallocate(gpx_stream *stream, place where, char *memory, size_t size) {
    assert_ok(gpx_stream_sync(stream));
    if (where == DEVICE) {
        assert_ok(gpx_free(stream, memory));
    } else if (where == PINNED) {
        gpx_host_free(memory);
    } else if (where == MANAGED) {
        test_push(gpx_device_context(gpx_stream_device(stream)));
        assert_cu(test_cu()->cuMemFree((CUdeviceptr)memory));
        test_pop();
    } else {
        gpx_host_unpin(memory);
        test_unmap_pages(memory, size);
    }
}

static void put(gpx_stream *stream, place where, char *to, const char *from, size_t size) {
    if (where == DEVICE)
        test_upload(stream, to, from, size);
    else
        memcpy(to, from, size);
}

static void assert_holds(gpx_stream *stream, place where, const char *memory, const char *expected, size_t size) {
    assert_ok(gpx_stream_sync(stream));
    if (where == DEVICE)
        test_assert_device_bytes(stream, memory, expected, size);
    else
        assert_same_bytes(memory, expected, size);
}

enum { MARGIN = 128 };

/* Copies each size, falling, to another alignment. The bytes around the destination must stay as they were. */
static void assert_copies(place to_place, place from_place, const size_t *sizes, size_t count) {
    gpx_stream *stream = test_stream(test_device(test_device_count() - 1));
    size_t room = sizes[0] + MARGIN;
    char *to = allocate(stream, to_place, room), *from = allocate(stream, from_place, room);
    char *source = test_noise(6, room), *expected = test_zeros(room);
    put(stream, from_place, from, source, room);
    put(stream, to_place, to, expected, room);
    for (size_t i = 0; i < count; i++) {
        size_t to_offset = i * 13 % 64, from_offset = i * 7 % 64;
        assert_ok(gpx_copy(stream, to + to_offset, from + from_offset, sizes[i]));
        memcpy(expected + to_offset, source + from_offset, sizes[i]);
        assert_holds(stream, to_place, to, expected, sizes[i] + MARGIN);
    }
    assert_holds(stream, from_place, from, source, room);
    deallocate(stream, to_place, to, room);
    deallocate(stream, from_place, from, room);
    free(expected);
    free(source);
    gpx_stream_release(stream);
}

TEST(bytes_arrive_between_every_two_kinds_of_memory) {
    const size_t sizes[] = {2 * MIB + 5, 100 * KIB, 1000, 1, 0};
    for (place to = 0; to < PLACES; to++)
        for (place from = 0; from < PLACES; from++)
            assert_copies(to, from, sizes, COUNT_OF(sizes));
}

TEST(pageable_copies_are_right_around_every_power_of_two) {
    size_t sizes[3 * 24], count = 0;
    for (size_t power = 8 * MIB; power > 1; power /= 2)
        for (size_t less = 0; less < 3; less++)
            sizes[count++] = power + 1 - less;
    assert_copies(DEVICE, PAGEABLE, sizes, count);
    assert_copies(PAGEABLE, DEVICE, sizes, count);
}

TEST(a_copy_larger_than_the_staging_memory_reuses_it) {
    size_t size = 136 * MIB + 3;
    assert_copies(DEVICE, PAGEABLE, &size, 1);
    assert_copies(PAGEABLE, DEVICE, &size, 1);
    assert_in_range(test_stats(test_device(test_device_count() - 1)).staging_bytes, 1, 128 * MIB);
}

TEST(a_copy_of_nothing_needs_no_pointers) {
    gpx_stream *stream = test_stream(test_device(0));
    assert_ok(gpx_copy(stream, NULL, NULL, 0));
    gpx_stream_release(stream);
}

TEST(pinned_and_device_copies_are_only_queued) {
    gpx_stream *stream = test_stream(test_device(0));
    size_t size = 2 * MIB;
    char *from = allocate(stream, REGISTERED, size), *to = allocate(stream, PINNED, size);
    char *memory = allocate(stream, DEVICE, 2 * size);
    test_gate *gate = NULL;
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            gate = test_gate_shut(stream);
        assert_ok(gpx_copy(stream, memory, from, size));
        assert_ok(gpx_copy(stream, memory + size, memory, size));
        assert_ok(gpx_copy(stream, to, memory + size, size));
        if (round == 0)
            assert_ok(gpx_stream_sync(stream));
    }
    test_random_fill(&(test_random){7}, from, size);
    test_gate_open(gate);
    test_gate_finish(gate);
    assert_same_bytes(to, from, size);
    deallocate(stream, DEVICE, memory, 2 * size);
    deallocate(stream, PINNED, to, size);
    deallocate(stream, REGISTERED, from, size);
    gpx_stream_release(stream);
}

static const size_t small_and_staged[] = {400, 5 * MIB};

TEST(an_upload_follows_earlier_work_and_has_read_its_pageable_source_on_return) {
    gpx_stream *stream = test_stream(test_device(0));
    for (size_t i = 0; i < COUNT_OF(small_and_staged); i++) {
        size_t size = small_and_staged[i];
        char *from = test_noise(8, size), *expected = test_noise(8, size), *memory = allocate(stream, DEVICE, size);
        assert_ok(gpx_fill(stream, memory, "x", 1, size));
        test_gate *gate = test_gate_shut(stream);
        assert_ok(gpx_fill(stream, memory, "y", 1, size));
        test_gate_open_soon(gate);
        assert_ok(gpx_copy(stream, memory, from, size));
        explicit_bzero(from, size);
        test_assert_device_bytes(stream, memory, expected, size);
        test_gate_finish(gate);
        deallocate(stream, DEVICE, memory, size);
        free(expected);
        free(from);
    }
    gpx_stream_release(stream);
}

TEST(a_download_follows_earlier_work_and_has_filled_its_pageable_destination_on_return) {
    gpx_stream *stream = test_stream(test_device(0));
    for (size_t i = 0; i < COUNT_OF(small_and_staged); i++) {
        size_t size = small_and_staged[i];
        char *to = test_zeros(size), *expected = memset(test_zeros(size), 'y', size);
        char *memory = allocate(stream, DEVICE, size);
        assert_ok(gpx_fill(stream, memory, "x", 1, size));
        test_gate *gate = test_gate_shut(stream);
        assert_ok(gpx_fill(stream, memory, "y", 1, size));
        test_gate_open_soon(gate);
        assert_ok(gpx_copy(stream, to, memory, size));
        assert_same_bytes(to, expected, size);
        test_gate_finish(gate);
        deallocate(stream, DEVICE, memory, size);
        free(expected);
        free(to);
    }
    gpx_stream_release(stream);
}

TEST(a_copy_from_host_to_host_follows_earlier_work_and_is_done_on_return) {
    test_rig rig = test_rig_open(test_device(0));
    unsigned *pinned = test_pinned_memory(rig.device, 2 * sizeof *pinned), pageable = 0;
    unsigned *destinations[] = {&pageable, pinned + 1};
    assert_ok(test_store(&rig, pinned, 0));
    for (unsigned i = 0; i < COUNT_OF(destinations); i++) {
        test_gate *gate = test_gate_shut(rig.stream);
        assert_ok(test_store(&rig, pinned, 10 + i));
        test_gate_open_soon(gate);
        assert_ok(gpx_copy(rig.stream, destinations[i], pinned, sizeof *pinned));
        assert_int_equal(*destinations[i], 10 + i);
        test_gate_finish(gate);
    }
    gpx_host_free(pinned);
    test_rig_close(&rig);
}

typedef struct span {
    size_t start, end; /* in quarters of the range */
} span;

static void assert_copies_with_pinned(const span *spans, size_t count, size_t size) {
    gpx_device *device = test_device(0);
    gpx_stream *stream = test_stream(device);
    char *host = test_map_pages(size), *expected = test_noise(9, size), *memory = allocate(stream, DEVICE, size);
    for (size_t i = 0; i < count; i++)
        assert_ok(gpx_host_pin(device, host + spans[i].start * size / 4, (spans[i].end - spans[i].start) * size / 4));

    memcpy(host, expected, size);
    assert_ok(gpx_copy(stream, memory, host, size));
    memset(host, 0, size);
    test_assert_device_bytes(stream, memory, expected, size);
    assert_ok(gpx_copy(stream, host, memory, size));
    assert_same_bytes(host, expected, size);

    for (size_t i = 0; i < count; i++)
        gpx_host_unpin(host + spans[i].start * size / 4);
    deallocate(stream, DEVICE, memory, size);
    test_unmap_pages(host, size);
    free(expected);
    gpx_stream_release(stream);
}

TEST(a_range_that_no_single_registration_covers_is_copied_as_pageable) {
    for (size_t size = 16 * KIB; size <= 4 * MIB; size *= 16) {
        assert_copies_with_pinned((span[]){{0, 1}}, 1, size);
        assert_copies_with_pinned((span[]){{1, 3}}, 1, size);
        assert_copies_with_pinned((span[]){{3, 4}}, 1, size);
        assert_copies_with_pinned((span[]){{0, 1}, {3, 4}}, 2, size);
        assert_copies_with_pinned((span[]){{0, 2}, {2, 4}}, 2, size);
    }
}

TEST(a_copy_touches_no_page_beyond_its_range) {
    size_t guard = 64 * KIB, size = 3 * MIB;
    gpx_stream *stream = test_stream(test_device(0));
    char *pages = test_map_pages(size + 2 * guard), *host = pages + guard, *memory = allocate(stream, DEVICE, size);
    assert_int_equal(mprotect(pages, guard, PROT_NONE), 0);
    assert_int_equal(mprotect(host + size, guard, PROT_NONE), 0);
    test_random_fill(&(test_random){10}, host, size);
    assert_ok(gpx_copy(stream, memory, host, size - 1));
    assert_ok(gpx_copy(stream, host + 1, memory, size - 1));
    assert_int_equal(mprotect(host, size, PROT_READ), 0);
    assert_ok(gpx_copy(stream, memory + 3, host + 3, size - 3));
    test_assert_device_bytes(stream, memory + 3, host + 3, size - 3);
    deallocate(stream, DEVICE, memory, size);
    test_unmap_pages(pages, size + 2 * guard);
    gpx_stream_release(stream);
}

TEST(a_range_past_its_allocation_is_refused_with_nothing_written) {
    enum { SIZE = 1000 };
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = allocate(stream, DEVICE, SIZE), *larger = allocate(stream, DEVICE, MIB);
    char host[2 * SIZE] = {0}, *contents = test_noise(11, SIZE);
    test_upload(stream, memory, contents, SIZE);
    assert_status(gpx_copy(stream, memory, host, SIZE + 1), GPX_ERROR_INVALID);
    assert_message_number(SIZE + 1);
    assert_message_number(SIZE);
    assert_status(gpx_copy(stream, host, memory + 1, SIZE), GPX_ERROR_INVALID);
    assert_status(gpx_copy(stream, memory + SIZE - 1, larger, 2), GPX_ERROR_INVALID);
    assert_status(gpx_copy(stream, larger, memory, SIZE + 1), GPX_ERROR_INVALID);
    assert_status(gpx_copy(stream, host, memory + 1, SIZE_MAX), GPX_ERROR_INVALID);
    assert_status(gpx_copy(stream, host, contents, SIZE_MAX), GPX_ERROR_INVALID);
    assert_same_bytes(host, (char[2 * SIZE]){0}, sizeof host);
    test_assert_device_bytes(stream, memory, contents, SIZE);
    deallocate(stream, DEVICE, larger, MIB);
    deallocate(stream, DEVICE, memory, SIZE);
    free(contents);
    gpx_stream_release(stream);
}

TEST(another_gpus_memory_is_not_copied_to_or_from_the_host) {
    test_need_devices(3);
    gpx_stream *stream = test_stream(test_device(1)), *elsewhere = test_stream(test_device(2));
    char *foreign = allocate(elsewhere, DEVICE, KIB), *pinned = allocate(stream, PINNED, KIB), pageable[KIB] = {0};
    assert_status(gpx_copy(stream, foreign, pageable, KIB), GPX_ERROR_INVALID);
    assert_status(gpx_copy(stream, pinned, foreign, KIB), GPX_ERROR_INVALID);
    assert_names_device(gpx_last_error(), 1);
    assert_names_device(gpx_last_error(), 2);
    deallocate(stream, PINNED, pinned, KIB);
    deallocate(elsewhere, DEVICE, foreign, KIB);
    gpx_stream_release(elsewhere);
    gpx_stream_release(stream);
}

TEST(ranges_that_overlap_are_refused) {
    gpx_stream *stream = test_stream(test_device(0));
    char *memory = test_device_memory(stream, KIB), host[4] = "abc";
    assert_fails(gpx_copy(stream, memory + 99, memory, 100), GPX_ERROR_INVALID, "overlap");
    assert_fails(gpx_copy(stream, host, host + 1, 2), GPX_ERROR_INVALID, "overlap");
    assert_string_equal(host, "abc");
    assert_ok(gpx_copy(stream, memory + 100, memory, 100));
    assert_ok(gpx_free(stream, memory));
    gpx_stream_release(stream);
}
