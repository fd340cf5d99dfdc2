/* Streams that other code is capturing into a graph. */
#include "support/entry_points.h"
#include "support/support.h"

#include <sched.h>

enum { CAPTURE_MODE_GLOBAL = 0 };

static void begin_capture(gpx_stream *stream) {
    test_push(gpx_device_context(gpx_stream_device(stream)));
    assert_cu(test_cu()->cuStreamBeginCapture(gpx_stream_native(stream), CAPTURE_MODE_GLOBAL));
    test_pop();
}

static void end_capture_and_replay(gpx_stream *stream, int times) {
    struct CUgraph_st *graph;
    struct CUgraphExec_st *executable;
    test_push(gpx_device_context(gpx_stream_device(stream)));
    CUresult captured = test_cu()->cuStreamEndCapture(gpx_stream_native(stream), &graph);
    if (captured == CUDA_SUCCESS) {
        assert_cu(test_cu()->cuGraphInstantiateWithFlags(&executable, graph, 0));
        while (times-- > 0)
            assert_cu(test_cu()->cuGraphLaunch(executable, gpx_stream_native(stream)));
        assert_ok(gpx_stream_sync(stream));
        assert_cu(test_cu()->cuGraphExecDestroy(executable));
        assert_cu(test_cu()->cuGraphDestroy(graph));
    }
    test_pop();
    assert_cu(captured);
}

static void need_capture(void) {
    if (!test_cu()->cuStreamBeginCapture)
        test_skip("a driver that captures graphs");
}

TEST(what_is_only_queued_can_be_captured_and_a_copy_that_may_wait_is_refused) {
    need_capture();
    test_rig rig = test_rig_open(test_device(0));
    unsigned *memory = test_device_memory(rig.stream, sizeof *memory), pageable = 0, count = 1;
    unsigned *pinned = test_pinned_memory(rig.device, 2 * sizeof *pinned);
    *pinned = 1;
    begin_capture(rig.stream);
    gpx_status upload = gpx_copy(rig.stream, memory, &pageable, sizeof pageable);
    gpx_status on_host = gpx_copy(rig.stream, pinned + 1, pinned, sizeof *pinned);
    gpx_status download = gpx_copy(rig.stream, &pageable, memory, sizeof pageable);
    gpx_status queued[] = {gpx_copy(rig.stream, memory, pinned, sizeof *pinned), GPX_OK, GPX_OK};
    queued[1] = test_launch(&rig, "affine", (void *[]){&count, &memory});
    queued[2] = gpx_copy(rig.stream, pinned, memory, sizeof *pinned);
    end_capture_and_replay(rig.stream, 3);

    /* Judged only now, so that a failure leaves no capture behind for the other cases. */
    assert_status(upload, GPX_ERROR_INVALID);
    assert_status(on_host, GPX_ERROR_INVALID);
    assert_fails(download, GPX_ERROR_INVALID, "captur");
    for (size_t i = 0; i < COUNT_OF(queued); i++)
        assert_ok(queued[i]);
    assert_int_equal(*pinned, 15);
    assert_ok(gpx_free(rig.stream, memory));
    gpx_host_free(pinned);
    test_rig_close(&rig);
}

TEST(memory_from_before_a_capture_is_kept_until_it_can_be_freed) {
    need_capture();
    test_rig rig = test_rig_open(test_device(0));
    void *earlier = test_device_memory(rig.stream, KIB);
    begin_capture(rig.stream);
    gpx_status launched = test_launch(&rig, "nothing", NULL);
    gpx_status freed = gpx_free(rig.stream, earlier);
    end_capture_and_replay(rig.stream, 1);
    assert_ok(launched);
    assert_fails(freed, GPX_ERROR_INVALID, "captur");
    assert_ok(gpx_free(rig.stream, earlier));
    test_rig_close(&rig);
}

TEST(a_copy_between_gpus_is_refused_in_a_capture_which_survives) {
    need_capture();
    test_need_devices(2);
    test_rig rig = test_rig_open(test_device(0));
    gpx_stream *elsewhere = test_stream(test_device(1));
    void *own = test_device_memory(rig.stream, KIB), *foreign = test_device_memory(elsewhere, KIB);
    assert_ok(gpx_stream_sync(elsewhere));
    for (int is_tried = 0; is_tried < 2; is_tried++) {
        begin_capture(rig.stream);
        gpx_status launched = test_launch(&rig, "nothing", NULL);
        gpx_status pushed = gpx_copy(rig.stream, foreign, own, KIB), pulled = gpx_copy(rig.stream, own, foreign, KIB);
        end_capture_and_replay(rig.stream, 1);
        assert_ok(launched);
        assert_status(pushed, GPX_ERROR_INVALID);
        assert_fails(pulled, GPX_ERROR_INVALID, "pinned memory");
        assert_ok(gpx_copy(rig.stream, own, foreign, KIB));
        assert_ok(gpx_stream_sync(rig.stream));
    }
    assert_ok(gpx_free(rig.stream, own));
    assert_ok(gpx_free(elsewhere, foreign));
    gpx_stream_release(elsewhere);
    test_rig_close(&rig);
}

