/* The controls of control.h. The counters that also work under --real are tested in contract.c. */
#include "plain.h"

#include <signal.h>
#include <sys/resource.h>

enum { INJECTED = CUDA_ERROR_UNKNOWN, LONG_WAIT_MS = 60000 };

static void *look_up(const char *name, int version) {
    void *function;
    assert_cu(cu.cuGetProcAddress(name, &function, version, 0, NULL));
    return function;
}

static int attribute(CUdevice_attribute which, CUdevice device) {
    int value;
    assert_cu(cu.cuDeviceGetAttribute(&value, which, device));
    return value;
}

TEST(work_is_counted) {
    static const uint64_t expected[GPX_SIM_WORK_KINDS] = {
        [GPX_SIM_KERNELS] = 1,          [GPX_SIM_KERNEL_THREADS] = 24, [GPX_SIM_UPLOADED_BYTES] = 100,
        [GPX_SIM_DOWNLOADED_BYTES] = 4, [GPX_SIM_PAGEABLE_BYTES] = 4,  [GPX_SIM_PEER_BYTES] = 30,
    };
    const gpx_sim *sim = test_sim();
    uint64_t before[GPX_SIM_WORK_KINDS], on_all[GPX_SIM_WORK_KINDS];
    for (gpx_sim_work kind = 0; kind < GPX_SIM_WORK_KINDS; kind++) {
        before[kind] = sim->work(kind, 1);
        on_all[kind] = sim->work(kind, GPX_SIM_ALL);
    }
    rig a = open_rig(0), b = open_rig(1);
    assert_int_equal(sim->context_depth(), 2);
    assert_cu(cu.cuLaunchKernel(function_of(&b, "nothing"), 2, 1, 3, 1, 4, 1, 0, b.stream, NULL, NULL));
    assert_cu(cu.cuMemcpyHtoDAsync(b.words, b.pinned, 100, b.stream));
    assert_cu(cu.cuMemcpyPeerAsync(b.words, b.context, a.words, a.context, 30, b.stream));
    read_word(&b, b.words);
    for (gpx_sim_work kind = 0; kind < GPX_SIM_WORK_KINDS; kind++) {
        assert_int_equal(sim->work(kind, 1) - before[kind], expected[kind]);
        assert_int_equal(sim->work(kind, GPX_SIM_ALL) - on_all[kind], expected[kind]);
    }
    close_rig(&b);
    close_rig(&a);
    assert_int_equal(sim->context_depth(), 0);
}

TEST(the_nth_call_fails_once_or_persistently) {
    const gpx_sim *sim = test_sim();
    int value;
    assert_cu(cu.cuInit(0));
    for (int persistent = 0; persistent < 2; persistent++) {
        sim->start_failing("cuDeviceGetCount", 2, INJECTED, persistent ? GPX_SIM_PERSISTENTLY : GPX_SIM_ONCE);
        assert_cu(cu.cuDeviceGetCount(&value));
        assert_cu(cu.cuDriverGetVersion(&value));
        assert_null(sim->first_failed_call());
        value = -1;
        assert_result(cu.cuDeviceGetCount(&value), INJECTED);
        assert_int_equal(value, -1);
        assert_result(cu.cuDeviceGetCount(&value), persistent ? INJECTED : CUDA_SUCCESS);
        sim->stop_failing();
        assert_cu(cu.cuDeviceGetCount(&value));
        assert_int_equal(sim->failures(), 1 + persistent);
        assert_string_equal(sim->first_failed_call(), "cuDeviceGetCount");
    }
}

