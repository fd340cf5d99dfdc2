/* Statuses, messages, and what the library tells of the driver. */
#include "support/support.h"

TEST(the_library_has_the_version_of_its_headers) {
    assert_int_equal(gpx_version(), GPX_VERSION);
    assert_true(GPX_MAKE_VERSION(1u, 255u, 255u) < GPX_MAKE_VERSION(2u, 0u, 0u));
    assert_true(GPX_MAKE_VERSION(1u, 0u, 255u) < GPX_MAKE_VERSION(1u, 1u, 0u));
}

TEST(every_status_is_named_as_it_is_spelled) {
#define ASSERT_NAMED(status) assert_string_equal(gpx_status_name(status), #status)
    ASSERT_NAMED(GPX_OK);
    ASSERT_NAMED(GPX_NOT_READY);
    ASSERT_NAMED(GPX_ERROR_INVALID);
    ASSERT_NAMED(GPX_ERROR_NO_DRIVER);
    ASSERT_NAMED(GPX_ERROR_NO_DEVICE);
    ASSERT_NAMED(GPX_ERROR_BUSY);
    ASSERT_NAMED(GPX_ERROR_NO_MEMORY);
    ASSERT_NAMED(GPX_ERROR_NOT_FOUND);
    ASSERT_NAMED(GPX_ERROR_IMAGE);
    ASSERT_NAMED(GPX_ERROR_COMPILE);
    ASSERT_NAMED(GPX_ERROR_FAULT);
    ASSERT_NAMED(GPX_ERROR_RESET);
    ASSERT_NAMED(GPX_ERROR_FORKED);
    ASSERT_NAMED(GPX_ERROR_UNSUPPORTED);
    ASSERT_NAMED(GPX_ERROR_CANCELLED);
    ASSERT_NAMED(GPX_ERROR_DRIVER);
    ASSERT_NAMED(GPX_ERROR_OVERFLOW);
    assert_contains(gpx_status_name(INT32_MIN), "unknown");
    assert_contains(gpx_status_name(INT32_MAX), "unknown");
}

static void fail_to_open(int index) {
    gpx_device *device;
    assert_status(gpx_device_open(index, &device), GPX_ERROR_NOT_FOUND);
}

TEST(a_message_lasts_until_the_next_failure) {
    fail_to_open(4711);
    const char *message = gpx_last_error();
    test_assert_device_works(test_device(0));
    assert_contains(message, "4711");
    assert_message_number(4711);
    fail_to_open(815);
    assert_message_number(815);
}

static void keep_own_message(int thread, void *all_failed) {
    assert_string_equal(gpx_last_error(), "");
    assert_int_equal(gpx_last_driver_error(), 0);
    fail_to_open(1000 + thread);
    pthread_barrier_wait(all_failed);
    assert_message_number(1000 + thread);
}

TEST(each_thread_has_its_own_message) {
    enum { THREADS = 4 };
    pthread_barrier_t all_failed;
    pthread_barrier_init(&all_failed, NULL, THREADS);
    fail_to_open(999);
    test_race(THREADS, keep_own_message, &all_failed);
    assert_message_number(999);
    pthread_barrier_destroy(&all_failed);
}

TEST(a_failure_of_the_driver_keeps_its_code_and_names_the_call_and_the_device) {
    const gpx_sim *sim = test_need_simulator();
    gpx_stream *stream = test_stream(test_device(2));
    sim->start_failing("cuStreamSynchronize", 1, CUDA_ERROR_NOT_PERMITTED, GPX_SIM_ONCE);
    assert_fails(gpx_stream_sync(stream), GPX_ERROR_DRIVER, "cuStreamSynchronize");
    assert_message("CUDA_ERROR_NOT_PERMITTED");
    assert_names_device(gpx_last_error(), 2);
    assert_int_equal(gpx_last_driver_error(), CUDA_ERROR_NOT_PERMITTED);

    assert_status(gpx_stream_sync(NULL), GPX_ERROR_INVALID);
    assert_int_equal(gpx_last_driver_error(), 0);
    gpx_stream_release(stream);
}

TEST(a_code_that_the_driver_cannot_name_is_given_as_a_number) {
    const gpx_sim *sim = test_need_simulator();
    gpx_stream *stream = test_stream(test_device(0));
    sim->start_failing("cuStreamSynchronize", 1, 12345, GPX_SIM_ONCE);
    assert_status(gpx_stream_sync(stream), GPX_ERROR_DRIVER);
    assert_message_number(12345);
    gpx_stream_release(stream);
}

TEST(releasing_after_a_failure_keeps_its_message) {
    const gpx_sim *sim = test_need_simulator();
    gpx_device *device = test_open(0);
    test_rig rig = test_rig_open(device);
    fail_to_open(4711);
    sim->start_failing("cuModuleUnload", 1, CUDA_ERROR_UNKNOWN, GPX_SIM_ONCE);
    test_rig_close(&rig);
    assert_int_equal(sim->failures(), 1);
    sim->start_failing("cuDevicePrimaryCtxRelease", 1, CUDA_ERROR_UNKNOWN, GPX_SIM_ONCE);
    gpx_device_release(device);
    assert_int_equal(sim->failures(), 1);
    assert_message_number(4711);
}

TEST(the_driver_is_described_by_its_path_and_version) {
    gpx_driver_info info = {.struct_size = sizeof info};
    assert_ok(gpx_driver_query(&info));
    int version;
    assert_cu(test_cu()->cuDriverGetVersion(&version));
    assert_int_equal(info.major * 1000 + info.minor * 10, version);

    void *by_path = dlopen(info.path, RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(by_path);
    assert_ptr_equal(dlsym(by_path, "cuMemAlloc_v2"), gpx_driver_symbol("cuMemAlloc_v2"));
    dlclose(by_path);
}

TEST(a_symbol_that_the_driver_lacks_is_named) {
    assert_null(gpx_driver_symbol("cuMakeCoffee"));
    assert_message("cuMakeCoffee");
    assert_null(gpx_driver_symbol(NULL));
    assert_message("NULL");
}
