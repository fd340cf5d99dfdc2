/* The pool of streams. */
#include "support/support.h"

#include <stdatomic.h>

static int priority_of(gpx_stream *stream) {
    int priority;
    assert_cu(test_cu()->cuStreamGetPriority(gpx_stream_native(stream), &priority));
    return priority;
}

TEST(a_lease_is_idle_and_not_ordered_with_stream_0) {
    gpx_device *device = test_device(test_device_count() - 1);
    gpx_stream *stream = test_stream(device);
    assert_ptr_equal(gpx_stream_device(stream), device);
    assert_ok(gpx_stream_query(stream));
    CUcontext context;
    unsigned flags;
    assert_cu(test_cu()->cuStreamGetCtx(gpx_stream_native(stream), &context));
    assert_cu(test_cu()->cuStreamGetFlags(gpx_stream_native(stream), &flags));
    assert_ptr_equal(context, gpx_device_context(device));
    assert_int_equal(flags, CU_STREAM_NON_BLOCKING);
    gpx_stream_release(stream);
}

TEST(an_empty_pool_grows_and_hands_no_stream_out_twice) {
    gpx_stream *streams[200];
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i] = test_stream(test_device(0));
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_ptr_not_equal(gpx_stream_native(streams[i]), gpx_stream_native(streams[earlier]));
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        gpx_stream_release(streams[i]);
    assert_ok(gpx_device_trim(test_device(0)));
}

TEST(a_stream_whose_work_is_complete_is_used_again) {
    test_rig rig = test_rig_open(test_device(0));
    uint64_t created = test_stats(rig.device).streams_created;
    for (int round = 0; round < 50; round++) {
        assert_ok(test_launch(&rig, "nothing", NULL));
        if (round % 2)
            assert_ok(gpx_stream_sync(rig.stream));
        CUstream native = gpx_stream_native(rig.stream);
        gpx_stream_release(rig.stream);
        assert_cu(test_cu()->cuStreamSynchronize(native));
        rig.stream = test_stream(rig.device);
    }
    assert_int_equal(test_stats(rig.device).streams_created, created);
    test_rig_close(&rig);
}

TEST(high_and_usual_priorities_are_never_mixed_up) {
    gpx_device *device = test_device(0);
    int usual, highest;
    test_push(gpx_device_context(device));
    assert_cu(test_cu()->cuCtxGetStreamPriorityRange(&usual, &highest));
    test_pop();
    for (int round = 0; round < 4; round++) {
        gpx_stream *stream;
        assert_ok(gpx_stream_acquire(device, round % 2 ? 0 : GPX_STREAM_HIGH_PRIORITY, &stream));
        assert_int_equal(priority_of(stream), round % 2 ? usual : highest);
        gpx_stream_release(stream);
    }
}

TEST(a_query_does_not_wait_and_a_sync_does) {
    gpx_stream *stream = test_stream(test_device(0));
    test_gate *gate = test_gate_shut(stream);
    assert_status(gpx_stream_query(stream), GPX_NOT_READY);
    assert_ok(gpx_device_check(test_device(0)));
    test_gate_open_soon(gate);
    assert_ok(gpx_stream_sync(stream));
    assert_ok(gpx_stream_query(stream));
    test_gate_finish(gate);
    gpx_stream_release(stream);
}

TEST(a_busy_stream_is_released_without_waiting_and_its_work_completes) {
    test_rig rig = test_rig_open(test_device(0));
    unsigned *result = test_pinned_memory(rig.device, sizeof *result);
    assert_ok(test_store(&rig, result, 1));
    test_gate *gate = test_gate_shut(rig.stream);
    assert_ok(test_store(&rig, result, 2));
    CUstream busy = gpx_stream_native(rig.stream);
    gpx_stream_release(rig.stream);

    rig.stream = test_stream(rig.device);
    assert_ptr_not_equal(gpx_stream_native(rig.stream), busy);
    assert_ok(gpx_stream_query(rig.stream));
    test_gate_open(gate);
    test_gate_finish(gate);
    assert_int_equal(*result, 2);
    gpx_host_free(result);
    test_rig_close(&rig);
}

TEST(a_stream_is_busy_too_with_work_that_other_code_queued) {
    test_need_simulator();
    gpx_stream *stream = test_stream(test_device(0)), *gated = test_stream(test_device(0));
    test_gate *gate = test_gate_shut(gated);
    CUstream native = gpx_stream_native(stream);
    CUevent event;
    assert_ok(gpx_stream_sync(stream));
    test_push(gpx_device_context(test_device(0)));
    assert_cu(test_cu()->cuEventCreate(&event, 0));
    assert_cu(test_cu()->cuEventRecord(event, gpx_stream_native(gated)));
    assert_cu(test_cu()->cuStreamWaitEvent(native, event, 0));
    assert_cu(test_cu()->cuEventDestroy(event));
    test_pop();
    gpx_stream_release(stream);

    stream = test_stream(test_device(0));
    assert_ok(gpx_stream_query(stream));
    test_gate_open(gate);
    test_gate_finish(gate);
    gpx_stream_release(stream);
    gpx_stream_release(gated);
}

static void *acquire_and_release(void *device) {
    gpx_stream_release(test_stream(device));
    return NULL;
}

TEST(a_lease_does_not_wait_for_another_threads_new_stream) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *device = test_device(0);
    gpx_stream *stream = test_stream(device);
    sim->hold("cuStreamCreateWithPriority", 0);
    pthread_t creator = test_start(acquire_and_release, device);
    assert_true(sim->await_held(1, TEST_PATIENCE_MS));
    gpx_stream_release(stream);
    acquire_and_release(device);
    sim->release_held();
    test_join(creator);
    assert_int_equal(test_stats(device).streams_created, 2);
}

enum { LESSEES = 16 };

typedef struct leases {
    gpx_device *device;
    _Atomic(gpx_stream *) held[LESSEES];
} leases;

static void lease_often(int thread, void *shared) {
    leases *all = shared;
    for (int round = 0; round < 500; round++) {
        gpx_stream *stream = test_stream(all->device);
        all->held[thread] = stream;
        for (int other = 0; other < LESSEES; other++)
            assert_true(other == thread || all->held[other] != stream);
        if (round % 8 == thread % 8)
            assert_ok(gpx_stream_sync(stream));
        if (thread == 0 && round % 100 == 0)
            assert_ok(gpx_device_trim(all->device));
        all->held[thread] = NULL;
        gpx_stream_release(stream);
    }
}

TEST(a_lease_is_exclusive_among_racing_threads) {
    leases all = {test_device(0)};
    test_race(LESSEES, lease_often, &all);
    assert_ok(gpx_device_trim(all.device));
}

TEST(threads_that_come_and_go_do_not_grow_the_pool_without_bound) {
    enum { THREADS = 200 };
    gpx_device *device = test_device(0);
    uint64_t created = test_stats(device).streams_created;
    for (int i = 0; i < THREADS; i++)
        test_join(test_start(acquire_and_release, device));
    assert_in_range(test_stats(device).streams_created - created, 0, THREADS / 4);
}
