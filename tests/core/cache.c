/* A module is loaded once into each context. */
#include "support/support.h"

enum { RACERS = 32 };

static CUfunction function_of(gpx_kernel *kernel, gpx_device *device) {
    CUfunction function;
    assert_ok(gpx_kernel_function(kernel, device, &function));
    return function;
}

TEST(nothing_is_loaded_before_the_first_use_or_on_another_device) {
    const gpx_sim *sim = test_need_simulator();
    test_device(0);
    gpx_module *module = test_module("kernels/basic.ptx");
    gpx_kernel *kernel = test_kernel(module, "store");
    assert_int_equal(sim->live(GPX_SIM_MODULES, GPX_SIM_ALL), 0);
    function_of(kernel, test_device(1));
    assert_int_equal(sim->live(GPX_SIM_MODULES, 1), 1);
    assert_int_equal(sim->live(GPX_SIM_MODULES, 0), 0);
    gpx_module_release(module);
    assert_int_equal(sim->live(GPX_SIM_MODULES, GPX_SIM_ALL), 0);
}

TEST(later_uses_load_and_look_up_nothing) {
    const gpx_sim *sim = test_need_counters();
    test_rig rig = test_rig_open(test_device(0));
    gpx_kernel *kernel = test_kernel(rig.module, "nothing");
    CUfunction first = function_of(kernel, rig.device);
    uint64_t loads = sim->calls("cuModuleLoadDataEx", GPX_SIM_ALL);
    uint64_t lookups = sim->calls("cuModuleGetFunction", GPX_SIM_ALL);
    uint64_t questions = sim->calls("cuFuncGetAttribute", GPX_SIM_ALL) + sim->calls("cuFuncGetParamInfo", GPX_SIM_ALL);

    assert_ok(gpx_module_load(rig.module, rig.device));
    assert_ok(test_launch(&rig, "nothing", NULL));
    assert_ok(gpx_device_trim(rig.device));
    assert_ptr_equal(function_of(kernel, rig.device), first);
    assert_int_equal(sim->calls("cuModuleLoadDataEx", GPX_SIM_ALL), loads);
    assert_int_equal(sim->calls("cuModuleGetFunction", GPX_SIM_ALL), lookups);
    assert_int_equal(sim->calls("cuFuncGetAttribute", GPX_SIM_ALL) + sim->calls("cuFuncGetParamInfo", GPX_SIM_ALL),
                     questions);
    test_rig_close(&rig);
}

TEST(a_function_can_be_launched_with_a_plain_driver_call) {
    test_rig rig = test_rig_open(test_device(test_device_count() - 1));
    void *memory = test_device_memory(rig.stream, sizeof(unsigned));
    assert_cu(test_cu()->cuLaunchKernel(function_of(test_kernel(rig.module, "store"), rig.device), 1, 1, 1, 1, 1, 1, 0,
                                        gpx_stream_native(rig.stream), (void *[]){&memory, &(unsigned){5}}, NULL));
    assert_int_equal(test_download_word(rig.stream, memory), 5);
    assert_ok(gpx_free(rig.stream, memory));
    test_rig_close(&rig);
}

typedef struct race {
    gpx_module *module;
    gpx_stream *streams[RACERS];
    gpx_kernel *kernels[RACERS];
    CUfunction functions[RACERS];
} race;

static void use_at_once(int thread, void *shared) {
    race *all = shared;
    all->kernels[thread] = test_kernel(all->module, "affine");
    test_assert_computes(all->streams[thread], all->module);
    all->functions[thread] = function_of(all->kernels[thread], gpx_stream_device(all->streams[thread]));
}

TEST(racing_threads_cause_one_load_in_each_context) {
    int devices = test_device_count() < RACERS ? test_device_count() : RACERS;
    race all = {test_module("kernels/basic.ptx")};
    uint64_t loads[RACERS], calls = test_sim() ? test_sim()->calls("cuModuleLoadDataEx", GPX_SIM_ALL) : 0;
    for (int i = 0; i < RACERS; i++) {
        all.streams[i] = test_stream(test_device(i % devices));
        loads[i] = test_stats(test_device(i % devices)).module_loads;
    }
    test_race(RACERS, use_at_once, &all);
    for (int i = 0; i < RACERS; i++) {
        assert_int_equal(test_stats(test_device(i % devices)).module_loads, loads[i] + 1);
        assert_ptr_equal(all.kernels[i], all.kernels[0]);
        assert_ptr_equal(all.functions[i], all.functions[i % devices]);
        assert_true(i % devices == 0 || all.functions[i] != all.functions[0]);
        gpx_stream_release(all.streams[i]);
    }
    if (test_sim())
        assert_int_equal(test_sim()->calls("cuModuleLoadDataEx", GPX_SIM_ALL) - calls, devices);
    gpx_module_release(all.module);
}

typedef struct load {
    gpx_module *module;
    gpx_device *device;
    gpx_status status;
    pthread_t thread;
} load;

static void *run_load(void *argument) {
    load *own = argument;
    own->status = gpx_module_load(own->module, own->device);
    return NULL;
}

