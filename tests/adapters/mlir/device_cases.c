#include "device_cases.h"
#include "run.h"

#include <stdlib.h>

enum { LENGTH = 1000, ROUNDS = 3 };

static in_turn_function *run_in_turn;
static per_thread_function *run_per_thread;

/* Each run of per_thread is one upload, one launch and one download. */
static void assert_runs_since(int index, gpx_device_stats before, uint64_t runs) {
    gpx_device_stats now = test_stats(test_device(index));
    assert_int_equal(now.launches - before.launches, runs);
    assert_int_equal(now.bytes_uploaded - before.bytes_uploaded, runs * LENGTH);
    assert_int_equal(now.bytes_downloaded - before.bytes_downloaded, runs * LENGTH);
}

static void only_the_device_that_is_named_gets_a_context(void **state) {
    (void)state;
    const gpx_sim *sim = test_need_counters();
    int last = test_device_count() - 1;
    assert_int_equal(sim->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 0);
    assert_int_equal(run_per_thread(last, LENGTH), 42);
    assert_int_equal(sim->live(GPX_SIM_CONTEXTS, last), 1);
    assert_int_equal(sim->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 1);
}

static void one_thread_moves_between_any_two_devices(void **state) {
    (void)state;
    int count = test_device_count();
    for (int first = 0; first < count; first++) {
        for (int second = 0; second < count; second++) {
            gpx_device_stats on_first = test_stats(test_device(first)), on_second = test_stats(test_device(second));
            assert_int_equal(run_in_turn(first, second, LENGTH), 84);
            assert_runs_since(first, on_first, first == second ? 2 : 1);
            assert_runs_since(second, on_second, first == second ? 2 : 1);
        }
    }
    assert_null(test_current_context());
}

/* Unequal amounts of work tell the devices apart. */
static void work_on_own_device(int thread, void *unused) {
    (void)unused;
    for (int run = 0; run < ROUNDS + thread; run++)
        assert_int_equal(run_per_thread(thread, LENGTH), 42);
}

static void each_thread_keeps_its_own_device(void **state) {
    (void)state;
    int count = test_device_count();
    gpx_device_stats *before = test_zeros((size_t)count * sizeof *before);
    for (int i = 0; i < count; i++)
        before[i] = test_stats(test_device(i));
    test_race(count, work_on_own_device, NULL);
    for (int i = 0; i < count; i++)
        assert_runs_since(i, before[i], ROUNDS + (uint64_t)i);
    free(before);
}

static void all_those_runs_loaded_one_module_and_left_nothing(void **state) {
    (void)state;
    for (int i = 0; i < test_device_count(); i++)
        assert_int_equal(test_stats(test_device(i)).module_loads, 1);
    if (test_is_simulated())
        assert_int_equal(test_sim()->live(GPX_SIM_DEVICE_ALLOCATIONS, GPX_SIM_ALL), 0);
}

void run_device_cases(in_turn_function *in_turn, per_thread_function *per_thread) {
    run_in_turn = in_turn;
    run_per_thread = per_thread;
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(only_the_device_that_is_named_gets_a_context),
        cmocka_unit_test(one_thread_moves_between_any_two_devices),
        cmocka_unit_test(each_thread_keeps_its_own_device),
        cmocka_unit_test(all_those_runs_loaded_one_module_and_left_nothing),
    };
    if (run_leaving_devices_open(cases, COUNT_OF(cases)) != EXIT_SUCCESS)
        exit(EXIT_FAILURE);
}
