/* Handles keep alive what they need, and the last one waits for queued work. */
#include "support/support.h"

typedef enum handle { DEVICE, PARTITION, STREAM, EVENT, MODULE, PINNED, GROUP, HANDLES } handle;

typedef struct family {
    gpx_device *device, *partition;
    gpx_stream *stream;
    gpx_event *event;
    gpx_module *module;
    unsigned *pinned;
    gpx_group *group;
} family;

static family open_family(void) {
    family all = {.device = test_open(0)};
    test_partition(all.device, 1, &all.partition);
    test_rig rig = test_rig_open(all.partition);
    all.stream = rig.stream;
    all.module = rig.module;
    all.pinned = test_pinned_memory(all.device, KIB);
    gpx_group_options options = {.struct_size = sizeof options, .devices = &all.partition, .device_count = 1};
    assert_ok(gpx_group_open(&options, &all.group));
    assert_ok(test_store(&rig, test_device_memory(all.stream, KIB), 1));
    all.event = test_event(all.stream, 0);
    return all;
}

static void use_and_release(const family *all, handle which) {
    switch (which) {
    case DEVICE:
        assert_ok(gpx_device_check(all->device));
        gpx_device_release(all->device);
        break;
    case PARTITION:
        gpx_stream_release(test_stream(all->partition));
        gpx_device_release(all->partition);
        break;
    case STREAM:
        assert_ok(gpx_fill(all->stream, test_device_memory(all->stream, 1), "", 1, 1));
        gpx_stream_release(all->stream);
        break;
    case EVENT:
        assert_ok(gpx_event_sync(all->event));
        gpx_event_release(all->event);
        break;
    case MODULE:
        test_kernel(all->module, "nothing");
        gpx_module_release(all->module);
        break;
    case PINNED:
        *all->pinned = 1;
        gpx_host_free(all->pinned);
        break;
    default:
        assert_ok(gpx_group_sync(all->group));
        gpx_group_release(all->group);
    }
}

enum { ORDERS = 7 * 6 * 5 * 4 * 3 * 2 };

/* `order` is read as a number in the factorial base. */
static void release_in_order(const family *all, unsigned order) {
    handle left[HANDLES] = {DEVICE, PARTITION, STREAM, EVENT, MODULE, PINNED, GROUP};
    for (unsigned count = HANDLES; count > 0; order /= count--) {
        use_and_release(all, left[order % count]);
        left[order % count] = left[count - 1];
    }
}

TEST(handles_may_be_released_in_any_order) {
    test_need_partitions();
    test_release_devices();
    /* Hardware takes long to make a context, so there it is kept, and a few orders are tried. */
    bool simulated = test_is_simulated();
    if (!simulated)
        test_retain_primary(0);
    for (unsigned order = 0; order < ORDERS; order += simulated ? 1 : 611) {
        family all = open_family();
        release_in_order(&all, order);
        for (gpx_sim_resource kind = GPX_SIM_GREEN_CONTEXTS; test_sim() && kind < GPX_SIM_RESOURCE_KINDS; kind++)
            assert_int_equal(test_sim()->live(kind, 0), 0);
    }
    if (!simulated)
        test_release_primary(0);
}

static void release_own_handle(int thread, void *all) {
    use_and_release(all, (handle)thread);
}

TEST(handles_may_all_be_released_at_the_same_moment) {
    const gpx_sim *sim = test_need_simulator();
    for (int round = 0; round < 100; round++) {
        family all = open_family();
        test_race(HANDLES, release_own_handle, &all);
        assert_int_equal(sim->live(GPX_SIM_CONTEXTS, 0), 0);
    }
}

/* Queues a store of 2 to `*result` behind a gate that opens soon. The result is the driver's, and holds no handle. */
static test_gate *queue_late_store(const test_rig *rig, unsigned **result) {
    test_push(test_retain_primary(0));
    assert_cu(test_cu()->cuMemHostAlloc((void **)result, sizeof **result, CU_MEMHOSTREGISTER_PORTABLE));
    test_pop();
    assert_ok(test_store(rig, *result, 1));
    test_gate *gate = test_gate_shut(rig->stream);
    assert_ok(test_store(rig, *result, 2));
    test_gate_open_soon(gate);
    return gate;
}

static void assert_stored(test_gate *gate, unsigned *result) {
    assert_int_equal(*result, 2);
    test_gate_finish(gate);
    test_push(test_retain_primary(0));
    assert_cu(test_cu()->cuMemFreeHost(result));
    test_pop();
    test_release_primary(0);
    test_release_primary(0);
}

TEST(releasing_a_module_waits_for_its_queued_kernels) {
    test_rig rig = test_rig_open(test_device(0));
    unsigned *result;
    test_gate *gate = queue_late_store(&rig, &result);
    gpx_module_release(rig.module);
    assert_stored(gate, result);
    gpx_stream_release(rig.stream);
}

TEST(the_last_release_of_a_device_waits_for_its_streams) {
    test_rig rig = test_rig_open(test_device(0));
    test_release_devices();
    unsigned *result;
    test_gate *gate = queue_late_store(&rig, &result);
    gpx_stream_release(rig.stream);
    assert_stored(gate, result);
    gpx_module_release(rig.module);
}
