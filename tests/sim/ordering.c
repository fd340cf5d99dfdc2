/* Work is deferred, so that a missing wait gives wrong data.
 *
 * Work that nobody asks for does start after a while, which a busy host can let happen in the middle of a case. So a
 * case that expects stale data makes several attempts. */
#include "plain.h"

#include <sched.h>

enum { ATTEMPTS = 20 };

TEST(a_download_that_is_not_awaited_has_not_arrived) {
    rig a = open_rig(0);
    assert_cu(launch_store(&a, a.stream, a.words, 7));
    test_sim()->set_paused(0, true);
    a.pinned[0] = 0;
    assert_cu(cu.cuMemcpyDtoHAsync(a.pinned, a.words, 4, a.stream));
    assert_result(cu.cuStreamQuery(a.stream), CUDA_ERROR_NOT_READY);
    assert_int_equal(a.pinned[0], 0);
    test_sim()->set_paused(0, false);
    assert_cu(cu.cuStreamSynchronize(a.stream));
    assert_int_equal(a.pinned[0], 7);
    close_rig(&a);
}

static bool consumer_sees_the_value(const rig *a, unsigned value, bool waits) {
    assert_cu(launch_store(a, a->other_stream, a->words, value));
    assert_cu(cu.cuEventRecord(a->event, a->other_stream));
    if (waits)
        assert_cu(cu.cuStreamWaitEvent(a->stream, a->event, 0));
    assert_cu(launch_fetch(a, a->stream, a->words + 4, a->words));
    bool seen = read_word(a, a->words + 4) == value;
    assert_cu(cu.cuCtxSynchronize());
    return seen;
}

TEST(a_consumer_that_does_not_wait_runs_before_its_producer) {
    rig a = open_rig(0);
    unsigned lucky = 0;
    for (unsigned i = 0; i < ATTEMPTS; i++) {
        assert_true(consumer_sees_the_value(&a, 2 * i, true));
        lucky += consumer_sees_the_value(&a, 2 * i + 1, false);
    }
    assert_in_range(lucky, 0, ATTEMPTS / 2);
    close_rig(&a);
}

TEST(an_upload_reads_pinned_memory_late_and_pageable_memory_at_once) {
    rig a = open_rig(0);
    unsigned pageable = a.pinned[0] = 1;
    test_sim()->set_paused(0, true);
    assert_cu(cu.cuMemcpyHtoDAsync(a.words, a.pinned, 4, a.stream));
    assert_cu(cu.cuMemcpyHtoDAsync(a.words + 4, &pageable, 4, a.stream));
    pageable = a.pinned[0] = 2;
    test_sim()->set_paused(0, false);
    assert_int_equal(read_word(&a, a.words), 2);
    assert_int_equal(read_word(&a, a.words + 4), 1);
    close_rig(&a);
}

TEST(the_default_stream_waits_for_blocking_streams) {
    rig a = open_rig(0);
    CUstream blocking;
    unsigned word;
    assert_cu(cu.cuStreamCreate(&blocking, 0));
    assert_cu(launch_store(&a, blocking, a.words, 5));
    assert_cu(cu.cuStreamDestroy(blocking));
    assert_cu(cu.cuMemcpyDtoH(&word, a.words, sizeof word));
    assert_int_equal(word, 5);
    close_rig(&a);
}

TEST(polling_gets_work_done) {
    rig a = open_rig(0);
    assert_cu(launch_store(&a, a.stream, (uintptr_t)a.pinned, 9));
    assert_cu(cu.cuEventRecord(a.event, a.stream));
    CUresult result;
    while ((result = cu.cuEventQuery(a.event)) == CUDA_ERROR_NOT_READY)
        sched_yield();
    assert_cu(result);
    assert_int_equal(a.pinned[0], 9);
    close_rig(&a);
}

static void try_a_driver_call(void *result) {
    int count;
    __atomic_store_n((int *)result, cu.cuDeviceGetCount(&count), __ATOMIC_RELEASE);
}

TEST(a_host_function_runs_unasked_and_may_not_call_the_driver) {
    rig a = open_rig(0);
    int result = -1;
    uint64_t misuses = test_sim()->misuses();
    test_sim()->set_quiet(true);
    assert_cu(cu.cuLaunchHostFunc(a.stream, try_a_driver_call, &result));
    while (__atomic_load_n(&result, __ATOMIC_ACQUIRE) < 0)
        sched_yield();
    assert_result(result, CUDA_ERROR_NOT_PERMITTED);
    check_one_report(misuses, "host function");
    close_rig(&a);
}

TEST(freeing_waits_for_the_work_of_every_stream) {
    rig a = open_rig(0);
    CUdeviceptr spare;
    assert_cu(cu.cuMemAlloc(&spare, 4));
    assert_cu(launch_store(&a, a.stream, (uintptr_t)a.pinned, 3));
    assert_cu(cu.cuMemFree(spare));
    assert_int_equal(a.pinned[0], 3);
    close_rig(&a);
}