/* Starts loads of one module on device 0, and returns with the first stopped in the driver. */
static void start_held_loads(load *loads, size_t count, gpx_module *module) {
    test_sim()->hold("cuModuleLoadDataEx", 0);
    for (size_t i = 0; i < count; i++) {
        loads[i] = (load){.module = module, .device = test_device(0)};
        loads[i].thread = test_start(run_load, &loads[i]);
    }
    assert_true(test_sim()->await_held(1, TEST_PATIENCE_MS));
}

static size_t finish_held_loads(load *loads, size_t count) {
    test_sim()->release_held();
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        test_join(loads[i].thread);
        failures += loads[i].status != GPX_OK;
    }
    return failures;
}

TEST(threads_that_arrive_during_a_load_wait_for_it) {
    const gpx_sim *sim = test_need_simulator();
    gpx_module *module = test_module("kernels/basic.ptx");
    load loads[RACERS];
    uint64_t calls = sim->calls("cuModuleLoadDataEx", 0);
    start_held_loads(loads, RACERS, module);
    assert_false(sim->await_held(2, 50));
    assert_int_equal(finish_held_loads(loads, RACERS), 0);
    assert_int_equal(sim->calls("cuModuleLoadDataEx", 0), calls + 1);
    gpx_module_release(module);
}

TEST(other_devices_and_modules_do_not_wait_for_a_load) {
    const gpx_sim *sim = test_need_simulator();
    test_rig loaded = test_rig_open(test_device(0));
    gpx_module *slow = test_module("kernels/basic.ptx"), *other = test_module("kernels/placement.ptx");
    load loads[2];
    start_held_loads(&loads[0], 1, slow);

    gpx_stream *elsewhere = test_stream(test_device(1));
    test_assert_computes(elsewhere, slow);
    test_assert_computes(loaded.stream, loaded.module);
    test_rig_close(&loaded);
    start_held_loads(&loads[1], 1, other);
    assert_true(sim->await_held(2, TEST_PATIENCE_MS));

    assert_int_equal(finish_held_loads(loads, 2), 0);
    gpx_stream_release(elsewhere);
    gpx_module_release(other);
    gpx_module_release(slow);
}

static void *release_module(void *module) {
    gpx_module_release(module);
    return NULL;
}

TEST(nothing_else_waits_for_an_unload) {
    const gpx_sim *sim = test_need_simulator();
    gpx_module *module = test_module("kernels/basic.ptx"), *next = test_module("kernels/basic.ptx");
    assert_ok(gpx_module_load(module, test_device(0)));
    sim->hold("cuModuleUnload", 0);
    pthread_t releaser = test_start(release_module, module);
    assert_true(sim->await_held(1, TEST_PATIENCE_MS));

    gpx_stream *stream = test_stream(test_device(0));
    test_assert_computes(stream, next);
    test_assert_device_works(test_device(1));
    sim->release_held();
    test_join(releaser);
    gpx_stream_release(stream);
    gpx_module_release(next);
}

TEST(a_failed_load_is_tried_again_and_strands_no_waiter) {
    const gpx_sim *sim = test_need_simulator();
    gpx_module *module = test_module("kernels/basic.ptx");
    load loads[8];
    sim->start_failing("cuModuleLoadDataEx", 1, CUDA_ERROR_OUT_OF_MEMORY, GPX_SIM_ONCE);
    start_held_loads(loads, COUNT_OF(loads), module);
    assert_true(finish_held_loads(loads, COUNT_OF(loads)) >= 1);

    gpx_stream *stream = test_stream(test_device(0));
    test_assert_computes(stream, module);
    assert_int_equal(test_stats(test_device(0)).module_loads, 1);
    gpx_stream_release(stream);
    gpx_module_release(module);
}

TEST(a_kernel_outlives_the_contexts_that_it_ran_in) {
    const gpx_sim *sim = test_need_simulator();
    gpx_module *module = test_module("kernels/basic.ptx");
    for (int round = 0; round < 300; round++) {
        gpx_device *device = test_open(round % 3);
        test_rig rig = {device, test_stream(device), module};
        assert_ok(test_launch(&rig, "nothing", NULL));
        gpx_stream_release(rig.stream);
        gpx_device_release(device);
        assert_int_equal(sim->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 0);
    }
    gpx_module_release(module);
}

typedef struct pair {
    gpx_module *module;
    gpx_device *device;
} pair;

static void release_one_of_pair(int thread, void *shared) {
    const pair *both = shared;
    if (thread == 0)
        gpx_module_release(both->module);
    else
        gpx_device_release(both->device);
}

TEST(a_module_and_its_device_may_be_released_at_the_same_moment) {
    const gpx_sim *sim = test_need_simulator();
    for (int round = 0; round < 200; round++) {
        pair both = {test_module("kernels/placement.ptx"), test_open(0)};
        function_of(test_kernel(both.module, "mark_multiprocessor"), both.device);
        test_race(2, release_one_of_pair, &both);
        assert_int_equal(sim->live(GPX_SIM_CONTEXTS, 0), 0);
    }
}
