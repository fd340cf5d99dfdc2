/* Opening groups. Their jobs are tested in tests/jobs. */
#include "support/support.h"

/* `expected` has a digit for each device. Releases the group. */
static void assert_members(gpx_group *group, const char *expected) {
    char digits[GPX_SIM_MAX_DEVICES + 1] = "";
    for (int i = 0; i < gpx_group_size(group); i++)
        digits[i] = (char)('0' + gpx_device_index(gpx_group_device(group, i)));
    gpx_group_release(group);
    assert_string_equal(digits, expected);
}

static gpx_status open_named(const char *list, gpx_group **group) {
    setenv("GPX_DEVICES", list, 1);
    gpx_status status = gpx_group_open(NULL, group);
    unsetenv("GPX_DEVICES");
    return status;
}

static gpx_status open_given(gpx_device *const *devices, size_t count, gpx_group **group) {
    gpx_group_options options = {.struct_size = sizeof options, .devices = devices, .device_count = (uint32_t)count};
    return gpx_group_open(&options, group);
}

TEST(the_default_group_has_every_device_in_order) {
    const gpx_group_options *const defaults[] = {NULL, &(gpx_group_options){.struct_size = sizeof(gpx_group_options)}};
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        gpx_group *group;
        assert_ok(gpx_group_open(defaults[i], &group));
        int size = gpx_group_size(group);
        assert_int_equal(size, test_device_count());
        for (int position = 0; position < size; position++)
            assert_ptr_equal(gpx_group_device(group, position), test_device(position));
        assert_null(gpx_group_device(group, -1));
        assert_null(gpx_group_device(group, size));
        assert_string_equal(gpx_group_skipped(group), "");
        assert_ok(gpx_group_sync(group));
        assert_ok(gpx_group_trim(group));
        gpx_group_release(group);
    }
}

TEST(gpx_devices_chooses_the_members_and_no_other_device_gets_a_context) {
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group;
    sim->reset_peaks();
    assert_ok(open_named(" 3, 1 ", &group));
    assert_members(group, "31");
    assert_int_equal(sim->peak(GPX_SIM_CONTEXTS, 0) + sim->peak(GPX_SIM_CONTEXTS, 2), 0);
}

TEST(a_mistake_in_gpx_devices_opens_no_group) {
    gpx_group *group;
    assert_gives_no_handle(open_named("0,77", &group), GPX_ERROR_NOT_FOUND, group);
    assert_message("GPX_DEVICES");
    assert_message_number(77);
    assert_gives_no_handle(open_named("0 0", &group), GPX_ERROR_INVALID, group);
}

TEST(given_devices_outrank_gpx_devices_and_are_held_by_the_group) {
    test_need_simulator();
    gpx_device *devices[] = {test_device(2), test_device(0)};
    gpx_group *group;
    setenv("GPX_DEVICES", "not looked at", 1);
    gpx_status status = open_given(devices, COUNT_OF(devices), &group);
    unsetenv("GPX_DEVICES");
    assert_ok(status);
    explicit_bzero(devices, sizeof devices);
    test_release_devices();
    test_assert_device_works(gpx_group_device(group, 0));
    assert_members(group, "20");
}

TEST(a_wrong_list_of_devices_is_refused) {
    gpx_device *device = test_device(0), *many[257];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = device;
    gpx_group *group;
    assert_gives_no_handle(open_given(many, 2, &group), GPX_ERROR_INVALID, group);
    assert_status(open_given(many, COUNT_OF(many), &group), GPX_ERROR_INVALID);
    assert_message_number(256);
    assert_status(open_given(many, 0, &group), GPX_ERROR_INVALID);
    assert_status(open_given(NULL, 1, &group), GPX_ERROR_INVALID);
    assert_status(open_given((gpx_device *[]){device, NULL}, 2, &group), GPX_ERROR_INVALID);
}

typedef struct refusal {
    CUresult result;
    gpx_status status;
    const char *cause;
} refusal;

static const refusal refusals[] = {
    {CUDA_ERROR_DEVICE_UNAVAILABLE, GPX_ERROR_BUSY, "busy"},
    {CUDA_ERROR_OUT_OF_MEMORY, GPX_ERROR_NO_MEMORY, "memory"},
};

TEST(the_default_group_skips_a_device_that_is_busy_or_full_and_says_why) {
    const gpx_sim *sim = test_need_simulator();
    for (size_t i = 0; i < 2 * COUNT_OF(refusals); i++) {
        sim->set_retain_result(1, refusals[i / 2].result);
        gpx_group *group;
        assert_ok(i % 2 ? open_named(" ", &group) : gpx_group_open(NULL, &group));
        assert_names_device(gpx_group_skipped(group), 1);
        assert_contains(gpx_group_skipped(group), refusals[i / 2].cause);
        assert_members(group, "023");
    }
}

TEST(a_device_with_room_for_a_context_but_not_for_a_stream_is_skipped_too) {
    const gpx_sim *sim = test_need_simulator();
    sim->start_failing("cuStreamCreateWithPriority", 2, CUDA_ERROR_OUT_OF_MEMORY, GPX_SIM_ONCE);
    gpx_group *group;
    assert_ok(gpx_group_open(NULL, &group));
    assert_int_equal(gpx_group_size(group), test_device_count() - 1);
    assert_int_equal(sim->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), test_device_count() - 1);
    assert_contains(gpx_group_skipped(group), "OUT_OF_MEMORY");
    gpx_group_release(group);
}

TEST(each_skipped_device_has_a_line_whatever_code_the_driver_gives) {
    const gpx_sim *sim = test_need_simulator();
    sim->set_retain_result(0, CUDA_ERROR_DEVICE_UNAVAILABLE);
    sim->set_retain_result(3, CUDA_ERROR_UNKNOWN); /* some drivers' answer for a device in exclusive mode */
    gpx_group *group;
    assert_ok(gpx_group_open(NULL, &group));
    char *lines = strdup(gpx_group_skipped(group)), *rest;
    assert_names_device(strtok_r(lines, "\n", &rest), 0);
    assert_names_device(strtok_r(NULL, "\n", &rest), 3);
    assert_null(strtok_r(NULL, "\n", &rest));
    free(lines);
    assert_members(group, "12");
}

TEST(a_device_that_is_named_must_open) {
    const gpx_sim *sim = test_need_simulator();
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        sim->set_retain_result(1, refusals[i].result);
        gpx_group *group;
        assert_gives_no_handle(open_named("0,1,2,3", &group), refusals[i].status, group);
        assert_names_device(gpx_last_error(), 1);
        assert_int_equal(sim->live(GPX_SIM_CONTEXTS, GPX_SIM_ALL), 0);
    }
}

TEST(no_group_opens_if_every_device_is_skipped) {
    const gpx_sim *sim = test_need_simulator();
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        sim->set_retain_result(GPX_SIM_ALL, refusals[i].result);
        gpx_group *group;
        assert_gives_no_handle(gpx_group_open(NULL, &group), refusals[i].status, group);
        assert_message(refusals[i].cause);
    }
}
