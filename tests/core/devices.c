/* Describing, opening and entering devices. */
#include "support/support.h"

#include <regex.h>

static int attribute(int index, CUdevice_attribute which) {
    int value;
    assert_cu(test_cu()->cuDeviceGetAttribute(&value, which, test_driver_device(index)));
    return value;
}

static bool is_active(int index) {
    unsigned flags;
    int active;
    assert_cu(test_cu()->cuDevicePrimaryCtxGetState(test_driver_device(index), &flags, &active));
    return active;
}

static void assert_matches(const char *text, const char *pattern) {
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    if (regexec(&compiled, text, 0, NULL, 0) != 0)
        test_fail("\"%s\" does not match %s", text, pattern);
    regfree(&compiled);
}

TEST(the_devices_are_those_of_the_driver) {
    int count;
    assert_cu(test_cu()->cuDeviceGetCount(&count));
    assert_int_equal(test_device_count(), count);
    for (int i = 0; i < count; i++) {
        gpx_device_info info = test_query(i);
        char name[sizeof info.name];
        size_t memory;
        assert_cu(test_cu()->cuDeviceGetName(name, sizeof name, test_driver_device(i)));
        assert_cu(test_cu()->cuDeviceTotalMem(&memory, test_driver_device(i)));
        assert_int_equal(info.index, i);
        assert_string_equal(info.name, name);
        assert_int_equal(info.memory_bytes, memory);
        assert_int_equal(info.compute_major, attribute(i, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
        assert_int_equal(info.compute_minor, attribute(i, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
        assert_int_equal(info.multiprocessors, attribute(i, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
        assert_int_equal(info.compute_mode, attribute(i, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE));
    }
}

TEST(a_device_names_its_nearest_node) {
    test_need_cuda(12020);
    for (int i = 0; i < test_device_count(); i++)
        assert_int_equal(test_query(i).numa_node, attribute(i, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID));
}

TEST(a_uuid_and_a_pci_bus_id_are_written_as_tools_print_them) {
    for (int i = 0; i < test_device_count(); i++) {
        gpx_device_info info = test_query(i);
        assert_matches(info.uuid, "^GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$");
        assert_matches(info.pci_bus_id, "^[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]$");

        CUuuid uuid;
        assert_cu(test_cu()->cuDeviceGetUuid(&uuid, test_driver_device(i)));
        const char *digits = info.uuid + strlen("GPU-");
        for (size_t byte = 0; byte < sizeof uuid.bytes; byte++, digits += 2) {
            digits += *digits == '-';
            assert_int_equal(strtoul((char[]){digits[0], digits[1], 0}, NULL, 16), (unsigned char)uuid.bytes[byte]);
        }
        char address[sizeof info.pci_bus_id];
        assert_cu(test_cu()->cuDeviceGetPCIBusId(address, sizeof address, test_driver_device(i)));
        assert_contains(address, info.pci_bus_id);
    }
}

TEST(an_index_that_no_device_has_is_not_found) {
    const int wrong[] = {-1, test_device_count(), INT_MAX, INT_MIN};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        gpx_device_info info = {.struct_size = sizeof info};
        gpx_device *device;
        int possible;
        assert_status(gpx_device_query(wrong[i], &info), GPX_ERROR_NOT_FOUND);
        assert_status(gpx_device_query_peer(wrong[i], 0, &possible), GPX_ERROR_NOT_FOUND);
        assert_status(gpx_device_query_peer(0, wrong[i], &possible), GPX_ERROR_NOT_FOUND);
        assert_gives_no_handle(gpx_device_open(wrong[i], &device), GPX_ERROR_NOT_FOUND, device);
        assert_message_number(wrong[i]);
    }
}

static void assert_peers_are_the_drivers(void) {
    for (int i = 0; i < test_device_count(); i++) {
        for (int peer = 0; peer < test_device_count(); peer++) {
            if (peer == i)
                continue;
            int possible = -1, expected;
            assert_ok(gpx_device_query_peer(i, peer, &possible));
            assert_cu(test_cu()->cuDeviceCanAccessPeer(&expected, test_driver_device(i), test_driver_device(peer)));
            assert_int_equal(possible, expected);
        }
    }
}

TEST(peers_are_reported_as_the_driver_reports_them) {
    test_need_devices(2);
    assert_peers_are_the_drivers();
    if (test_is_simulated()) {
        test_sim()->set_peers(GPX_SIM_PEERS_UNSUPPORTED);
        assert_peers_are_the_drivers();
    }
}

TEST(enumeration_makes_no_context) {
    test_release_devices();
    uint64_t retains = test_sim() ? test_sim()->calls("cuDevicePrimaryCtxRetain", GPX_SIM_ALL) : 0;
    int count = test_device_count(), indices[GPX_SIM_MAX_DEVICES], answer;
    assert_ok(gpx_driver_query(&(gpx_driver_info){.struct_size = sizeof(gpx_driver_info)}));
    assert_ok(gpx_device_select(NULL, indices, COUNT_OF(indices), &answer));
    for (int i = 0; i < count; i++) {
        gpx_device_info info = test_query(i);
        assert_ok(gpx_device_find(info.uuid, &answer));
        assert_ok(gpx_device_find(info.pci_bus_id, &answer));
        assert_ok(gpx_device_query_peer(i, 0, &answer));
    }
    for (int i = 0; i < count; i++)
        assert_false(is_active(i));
    if (test_sim())
        assert_int_equal(test_sim()->calls("cuDevicePrimaryCtxRetain", GPX_SIM_ALL), retains);
}

TEST(the_flags_that_the_application_chose_are_left_alone) {
    enum { SCHEDULE_BLOCKING_SYNC = 4 };
    test_release_devices();
    CUdevice gpu = test_driver_device(0);
    assert_cu(test_cu()->cuDevicePrimaryCtxSetFlags(gpu, SCHEDULE_BLOCKING_SYNC));
    test_retain_primary(0);
    unsigned before, after;
    assert_cu(test_cu()->cuDevicePrimaryCtxGetState(gpu, &before, &(int){0}));
    assert_true(before & SCHEDULE_BLOCKING_SYNC);

    test_assert_device_works(test_device(0));
    test_release_devices();
    assert_cu(test_cu()->cuDevicePrimaryCtxGetState(gpu, &after, &(int){0}));
    assert_int_equal(after, before);
    assert_true(is_active(0));
    assert_cu(test_cu()->cuDevicePrimaryCtxSetFlags(gpu, 0));
    test_release_primary(0);
}

TEST(an_index_has_one_counted_handle) {
    test_release_devices();
    gpx_device *device = test_open(0);
    assert_ptr_equal(test_open(0), device);
    assert_ptr_equal(gpx_device_retain(device), device);
    gpx_device_release(device);
    gpx_device_release(device);
    test_assert_device_works(device);
    gpx_device_release(device);
    assert_false(is_active(0));
}

TEST(an_open_device_has_the_primary_context_and_its_own_description) {
    for (int i = 0; i < test_device_count(); i++) {
        gpx_device *device = test_device(i);
        assert_int_equal(gpx_device_index(device), i);
        assert_ptr_equal(gpx_device_context(device), test_retain_primary(i));
        test_release_primary(i);
        gpx_device_info opened = test_info(device), queried = test_query(i);
        assert_same_bytes(&opened, &queried, sizeof opened);
        assert_ok(gpx_device_check(device));
    }
}

static void open_at_once(int thread, void *handles) {
    ((gpx_device **)handles)[thread] = test_open(1);
}

TEST(threads_that_open_one_device_share_one_handle_and_one_retain) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *handles[16];
    test_race(COUNT_OF(handles), open_at_once, handles);
    assert_int_equal(sim->live(GPX_SIM_RETAINS, GPX_SIM_ALL), 1);
    for (size_t i = 1; i < COUNT_OF(handles); i++) {
        assert_ptr_equal(handles[i], handles[0]);
        gpx_device_release(handles[i]);
    }
    gpx_device_release(handles[0]);
}

static void open_use_and_release(int thread, void *module) {
    for (int round = 0; round < 20; round++) {
        gpx_device *device = test_open((thread + round) % 2);
        gpx_stream *stream = test_stream(device);
        gpx_device_release(device);
        test_assert_computes(stream, module);
        gpx_stream_release(stream);
    }
}

TEST(an_open_may_race_with_the_last_release) {
    test_need_simulator();
    gpx_module *module = test_module("kernels/basic.ptx");
    test_race(4, open_use_and_release, module);
    gpx_module_release(module);
}

static void *open_device_0(void *unused) {
    gpx_device_release(test_open(0));
    return unused;
}

TEST(a_slow_open_holds_up_no_other_device) {
    const gpx_sim *sim = test_need_simulator();
    sim->hold("cuDevicePrimaryCtxRetain", 0);
    pthread_t opener = test_start(open_device_0, NULL);
    assert_true(sim->await_held(1, TEST_PATIENCE_MS));
    test_assert_device_works(test_device(1));
    sim->release_held();
    test_join(opener);
}

TEST(a_device_that_is_busy_or_full_says_so_and_opens_once_it_is_free) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *device;
    sim->set_retain_result(2, CUDA_ERROR_DEVICE_UNAVAILABLE);
    assert_gives_no_handle(gpx_device_open(2, &device), GPX_ERROR_BUSY, device);
    assert_message("another process");
    assert_names_device(gpx_last_error(), 2);
    sim->set_retain_result(2, CUDA_ERROR_OUT_OF_MEMORY);
    assert_gives_no_handle(gpx_device_open(2, &device), GPX_ERROR_NO_MEMORY, device);
    assert_names_device(gpx_last_error(), 2);
    sim->set_retain_result(2, CUDA_SUCCESS);
    test_assert_device_works(test_device(2));
}

TEST(entering_a_device_pushes_its_context_until_it_is_left) {
    gpx_device *outer = test_device(0), *inner = test_device(test_device_count() - 1);
    assert_ok(gpx_device_enter(outer));
    assert_ok(gpx_device_enter(inner));
    assert_ptr_equal(test_current_context(), gpx_device_context(inner));
    assert_ok(gpx_device_leave(inner));
    assert_ptr_equal(test_current_context(), gpx_device_context(outer));
    assert_ok(gpx_device_leave(outer));
    assert_null(test_current_context());
}

TEST(leaving_a_device_that_is_not_current_pops_nothing) {
    assert_status(gpx_device_leave(test_device(0)), GPX_ERROR_INVALID);
    test_need_devices(2);
    assert_ok(gpx_device_enter(test_device(1)));
    assert_status(gpx_device_leave(test_device(0)), GPX_ERROR_INVALID);
    assert_ptr_equal(test_current_context(), gpx_device_context(test_device(1)));
    assert_ok(gpx_device_leave(test_device(1)));
}

TEST(trimming_gives_back_what_is_idle_and_nothing_else) {
    gpx_device *device = test_device(0);
    gpx_stream *held = test_stream(device), *idle = test_stream(device);
    size_t size = 3 * MIB;
    void *bytes = test_noise(1, size), *memory = test_device_memory(held, size);
    assert_ok(gpx_copy(held, memory, bytes, size));
    gpx_event *event = test_event(held, 0);
    gpx_event_release(test_event(idle, 0));
    gpx_stream_release(idle);
    assert_ok(gpx_stream_sync(held));
    assert_true(test_stats(device).staging_bytes > 0);

    assert_ok(gpx_device_trim(device));
    assert_int_equal(test_stats(device).staging_bytes, 0);
    if (test_is_simulated()) {
        assert_int_equal(test_sim()->live(GPX_SIM_STREAMS, 0), 1);
        assert_int_equal(test_sim()->live(GPX_SIM_EVENTS, 0), 1);
        assert_int_equal(test_sim()->live(GPX_SIM_PINNED_BYTES, 0), 0);
    }
    assert_ok(gpx_event_sync(event));
    test_assert_device_bytes(held, memory, bytes, size);
    test_assert_device_works(device);

    assert_ok(gpx_free(held, memory));
    gpx_event_release(event);
    gpx_stream_release(held);
    free(bytes);
}
