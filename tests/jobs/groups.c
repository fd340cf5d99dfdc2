/* Groups whose devices differ, and what must not cross between them. */
#include "jobs/fixture.h"

enum { ITEMS = 4800 };

static gpx_group *group_of(gpx_device *first, gpx_device *second) {
    gpx_group *group;
    gpx_group_options options = {sizeof options, (gpx_device *[]){first, second}, 2};
    assert_ok(gpx_group_open(&options, &group));
    return group;
}

JOB_TEST(shards_are_in_proportion_to_the_multiprocessors) {
    test_need_simulator();
    gpx_device *quarters[4];
    test_partition(test_device(1), 4, quarters);
    gpx_group *group = group_of(test_device(0), quarters[0]);
    gpx_arg args[] = {GPX_RESIDENT(make_array(group, ITEMS, 4, 0, NULL))};
    const chunk_log *log = run_logged(group, (gpx_job){GPX_JOB(ITEMS, args), .body = do_nothing, .chunk_items = ITEMS});
    assert_int_equal(log->count, 2);
    assert_in_range(log->chunks[1].count, ITEMS / 5 - ITEMS / 48, ITEMS / 5 + ITEMS / 48);
    assert_group_works(group);
    gpx_group_release(group);
    for (int i = 0; i < 4; i++)
        gpx_device_release(quarters[i]);
}

JOB_TEST(a_job_runs_on_a_wrapped_context_beside_the_primary_one) {
    CUcontext context = test_create_context(0);
    gpx_device *wrapped = test_wrap(context);
    gpx_group *group = group_of(test_device(0), wrapped);
    assert_group_works(group);
    assert_int_not_equal(test_stats(wrapped).items, 0);
    gpx_group_release(group);
    gpx_device_release(wrapped);
    assert_cu(test_cu()->cuCtxDestroy(context));
}

JOB_TEST(a_job_from_source_runs_on_two_architectures) {
    const gpx_sim *sim = test_need_simulator();
    test_need_nvrtc();
    TEST_IN_CHILD();
    sim->set_capability(1, 8, 0);
    gpx_module *module;
    assert_ok(gpx_module_from_source("extern \"C\" __global__ void architecture(int n, int *out) {"
                                     "    if (threadIdx.x < n) out[threadIdx.x] = __CUDA_ARCH__; }",
                                     NULL, &module));
    int found[2];
    gpx_arg args[] = {GPX_COUNT, GPX_OUT(found)};
    assert_ok(
        gpx_scatter_gather(open_group(2), &(gpx_job){GPX_JOB(2, args), .kernel = test_kernel(module, "architecture"),
                                                     .flags = GPX_JOB_EVEN_SPLIT}));
    assert_int_equal(found[0], 900);
    assert_int_equal(found[1], 800);
    gpx_module_release(module);
}