TEST(a_stream_that_has_joined_a_capture_refuses_a_copy_that_may_wait) {
    need_capture();
    test_rig rig = test_rig_open(test_device(0));
    gpx_stream *joiner = test_stream(rig.device);
    unsigned *memory = test_device_memory(rig.stream, sizeof *memory), pageable = 0;
    begin_capture(rig.stream);
    gpx_status launched = test_launch(&rig, "nothing", NULL);
    gpx_event *fork = test_event(rig.stream, 0);
    gpx_status joined = gpx_stream_wait(joiner, fork), upload = gpx_copy(joiner, memory, &pageable, sizeof pageable);
    end_capture_and_replay(rig.stream, 1);
    assert_ok(launched);
    assert_ok(joined);
    assert_fails(upload, GPX_ERROR_INVALID, "pin it");
    assert_ok(gpx_free(rig.stream, memory));
    gpx_event_release(fork);
    gpx_stream_release(joiner);
    test_rig_close(&rig);
}

/* The first thread captures, and the others take events from the same device meanwhile. */
static void record_and_release(int thread, void *device) {
    test_rig rig = test_rig_open(device);
    for (int round = 0; round < 50; round++) {
        if (thread == 0)
            begin_capture(rig.stream);
        for (int i = 0; i < 20; i++) {
            gpx_event_release(test_event(rig.stream, 0));
            sched_yield();
        }
        if (thread == 0)
            end_capture_and_replay(rig.stream, 0);
    }
    test_rig_close(&rig);
}

TEST(an_event_that_is_released_in_a_capture_does_not_reach_another_thread) {
    need_capture();
    test_race(3, record_and_release, test_device(0));
}

typedef struct bystander {
    test_rig rig;
    void *memory, *pinned;
    gpx_status status;
} bystander;

static void *allocate_and_load(void *argument) {
    bystander *own = argument;
    own->status = gpx_host_alloc(own->rig.device, MIB, &own->pinned);
    if (own->status == GPX_OK)
        own->status = gpx_stream_acquire(own->rig.device, 0, &own->rig.stream);
    if (own->status == GPX_OK)
        own->status = gpx_alloc(own->rig.stream, MIB, &own->memory);
    if (own->status == GPX_OK)
        own->status = gpx_module_load(own->rig.module, own->rig.device);
    if (own->status != GPX_OK)
        print_message("%s\n", gpx_last_error());
    return NULL;
}

TEST(another_threads_capture_neither_forbids_nor_suffers_from_our_allocations) {
    need_capture();
    test_rig rig = test_rig_open(test_device(0));
    bystander other = {.rig = {.device = rig.device, .module = test_module("kernels/basic.ptx")}};
    begin_capture(rig.stream);
    gpx_status launched = test_launch(&rig, "nothing", NULL);
    test_join(test_start(allocate_and_load, &other));
    end_capture_and_replay(rig.stream, 1);
    assert_ok(launched);
    assert_int_equal(other.status, GPX_OK);
    assert_ok(gpx_free(other.rig.stream, other.memory));
    gpx_host_free(other.pinned);
    test_rig_close(&other.rig);
    test_rig_close(&rig);
}

static void *open_use_and_release(void *unused) {
    (void)unused;
    test_world world = test_world_open(test_open(0));
    TEST_FOR_EACH_ENTRY_POINT(entry)
    assert_true(entry->call(&world) >= 0);
    gpx_device *peer = test_open(test_device_count() - 1);
    assert_ok(gpx_device_connect(world.device, peer, &(gpx_routes){sizeof(gpx_routes)}));
    gpx_device_release(peer);
    /* With a stream wrapped, and this left for the last release to free, that release has work to wait for. */
    test_device_memory(world.stream, KIB);
    test_world_close(&world);
    return NULL;
}

TEST(another_threads_capture_survives_every_call_from_the_opening_to_the_last_release_of_its_device) {
    need_capture();
    TEST_IN_CHILD(0);
    CUstream native;
    CUgraph graph;
    test_push(test_retain_primary(0));
    assert_cu(test_cu()->cuStreamCreateWithPriority(&native, CU_STREAM_NON_BLOCKING, 0));
    assert_cu(test_cu()->cuStreamBeginCapture(native, CAPTURE_MODE_GLOBAL));
    test_join(test_start(open_use_and_release, NULL));
    assert_cu(test_cu()->cuStreamEndCapture(native, &graph));
    assert_cu(test_cu()->cuGraphDestroy(graph));
    assert_cu(test_cu()->cuStreamDestroy(native));
    test_pop();
    test_release_primary(0);
}