TEST(with_every_call_failing_errors_have_names_and_releases_take_effect) {
    rig a = open_rig(0);
    const char *name;
    CUdeviceptr memory;
    assert_cu(launch_store(&a, a.stream, (uintptr_t)a.pinned, 4));
    test_sim()->start_failing(NULL, 1, INJECTED, GPX_SIM_PERSISTENTLY);
    assert_cu(cu.cuGetErrorName(INJECTED, &name));
    assert_string_equal(name, "CUDA_ERROR_UNKNOWN");
    assert_result(cu.cuMemAlloc(&memory, 4), INJECTED);
    assert_result(cu.cuStreamSynchronize(a.stream), INJECTED);
    assert_int_equal(a.pinned[0], 4);
    assert_result(cu.cuCtxPopCurrent(NULL), INJECTED);
    assert_result(cu.cuMemFree(a.words), INJECTED);
    assert_result(cu.cuMemFreeHost(a.pinned), INJECTED);
    assert_result(cu.cuModuleUnload(a.module), INJECTED);
    assert_result(cu.cuEventDestroy(a.event), INJECTED);
    assert_result(cu.cuStreamDestroy(a.stream), INJECTED);
    assert_result(cu.cuStreamDestroy(a.other_stream), INJECTED);
    assert_result(cu.cuDevicePrimaryCtxRelease(0), INJECTED);
    assert_int_equal(test_sim()->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 0);
}

TEST(a_poll_fails_only_once_its_work_is_complete) {
    rig a = open_rig(0);
    test_sim()->set_paused(0, true);
    assert_cu(launch_store(&a, a.stream, a.words, 1));
    test_sim()->start_failing("cuStreamQuery", 1, INJECTED, GPX_SIM_ONCE);
    assert_result(cu.cuStreamQuery(a.stream), CUDA_ERROR_NOT_READY);
    test_sim()->set_paused(0, false);
    assert_cu(cu.cuStreamSynchronize(a.stream));
    assert_result(cu.cuStreamQuery(a.stream), INJECTED);
    close_rig(&a);
}

TEST(an_exported_name_means_one_form) {
    rig a = open_rig(0);
    test_sim()->start_failing("cuCtxSynchronize_v2", 1, INJECTED, GPX_SIM_PERSISTENTLY);
    assert_cu(cu.cuCtxSynchronize());
    assert_result(cu.cuCtxSynchronize_v2(a.context), INJECTED);
    close_rig(&a);
}

TEST(a_misspelt_call_aborts) {
    TEST_IN_CHILD(.exit_status = 128 + SIGABRT, .stderr_has = "unknown call 'cuMemAloc'");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    test_sim()->calls("cuMemAloc", GPX_SIM_ALL);
}

static void *open_and_close(void *device) {
    rig opened = open_rig(*(CUdevice *)device);
    close_rig(&opened);
    return NULL;
}

TEST(a_held_call_stops_only_its_own_threads) {
    const gpx_sim *sim = test_sim();
    sim->hold("cuModuleLoad", 1);
    assert_false(sim->await_held(1, 1));
    pthread_t held = test_start(open_and_close, &(CUdevice){1});
    assert_true(sim->await_held(1, LONG_WAIT_MS));
    open_and_close(&(CUdevice){0});
    assert_int_equal(sim->live(GPX_SIM_CONTEXTS, 1), 1);
    assert_int_equal(sim->live(GPX_SIM_MODULES, 1), 0);
    sim->release_held();
    test_join(held);
}

TEST(memory_and_retain_results_can_change) {
    const gpx_sim *sim = test_sim();
    CUcontext context;
    CUdeviceptr memory;
    size_t available, total;
    rig a = open_rig(0);
    assert_cu(cu.cuDeviceTotalMem(&total, 0));
    sim->set_memory(0, RIG_BYTES + 10);
    assert_cu(cu.cuMemGetInfo(&available, NULL));
    assert_int_equal(available, 10);
    assert_result(cu.cuMemAlloc(&memory, 11), CUDA_ERROR_OUT_OF_MEMORY);
    sim->set_memory(0, total);
    sim->set_retain_result(1, CUDA_ERROR_OUT_OF_MEMORY);
    assert_result(cu.cuDevicePrimaryCtxRetain(&context, 1), CUDA_ERROR_OUT_OF_MEMORY);
    sim->set_retain_result(1, 0);
    open_and_close(&(CUdevice){1});
    close_rig(&a);
}

