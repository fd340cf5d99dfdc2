/* Each stated limit can be reached. Past it, the refusal names the limit, and comes before the input is read. */
#include "support/support.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_DEVICES = 256, MOST_ARGUMENTS = 1024 };

/* Address space that costs no memory. Whoever reads it crashes. */
static void *unreadable(size_t size) {
    void *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(pages != MAP_FAILED);
    return pages;
}

TEST(a_group_takes_256_devices_and_no_more) {
    enum { PARTS = 8 };
    test_need_devices(MOST_DEVICES / PARTS + 1);
    gpx_device *devices[MOST_DEVICES + 1] = {[MOST_DEVICES] = test_device(MOST_DEVICES / PARTS)};
    for (int i = 0; i < MOST_DEVICES / PARTS; i++)
        assert_ok(gpx_device_partition(test_device(i), PARTS, &devices[i * PARTS]));

    gpx_group *group;
    gpx_group_options options = {sizeof options, devices, MOST_DEVICES};
    assert_ok(gpx_group_open(&options, &group));
    assert_int_equal(gpx_group_size(group), MOST_DEVICES);
    gpx_group_release(group);

    const uint32_t too_many[] = {MOST_DEVICES + 1, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(too_many); i++) {
        options.device_count = too_many[i];
        assert_status(gpx_group_open(&options, &group), GPX_ERROR_INVALID);
        assert_message_number(MOST_DEVICES);
        assert_null(group);
    }
    for (int i = 0; i < MOST_DEVICES; i++)
        gpx_device_release(devices[i]);
}

static gpx_status add_values(const gpx_chunk *chunk, void *user) {
    int *sum = user;
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        *sum += *(const int *)chunk->data[i];
    return GPX_OK;
}

TEST(a_job_takes_1024_arguments_and_no_more) {
    gpx_device *device = test_device(0);
    gpx_group *group;
    assert_ok(gpx_group_open(&(gpx_group_options){sizeof(gpx_group_options), &device, 1}, &group));
    static gpx_arg args[MOST_ARGUMENTS + 1];
    int values[MOST_ARGUMENTS + 1], sum = 0;
    for (int i = 0; i <= MOST_ARGUMENTS; i++) {
        values[i] = i;
        args[i] = (gpx_arg)GPX_VALUE(values[i]);
    }
    gpx_job job = {GPX_JOB(1, args), .body = add_values, .user = &sum};

    const uint32_t too_many[] = {MOST_ARGUMENTS + 1, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(too_many); i++) {
        job.arg_count = too_many[i];
        assert_status(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID);
        assert_message_number(MOST_ARGUMENTS);
    }
    job.arg_count = MOST_ARGUMENTS;
    assert_ok(gpx_scatter_gather(group, &job));
    assert_int_equal(sum, MOST_ARGUMENTS * (MOST_ARGUMENTS - 1) / 2);
    gpx_group_release(group);
}

TEST(an_image_may_have_1_gib_and_no_more) {
    char *image = unreadable(GIB + 1);
    gpx_module *module;
    assert_fails(gpx_module_from_image(image, GIB + 1, &module), GPX_ERROR_INVALID, "limit of 1 GiB");
    assert_fails(gpx_module_from_image(image, SIZE_MAX, &module), GPX_ERROR_INVALID, "limit of 1 GiB");

    /* One byte less gets as far as its contents, which are refused so that the test need not copy them. */
    assert_int_equal(mprotect(image, 1, PROT_READ | PROT_WRITE), 0);
    image[0] = '\xFF';
    image[1] = '\xFE';
    assert_fails(gpx_module_from_image(image, GIB, &module), GPX_ERROR_IMAGE, "UTF-16");
    munmap(image, GIB + 1);
}

TEST(a_file_of_more_than_1_gib_is_refused) {
    test_path folder = test_make_folder(), file = test_write_text(&folder, "sparse.ptx", ".version 8.0\n");
    assert_int_equal(truncate(file.text, (off_t)GIB + 1), 0);
    gpx_module *module;
    assert_fails(gpx_module_from_file(file.text, &module), GPX_ERROR_INVALID, "sparse.ptx");
    assert_message_number((long long)GIB);
    test_remove_folder(&folder);
}

int main(void) {
    return test_run_all();
}
