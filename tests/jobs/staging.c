/* The host's side of a job: pageable, pinned and partly pinned memory, and the threads that copy. */
#include "jobs/fixture.h"

#include <glob.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void assert_copies(gpx_group *group, uint8_t *to, const uint8_t *from, size_t size) {
    memset(to, 0, size);
    assert_ok(copy_by_job(group, to, from, size));
    assert_same_bytes(to, from, size);
}

JOB_TEST(pageable_arrays_of_any_size_and_alignment_arrive) {
    const size_t sizes[] = {4, 60, 4 * KIB + 4, 128 * KIB + 4, MIB - 4, MIB, 2 * MIB + 4, 13 * MIB + 28};
    uint8_t *from = random_bytes(14 * MIB), *to = zeros(14 * MIB);
    for (uint32_t threads = 1; threads <= 4; threads += 3) {
        gpx_group *group = open_group_with(2, (gpx_group_options){.host_threads = threads});
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            uint8_t *target = to + 1 + i * 9;
            target[-1] = target[sizes[i]] = 0x5a;
            assert_copies(group, target, from + i * 7 + threads, sizes[i]);
            assert_true(target[-1] == 0x5a && target[sizes[i]] == 0x5a);
        }
    }
}

JOB_TEST(strided_rows_of_any_length_arrive_and_padding_stays) {
    enum { BYTES = 8 << 20 };
    const int64_t lengths[] = {3, 64, 1000, 70001, 2500003};
    gpx_group *group = open_group_with(2, (gpx_group_options){.host_threads = 3});
    uint8_t *from = random_bytes(BYTES), *to = random_bytes(BYTES), *expected = copy_of(to, BYTES);
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        if (i == COUNT_OF(lengths))
            pin(from, BYTES), pin(to, BYTES);
        int64_t length = lengths[i % COUNT_OF(lengths)], pitch = length + 29, rows = BYTES / pitch;
        int64_t in_stride = length + (int64_t)i + 1, out_stride = i % 2 ? -pitch : pitch;
        int64_t top = out_stride < 0 ? (rows - 1) * pitch : 0;
        for (int64_t row = 0; row < rows; row++)
            memcpy(expected + top + row * out_stride, from + row * in_stride, (size_t)length);
        gpx_arg args[] = {{GPX_ARG_SPLIT, .from = from, .size = (uint64_t)length, .stride = in_stride},
                          {GPX_ARG_SPLIT, .to = to + top, .size = (uint64_t)length, .stride = out_stride}};
        gpx_job job = {GPX_JOB(rows, args), .body = copy_on_device, .user = &(copy_plan){(uint64_t)length}};
        assert_ok(gpx_scatter_gather(group, &job));
        assert_same_bytes(to, expected, BYTES);
    }
}

static gpx_status expect_pageable(const gpx_chunk *chunk, void *user) {
    (void)user;
    return test_is_pinned(chunk->device, chunk->data[0]) ? GPX_ERROR_CANCELLED : GPX_OK;
}

JOB_TEST(pageable_arrays_are_neither_registered_nor_left_to_the_driver) {
    const gpx_sim *sim = test_need_simulator();
    uint64_t before = sim->work(GPX_SIM_PAGEABLE_BYTES, GPX_SIM_ALL);
    uint8_t *bytes = zeros(16 * MIB);
    gpx_arg args[] = {GPX_INOUT(bytes)};
    gpx_job job = {GPX_JOB(16 * MIB, args), .body = do_nothing, .done = expect_pageable};
    assert_ok(gpx_scatter_gather(open_group(2), &job));
    assert_int_equal(sim->work(GPX_SIM_PAGEABLE_BYTES, GPX_SIM_ALL), before);
}

JOB_TEST(pinned_arrays_skip_the_ring) {
    gpx_group *group = open_group(3);
    assert_ok(gpx_group_trim(group));
    uint8_t *from = pin(random_bytes(8 * MIB), 8 * MIB), *to = test_pinned_memory(device_at(0), 8 * MIB);
    assert_copies(group, to + 4, from + 8, 8 * MIB - 8);
    gpx_host_free(to);
    assert_int_equal(group_stats(group).staging_bytes, 0);
}

JOB_TEST(partly_pinned_arrays_arrive) {
    enum { THIRD = 1 << 20, SIZE = 3 * THIRD };
    gpx_group *group = open_group(2);
    /* Each bit pins one third by itself, so 5 has both ends pinned, and 7 is three registrations that touch. */
    for (unsigned thirds = 1; thirds < 8; thirds++) {
        uint8_t *from = random_bytes(SIZE), *to = zeros(SIZE);
        for (size_t i = 0; i < 3; i++)
            if (thirds >> i & 1)
                pin(from + i * THIRD, THIRD), pin(to + i * THIRD, THIRD);
        assert_copies(group, to, from, SIZE);
    }
}

JOB_TEST(a_halo_may_reach_out_of_pinned_memory) {
    enum { SIZE = 1 << 20 };
    uint8_t *from = pin((uint8_t *)random_bytes(3 * SIZE) + SIZE, SIZE), *to = zeros(SIZE);
    gpx_arg args[] = {GPX_IN_HALO(from, 100, GPX_EDGE_PRESENT), GPX_OUT(to)};
    gpx_job job = {GPX_JOB(SIZE, args), .body = copy_on_device, .user = &(copy_plan){1, 100}};
    assert_ok(gpx_scatter_gather(open_group(2), &job));
    assert_same_bytes(to, from + 100, SIZE);
}

