/* However a process ends, it ends with status 0 and with nothing on stderr. */
#include "support/support.h"
#include "support/world.h"

/* Reachable, so that a leak checker lets them be. */
static test_world never_closed, closed_at_exit, closed_by_destructor;

static void queue_work(const test_world *world) {
    assert_ok(gpx_copy(world->stream, world->memory, world->pageable, TEST_WORLD_BYTES));
    assert_ok(test_store(&(test_rig){world->device, world->stream, world->module}, world->pinned, 1));
}

TEST(a_process_may_exit_with_work_queued_and_nothing_released) {
    TEST_IN_CHILD(0);
    never_closed = test_world_open(test_open(0));
    queue_work(&never_closed);
    exit(EXIT_SUCCESS);
}

static uint64_t calls_before_exit;

__attribute__((destructor)) static void assert_no_teardown_ran(void) {
    if (calls_before_exit)
        assert_int_equal(test_sim()->calls(NULL, GPX_SIM_ALL), calls_before_exit);
}

TEST(exit_runs_no_teardown_and_waits_for_no_device) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(0);
    never_closed = test_world_open(test_open(0));
    sim->set_paused(0, true);
    assert_ok(gpx_fill(never_closed.stream, never_closed.memory, "", 1, 1));
    calls_before_exit = sim->calls(NULL, GPX_SIM_ALL);
    exit(EXIT_SUCCESS);
}

static void close_at_exit(void) {
    test_world_close(&closed_at_exit);
}

__attribute__((destructor)) static void close_in_destructor(void) {
    if (closed_by_destructor.device)
        test_world_close(&closed_by_destructor);
}

/* The handler is registered first, so it runs after those of the driver. */
static void open_worlds_to_close_late(void) {
    assert_int_equal(atexit(close_at_exit), 0);
    closed_at_exit = test_world_open(test_open(0));
    closed_by_destructor = test_world_open(test_open(test_device_count() - 1));
    queue_work(&closed_at_exit);
    queue_work(&closed_by_destructor);
}

TEST(handles_may_be_released_from_atexit_and_from_a_static_destructor) {
    TEST_IN_CHILD(0);
    open_worlds_to_close_late();
    exit(EXIT_SUCCESS);
}

TEST(handles_may_be_released_after_the_driver_has_shut_down) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(0);
    open_worlds_to_close_late();
    assert_ok(gpx_stream_sync(closed_at_exit.stream));
    assert_ok(gpx_stream_sync(closed_by_destructor.stream));
    sim->start_failing(NULL, 1, CUDA_ERROR_DEINITIALIZED, GPX_SIM_PERSISTENTLY);
    exit(EXIT_SUCCESS);
}

TEST(the_library_survives_dlclose_while_its_threads_run) {
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gpx_version"), &library));
    test_path host = test_file("process/plugin-host");
    test_run_command(TEST_LIST(host.text, library.dli_fname), &(test_child){0});
}
