/* Jobs whose kernels need clusters, have a barrier for the whole grid, or print. */
#include "shapes/modules.h"

#include <unistd.h>

/* It gives each item the number of its block within its cluster of 8. */
static const char clustered[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                                ".visible .entry k(.param .u32 n, .param .u64 x)\n"
                                ".explicitcluster .reqnctapercluster 8, 1, 1 {\n"
                                ".reg .b64 %a<2>; .reg .b32 %r<4>; .reg .pred %p;\n"
                                "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"
                                "mad.lo.u32 %r1, %r0, %r1, %r2; ld.param.u32 %r3, [n];\n"
                                "setp.ge.u32 %p, %r1, %r3; @%p ret;\n"
                                "ld.param.u64 %a0, [x]; mad.wide.u32 %a1, %r1, 4, %a0;\n"
                                "and.b32 %r0, %r0, 7; st.u32 [%a1], %r0; ret; }";

JOB_TEST(chunks_are_whole_clusters_and_the_last_is_rounded_up) {
    enum { N = 9000 };
    if (test_query(0).compute_major < 9)
        test_skip("a GPU with clusters");
    gpx_group *group = open_default_group();
    uint32_t *x = zeros(N * sizeof *x);
    gpx_arg args[] = {GPX_COUNT, GPX_OUT(x)};
    gpx_job job = {GPX_JOB(N, args), .kernel = test_kernel(module_of_text(clustered), "k")};
    for (job.items = 1000; job.items <= N; job.items += N - 1000) {
        assert_ok(gpx_scatter_gather(group, &job));
        for (uint32_t i = 0; i < job.items; i++)
            assert_int_equal(x[i], i / 256 % 8);
    }
    job = (gpx_job){GPX_JOB(N, args), .kernel = job.kernel, .flags = GPX_JOB_EVEN_SPLIT, .overlap_items = 1};
    assert_ok(gpx_scatter_gather(group, &job));
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(x[i], i / 256 % 8);
}

JOB_TEST(a_barrier_for_the_whole_grid_covers_the_whole_job_or_the_chunks_that_it_states) {
    enum { N = 200, CHUNK = 50, TOO_MANY = 1 << 22 };
    gpx_group *group = open_group(4);
    uint32_t *x = zeros(TOO_MANY * sizeof *x);
    for (uint32_t i = 0; i < N; i++)
        x[i] = i;
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("reverse"), .block_threads = 32};
    assert_ok(gpx_scatter_gather(group, &job));
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(x[i], N - 1 - i);
    assert_ok(run_as_task(group, &job));
    job.chunk_items = CHUNK;
    assert_ok(gpx_scatter_gather(group, &job));
    job.chunk_items = 0;
    job.items = TOO_MANY;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "cooperative");
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(x[i], i / CHUNK * CHUNK + CHUNK - 1 - i % CHUNK);
}

JOB_TEST(a_job_may_say_that_its_kernel_has_such_a_barrier) {
    enum { N = 2000 };
    gpx_group *group = open_group(4);
    uint32_t x[N] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("line"), .flags = GPX_JOB_COOPERATIVE};
    gpx_device_stats before = group_stats(group);
    assert_ok(gpx_scatter_gather(group, &job));
    assert_int_equal(group_stats_since(group, before).chunks, 1);
    assert_all_equal(x, N, 1);
    job.item_threads = 1 << 12;
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "cooperative");
}

JOB_TEST(a_barrier_for_the_whole_grid_works_on_one_shard_and_is_refused_over_several) {
    enum { N = 96 };
    uint32_t x[N] = {7};
    gpx_group *group = open_group(1);
    gpx_array *array = make_array(group, N, sizeof *x, 0, x);
    gpx_arg args[] = {GPX_COUNT, GPX_RESIDENT(array)};
    gpx_job job = {GPX_JOB(N, args), .kernel = shape_kernel("reverse"), .block_threads = 32};
    gpx_loop *loop = make_loop(group);
    assert_ok(gpx_loop_add(loop, &job));
    assert_ok(gpx_loop_run(loop, &(gpx_loop_options){sizeof(gpx_loop_options), 9}, NULL));
    assert_ok(gpx_gather(array, x));
    assert_true(x[0] == 0 && x[N - 1] == 7);

    need_devices(2);
    group = open_group(2);
    args[1] = (gpx_arg)GPX_RESIDENT(make_array(group, N, sizeof *x, 0, x));
    assert_fails(gpx_scatter_gather(group, &job), GPX_ERROR_INVALID, "split the kernel there into two jobs");
    job.flags = GPX_JOB_EVEN_SPLIT;
    assert_ok(gpx_scatter_gather(group, &job));
}

enum { SAID = 16, PASSES = 9 };

/* Nothing here calls the driver between the job's end and the reading of what it printed. */
static void assert_prints(gpx_status (*run)(gpx_group *, const gpx_job *), gpx_group *group, const gpx_job *job,
                          size_t times) {
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(fflush(stdout), 0);
    int original = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    gpx_status status = run(group, job);
    int flushed = fflush(stdout);
    dup2(original, STDOUT_FILENO);
    close(original);
    char text[1024] = "";
    ssize_t length = pread(fileno(file), text, sizeof text - 1, 0);
    assert_int_equal(fclose(file) | flushed, 0);
    assert_ok(status);
    assert_int_equal(length, times * SAID * strlen("<0>"));
    assert_contains(text, "<0><0>");
}

static gpx_loop *printing_loop;

static gpx_status run_loop(gpx_group *group, const gpx_job *job) {
    (void)group;
    (void)job;
    return gpx_loop_run(printing_loop, &(gpx_loop_options){sizeof(gpx_loop_options), PASSES}, NULL);
}

JOB_TEST(what_a_kernel_prints_has_appeared_when_its_job_task_or_loop_ends) {
    gpx_group *group = open_group(4);
    uint32_t x[SAID] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x)};
    gpx_job job = {GPX_JOB(SAID, args), .kernel = shape_kernel("say"), .flags = GPX_JOB_EVEN_SPLIT};
    gpx_job by_body = {GPX_JOB(SAID, args), .body = launch_chunk, .user = job.kernel};
    for (int round = 0; round < 2; round++) {
        assert_prints(gpx_scatter_gather, group, &job, 1);
        assert_prints(run_as_task, group, &job, 1);
        assert_prints(gpx_scatter_gather, group, &by_body, 1);
        assert_prints(run_as_task, group, &by_body, 1);
        args[1] = (gpx_arg)GPX_RESIDENT(make_array(group, SAID, sizeof *x, 0, x));
    }
    printing_loop = make_loop(group);
    assert_ok(gpx_loop_add(printing_loop, &job));
    assert_prints(run_loop, group, &job, PASSES);
    assert_prints(run_loop, group, &job, PASSES);
}

JOB_TEST(a_kernel_that_does_not_print_is_not_waited_for_on_that_account) {
    const gpx_sim *sim = test_need_simulator();
    gpx_group *group = open_group_that_never_learns(4);
    uint32_t x[SAID] = {0};
    gpx_arg args[] = {GPX_COUNT, GPX_INOUT(x)};
    gpx_job job = {GPX_JOB(SAID, args), .kernel = shape_kernel("line"), .chunk_items = 1};
    assert_ok(gpx_scatter_gather(group, &job));
    uint64_t before = sim->calls("cuStreamSynchronize", GPX_SIM_ALL);
    assert_ok(gpx_scatter_gather(group, &job));
    assert_in_range(sim->calls("cuStreamSynchronize", GPX_SIM_ALL) - before, 0, 4); /* far from one for each chunk */
}