JOB_TEST(an_input_may_lie_on_read_only_pages) {
    gpx_group *group = open_group(2);
    uint8_t *from = memcpy(test_map_pages(2 * MIB), random_bytes(2 * MIB), 2 * MIB);
    assert_int_equal(mprotect(from, 2 * MIB, PROT_READ), 0);
    assert_copies(group, zeros(2 * MIB), from, 2 * MIB);
    pin(from, 2 * MIB);
    assert_copies(group, zeros(2 * MIB), from, 2 * MIB);
    release_early(from);
    test_unmap_pages(from, 2 * MIB);
}

/* A large input takes another way into the ring when there are many threads. */
JOB_TEST(large_arrays_arrive_with_few_copy_threads_and_with_many) {
    size_t size = 70 * MIB + 12;
    uint8_t *from = random_bytes(size + 1);
    for (uint32_t threads = 2; threads <= 16; threads += 14)
        assert_copies(open_group_with(1, (gpx_group_options){.host_threads = threads}), zeros(size), from + 1, size);
}

JOB_TEST(a_tiny_job_pins_under_a_mebibyte_for_a_device) {
    gpx_group *group = open_group(4);
    assert_ok(gpx_group_trim(group));
    const gpx_sim *sim = test_sim();
    uint64_t before = sim ? sim->live(GPX_SIM_PINNED_BYTES, GPX_SIM_ALL) : 0;
    if (sim)
        sim->reset_peaks();
    assert_group_works(group);
    uint64_t limit = (uint64_t)gpx_group_size(group) * MIB;
    assert_true(group_stats(group).staging_bytes < limit);
    if (sim)
        assert_true(sim->peak(GPX_SIM_PINNED_BYTES, GPX_SIM_ALL) - before < limit);
}

JOB_TEST(no_job_pins_over_128_mebibytes_for_a_device) {
    enum { SIZE = 136 << 20 };
    gpx_group *group = open_group(1);
    uint8_t *bytes = zeros(SIZE);
    for (size_t i = 0; i < SIZE; i += 4093)
        bytes[i] = (uint8_t)(i % 255 + 1);
    const gpx_sim *sim = test_sim();
    if (sim)
        sim->reset_peaks();
    /* As many small items, and as one. */
    for (uint64_t items = SIZE; items; items /= SIZE) {
        gpx_arg args[] = {{GPX_ARG_SPLIT, .from = bytes, .to = bytes, .size = SIZE / items}};
        run_logged(group, (gpx_job){GPX_JOB(items, args), .body = do_nothing});
        assert_in_range(group_stats(group).staging_bytes, 1, 128 * MIB);
    }
    if (sim)
        assert_in_range(sim->peak(GPX_SIM_PINNED_BYTES, 0), 1, 128 * MIB);
    for (size_t i = 0; i < SIZE; i += 4093)
        assert_int_equal(bytes[i], i % 255 + 1);
}

/* Counts them, and checks that each may run wherever the main thread may. */
static size_t copy_threads(void) {
    cpu_set_t usable, allowed;
    assert_int_equal(sched_getaffinity(getpid(), sizeof usable, &usable), 0);
    glob_t names;
    size_t count = 0;
    assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &names), 0);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "r");
        if (!file)
            continue;
        if (fgets(name, sizeof name, file) && strcmp(name, "gpx-copy\n") == 0) {
            pid_t thread = (pid_t)strtol(names.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10);
            assert_int_equal(sched_getaffinity(thread, sizeof allowed, &allowed), 0);
            CPU_AND(&allowed, &allowed, &usable);
            assert_true(CPU_EQUAL(&allowed, &usable));
            count++;
        }
        fclose(file);
    }
    globfree(&names);
    return count;
}

JOB_TEST(groups_share_one_pool_of_copy_threads_within_their_limit) {
    test_need_simulator();
    TEST_IN_CHILD(.environment = TEST_LIST("GPX_HOST_THREADS=1"));
    uint8_t *from = random_bytes(16 * MIB), *to = zeros(16 * MIB);
    assert_copies(open_group(1), to, from, 16 * MIB);
    assert_int_equal(copy_threads(), 0);
    for (int i = 0; i < 4; i++)
        assert_copies(open_group_with(1, (gpx_group_options){.host_threads = 3}), to, from, 16 * MIB);
    assert_in_range(copy_threads(), 1, 2);
}

static void *copy_while_bound_to_one_cpu(void *group) {
    cpu_set_t own = {0};
    CPU_SET((size_t)sched_getcpu(), &own);
    assert_int_equal(sched_setaffinity(0, sizeof own, &own), 0);
    assert_copies(group, zeros(16 * MIB), random_bytes(16 * MIB), 16 * MIB);
    return NULL;
}

JOB_TEST(copy_threads_do_not_inherit_the_binding_of_their_caller) {
    test_need_simulator();
    TEST_IN_CHILD();
    test_join(test_start(copy_while_bound_to_one_cpu, open_group_with(1, (gpx_group_options){.host_threads = 3})));
    assert_in_range(copy_threads(), 1, 2);
}

JOB_TEST(asking_for_more_threads_frees_them_from_the_binding_of_the_main_thread) {
    test_need_simulator();
    TEST_IN_CHILD(.environment = TEST_LIST("GPX_HOST_THREADS=3"));
    cpu_set_t before;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    copy_while_bound_to_one_cpu(open_group(1));
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
    assert_in_range(copy_threads(), 1, 2);
}

JOB_TEST(an_idle_group_comes_to_rest) {
    test_need_simulator();
    assert_copies(open_group_with(3, (gpx_group_options){.host_threads = 4}), zeros(8 * MIB), random_bytes(8 * MIB),
                  8 * MIB);
    for (int tries = 0; tries < 50; tries++) {
        clock_t before = clock();
        nanosleep(&(struct timespec){.tv_nsec = 100 * 1000 * 1000}, NULL);
        if (clock() - before < CLOCKS_PER_SEC / 1000)
            return;
    }
    test_fail("the process keeps using the CPU");
}