static bool peer_copy_arrives(const rig *from, const rig *to, CUdeviceptr address) {
    assert_cu(launch_store(to, to->stream, address, 0));
    assert_cu(cu.cuMemcpyPeerAsync(address, to->context, from->words, from->context, 4, to->stream));
    return read_word(to, address) != 0;
}

TEST(peers_can_be_absent_or_broken) {
    static const struct {
        gpx_sim_peers mode;
        bool claims_access, plain_arrives, pooled_arrives;
    } modes[] = {
        {GPX_SIM_PEERS_WORK, true, true, true},
        {GPX_SIM_PEERS_UNSUPPORTED, false, true, true},
        {GPX_SIM_PEERS_DROP_WRITES, true, false, false},
        {GPX_SIM_PEERS_DROP_POOL_WRITES, true, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        test_sim()->set_peers(modes[i].mode);
        rig a = open_rig(0), b = open_rig(1);
        int can;
        CUdeviceptr pooled;
        assert_cu(cu.cuDeviceCanAccessPeer(&can, 1, 0));
        assert_int_equal(can, modes[i].claims_access);
        assert_result(cu.cuCtxEnablePeerAccess(a.context, 0), can ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
        assert_cu(cu.cuMemAllocAsync(&pooled, 4, b.stream));
        assert_int_equal(peer_copy_arrives(&a, &b, b.words), modes[i].plain_arrives);
        assert_int_equal(peer_copy_arrives(&a, &b, pooled), modes[i].pooled_arrives);
        assert_cu(cu.cuMemFreeAsync(pooled, b.stream));
        close_rig(&b);
        close_rig(&a);
    }
}

TEST(the_machine_can_be_older_and_smaller) {
    TEST_IN_CHILD();
    const gpx_sim *sim = test_sim();
    sim->set_device_count(2);
    sim->set_capability(1, 7, 5);
    sim->set_driver_version(12000);
    sim->hide_symbol("cuMemPoolTrimTo");
    sim->set_pools_supported(false);

    rig b = open_rig(1);
    int value;
    assert_cu(cu.cuDeviceGetCount(&value));
    assert_int_equal(value, 2);
    assert_cu(cu.cuDriverGetVersion(&value));
    assert_int_equal(value, 12000);
    assert_int_equal(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0), 9);
    assert_int_equal(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 1), 5);
    assert_null(look_up("cuFuncGetParamInfo", 12000));
    assert_null(look_up("cuMemPoolTrimTo", 12000));
    assert_non_null(look_up("cuMemPoolCreate", 12000));
    assert_result(cu.cuGetProcAddress("cuInit", &(void *){0}, 12010, 0, NULL), CUDA_ERROR_INVALID_VALUE);

    CUmodule module;
    CUdeviceptr memory;
    assert_result(cu.cuModuleLoadData(&module, ".version 8.1\n.target sm_75\n"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_reported(cu.cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n"), CUDA_ERROR_INVALID_PTX, "sm_80");
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1));
    assert_result(cu.cuMemAllocAsync(&memory, 4, b.stream), CUDA_ERROR_NOT_SUPPORTED);
    close_rig(&b);
}

TEST(the_driver_can_refuse_to_start_or_be_the_stub) {
    TEST_IN_CHILD();
    int version = 0;
    test_sim()->set_init_result(CUDA_ERROR_STUB_LIBRARY);
    assert_result(cu.cuDriverGetVersion(&version), CUDA_ERROR_STUB_LIBRARY);
    assert_int_equal(version, 0);
    test_sim()->set_init_result(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    assert_cu(cu.cuDriverGetVersion(&version));
    assert_result(cu.cuInit(0), CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
}
