/* Steps that run each kind of job. */
#include "faults/steps.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK = SMALL / 4, BLOCK = 32 };

gpx_status open_group(handles *h) {
    MAKE(h->group, gpx_group_open(&(gpx_group_options){sizeof(gpx_group_options), .host_threads = 3}, &h->group));
    assert_int_equal(gpx_group_size(h->group), 2);
    MAKE(h->module, gpx_module_from_file(test_file("jobs/kernels.ptx").text, &h->module));
    return GPX_OK;
}

gpx_status connect_group(handles *h) {
    gpx_routes routes = {sizeof routes};
    return gpx_device_connect(gpx_group_device(h->group, 0), gpx_group_device(h->group, 1), &routes);
}

/* Spares a scenario the trial of the path, and the loading of kernels that it does not use. */
gpx_status open_connected_group(handles *h) {
    GPX_TRY(open_group(h));
    return connect_group(h);
}

gpx_status open_isolating_group(handles *h) {
    setenv("GPX_ISOLATE_ARGS", "1", 1);
    gpx_status status = open_group(h);
    setenv("GPX_ISOLATE_ARGS", "0", 1);
    return status;
}

gpx_status trim_group(handles *h) {
    return gpx_group_trim(h->group);
}

gpx_status pin_memory(handles *h) {
    MAKE(h->pinned, gpx_host_pin(gpx_group_device(h->group, 0), h->memory, sizeof *h->memory));
    h->pinned = true;
    return GPX_OK;
}

static gpx_status run(const handles *h, const char *kernel, gpx_job job) {
    GPX_TRY(gpx_module_kernel(h->module, kernel, &job.kernel));
    job.block_threads = BLOCK;
    return gpx_scatter_gather(h->group, &job);
}

static gpx_status count_items(const gpx_chunk *chunk, void *user) {
    *(_Atomic uint64_t *)user += chunk->count;
    return GPX_OK;
}

gpx_status run_empty_chunks(handles *h) {
    _Atomic uint64_t items = 0;
    gpx_job job = {sizeof job, SMALL, .body = count_items, .user = (void *)&items, .flags = GPX_JOB_EVEN_SPLIT};
    GPX_TRY(gpx_scatter_gather(h->group, &job));
    assert_int_equal(items, SMALL);
    return GPX_OK;
}

static void assert_looked_up(const caller_memory *m, uint64_t first, uint64_t count) {
    for (uint64_t i = first; i < first + count; i++)
        assert_int_equal(m->y[i], m->x[m->x[i] % SMALL]);
}

/* What `done` is given must be complete, whatever fails afterwards. */
static gpx_status check_chunk(const gpx_chunk *chunk, void *memory) {
    assert_looked_up(memory, chunk->first, chunk->count);
    return GPX_OK;
}

static gpx_status look_up(const handles *h, gpx_arg table) {
    caller_memory *m = h->memory;
    uint32_t entries = SMALL;
    gpx_arg args[] = {GPX_COUNT, table, GPX_VALUE(entries), GPX_IN(m->x), GPX_OUT(m->y)};
    GPX_TRY(run(h, "look_up", (gpx_job){GPX_JOB(SMALL, args), .done = check_chunk, .user = m, .chunk_items = CHUNK}));
    assert_looked_up(m, 0, SMALL);
    return GPX_OK;
}

gpx_status run_kernel(handles *h) {
    renew(h->memory, SMALL);
    return look_up(h, (gpx_arg)GPX_WHOLE(h->memory->x, SMALL));
}

gpx_status run_with_replicated_array(handles *h) {
    gpx_array_layout layout = {sizeof layout, SMALL, sizeof(uint32_t), .flags = GPX_ARRAY_REPLICATED};
    renew(h->memory, SMALL);
    MAKE(h->table, gpx_array_create(h->group, &layout, &h->table));
    GPX_TRY(gpx_scatter(h->table, h->memory->x));
    return look_up(h, (gpx_arg)GPX_REPLICATED(h->table));
}

/* The kernel `stencil`, with one word on either side. */
static uint32_t stencil(uint32_t before, uint32_t own, uint32_t after) {
    return ((31 + before) * 31 + own) * 31 + after;
}

static gpx_status run_stencil(const handles *h, gpx_arg input, gpx_arg output, uint64_t chunk_items, uint64_t flags) {
    uint32_t one = 1;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(one), GPX_VALUE(one), GPX_VALUE(one), input, output};
    return run(h, "stencil", (gpx_job){GPX_JOB(SMALL, args), .chunk_items = chunk_items, .flags = flags});
}

gpx_status run_halos_and_strides(handles *h) {
    caller_memory *m = h->memory;
    renew(m, 2 * SMALL);
    GPX_TRY(run_stencil(h, (gpx_arg)GPX_IN_HALO(m->x, 1, GPX_EDGE_ZERO),
                        (gpx_arg){GPX_ARG_SPLIT, .to = m->y, .size = 4, .stride = 8}, CHUNK, 0));
    for (size_t i = 0; i < SMALL; i++)
        assert_int_equal(m->y[2 * i], stencil(i ? m->x[i - 1] : 0, m->x[i], i + 1 < SMALL ? m->x[i + 1] : 0));
    return GPX_OK;
}

static gpx_status copy_words(const gpx_chunk *chunk, void *user) {
    (void)user;
    return gpx_copy(chunk->stream, chunk->data[1], chunk->data[0], chunk->count * sizeof(uint32_t));
}

static gpx_status copy_two_planes(const gpx_chunk *chunk, void *user) {
    (void)user;
    return gpx_copy(chunk->stream, chunk->data[1], chunk->data[0], 2 * chunk->count * sizeof(uint32_t));
}

gpx_status run_staged_body(handles *h) {
    caller_memory *m = h->memory;
    renew(m, LARGE);
    gpx_arg args[] = {GPX_IN_PLANES(m->x, 1, 2), GPX_OUT_PLANES(m->y, 1, 2)};
    GPX_TRY(gpx_scatter_gather(
        h->group, &(gpx_job){GPX_JOB(LARGE / 2, args), .body = copy_two_planes, .chunk_items = LARGE / 6 + 1}));
    assert_same_bytes(m->y, m->x, sizeof m->y);
    return GPX_OK;
}

/* Three in flight, of which the last needs the first. All are collected, whichever fails. */
gpx_status run_tasks(handles *h) {
    enum { TASKS = 3, FEW = SMALL / 3 };
    caller_memory *m = h->memory;
    renew(m, 2 * SMALL);
    gpx_kernel *sum;
    GPX_TRY(gpx_module_kernel(h->module, "sum_words", &sum));
    gpx_arg first[] = {GPX_IN(m->x), GPX_OUT(m->y)}, second[] = {GPX_IN(m->x + SMALL), GPX_OUT(m->y + SMALL)};
    gpx_arg third[] = {GPX_COUNT, GPX_IN(m->y), GPX_SUM(&m->result, 1)};
    const gpx_job jobs[TASKS] = {{GPX_JOB(FEW, first), .body = copy_words},
                                 {GPX_JOB(SMALL, second), .body = copy_words},
                                 {GPX_JOB(FEW, third), .kernel = sum, .chunk_items = FEW, .block_threads = BLOCK}};
    gpx_task *tasks[TASKS] = {0};
    gpx_status status = GPX_OK;
    for (int i = 0; i < TASKS && status == GPX_OK; i++)
        status = gpx_submit(h->group, &jobs[i], &tasks[i]);
    for (int i = 0; i < TASKS; i++) {
        status = status == GPX_OK ? gpx_task_wait(tasks[i]) : status;
        gpx_task_release(tasks[i]);
    }
    GPX_TRY(status);
    assert_same_bytes(m->y + SMALL, m->x + SMALL, SMALL * sizeof *m->y);
    for (size_t i = 0; i < FEW; i++)
        m->result -= m->x[i];
    assert_int_equal(m->result, 0);
    return GPX_OK;
}

gpx_status run_reduction(handles *h) {
    caller_memory *m = h->memory;
    renew(m, SMALL);
    gpx_arg args[] = {GPX_COUNT, GPX_IN(m->x), GPX_SUM(&m->result, 1)};
    GPX_TRY(run(h, "sum_words", (gpx_job){GPX_JOB(SMALL, args), .chunk_items = CHUNK}));
    for (size_t i = 0; i < SMALL; i++)
        m->result -= m->x[i];
    assert_int_equal(m->result, 0);
    return GPX_OK;
}

/* Every other row has two elements, and the rest are empty. */
gpx_status run_ragged(handles *h) {
    caller_memory *m = h->memory;
    renew(m, SMALL);
    for (uint32_t row = 0; row <= SMALL; row++)
        m->offsets[row] = row / 2 * 2;
    gpx_arg args[] = {GPX_COUNT, GPX_OFFSETS(m->offsets), GPX_RAGGED_IN(m->x, m->offsets),
                      GPX_RAGGED_OUT(m->y, m->offsets), GPX_OUT(m->sums)};
    GPX_TRY(run(h, "reverse_rows32", (gpx_job){GPX_JOB(SMALL, args), .flags = GPX_JOB_EVEN_SPLIT}));
    for (size_t i = 0; i < SMALL; i++) {
        assert_int_equal(m->y[i], m->x[i ^ 1]);
        assert_int_equal(m->sums[i], i % 2 ? m->x[i - 1] + m->x[i] : 0);
    }
    return GPX_OK;
}

gpx_status run_variable(handles *h) {
    caller_memory *m = h->memory;
    uint32_t limit = 1u << 31;
    renew(m, SMALL);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(limit), GPX_IN(m->x), GPX_LENGTHS, GPX_VARIABLE(m->y, SMALL, &m->result)};
    GPX_TRY(run(h, "keep_below", (gpx_job){GPX_JOB(SMALL, args), .chunk_items = SMALL / 3}));
    size_t kept = 0;
    for (size_t i = 0; i < SMALL; i++)
        if (m->x[i] < limit)
            assert_int_equal(m->y[kept++], m->x[i]);
    assert_int_equal(m->result, kept);
    return GPX_OK;
}

gpx_status scatter_arrays(handles *h) {
    gpx_array_layout layout = {sizeof layout, SMALL, sizeof(uint32_t), 1, 1};
    renew(h->memory, SMALL);
    MAKE(h->arrays[0], gpx_array_create(h->group, &layout, &h->arrays[0]));
    MAKE(h->arrays[1], gpx_array_create(h->group, &layout, &h->arrays[1]));
    return gpx_scatter(h->arrays[0], h->memory->x);
}

/* A second try meets the halos as the failed one left them. */
gpx_status queue_stencil(handles *h) {
    return run_stencil(h, (gpx_arg)GPX_RESIDENT_HALO(h->arrays[0], 1, GPX_EDGE_WRAP),
                       (gpx_arg)GPX_RESIDENT(h->arrays[1]), 0, GPX_JOB_ASYNC);
}

gpx_status gather_stencil(handles *h) {
    caller_memory *m = h->memory;
    GPX_TRY(gpx_group_sync(h->group));
    GPX_TRY(gpx_gather(h->arrays[1], m->y));
    for (size_t i = 0; i < SMALL; i++)
        assert_int_equal(m->y[i], stencil(m->x[(i + SMALL - 1) % SMALL], m->x[i], m->x[(i + 1) % SMALL]));
    return GPX_OK;
}

gpx_status set_variable(handles *h) {
    caller_memory *m = h->memory;
    gpx_device *last = gpx_group_device(h->group, 1);
    void *variable;
    size_t size;
    renew(m, SMALL);
    GPX_TRY(gpx_group_set_global(h->group, h->module, "factor", m->x, sizeof *m->x));
    MAKE(h->streams[1], gpx_stream_acquire(last, 0, &h->streams[1]));
    GPX_TRY(gpx_module_global(h->module, last, "factor", &variable, &size));
    GPX_TRY(gpx_copy(h->streams[1], m->y, variable, size));
    assert_int_equal(m->y[0], m->x[0]);
    return GPX_OK;
}

gpx_status make_planes(handles *h) {
    gpx_array_layout layout = {sizeof layout, SMALL, sizeof(uint32_t), 1, 1, .planes = 2};
    GPX_TRY(open_connected_group(h));
    GPX_TRY(gpx_array_create(h->group, &layout, &h->arrays[0]));
    return gpx_array_create(h->group, &layout, &h->arrays[1]);
}

gpx_status run_resident_planes(handles *h) {
    caller_memory *m = h->memory;
    int planes = 2, reach = 1, gap = 2;
    renew(m, 2 * SMALL);
    GPX_TRY(gpx_scatter(h->arrays[0], m->x));
    gpx_arg args[] = {GPX_COUNT,
                      GPX_VALUE(planes),
                      GPX_VALUE(reach),
                      GPX_VALUE(gap),
                      GPX_RESIDENT_HALO(h->arrays[0], 1, GPX_EDGE_MIRROR),
                      GPX_RESIDENT(h->arrays[1])};
    GPX_TRY(run(h, "stencil_planes", (gpx_job){GPX_JOB(SMALL, args)}));
    GPX_TRY(gpx_gather(h->arrays[1], m->y));
    for (size_t i = 0; i < 2 * SMALL; i++)
        assert_int_equal(m->y[i],
                         stencil(m->x[i % SMALL ? i - 1 : i + 1], m->x[i], m->x[(i + 1) % SMALL ? i + 1 : i - 1]));
    return GPX_OK;
}

static gpx_status make_loop(handles *h, gpx_loop **loop) {
    uint32_t one = 1;
    gpx_kernel *sweep, *sum, *number;
    GPX_TRY(gpx_module_kernel(h->module, "stencil", &sweep));
    GPX_TRY(gpx_module_kernel(h->module, "sum_words", &sum));
    GPX_TRY(gpx_module_kernel(h->module, "add_pass", &number));
    gpx_arg sweeps[] = {GPX_COUNT,
                        GPX_VALUE(one),
                        GPX_VALUE(one),
                        GPX_VALUE(one),
                        GPX_RESIDENT_HALO(h->arrays[0], 1, GPX_EDGE_WRAP),
                        GPX_RESIDENT(h->arrays[1])};
    gpx_arg numbers[] = {GPX_COUNT, GPX_PASS, GPX_RESIDENT(h->arrays[1])};
    gpx_arg sums[] = {GPX_COUNT, GPX_RESIDENT_IN(h->arrays[1]), GPX_SUM_INTO(h->table, GPX_TYPE_UINT64)};
    GPX_TRY(gpx_loop_create(h->group, loop));
    GPX_TRY(gpx_loop_add(*loop, &(gpx_job){GPX_JOB(SMALL, sweeps), .kernel = sweep}));
    GPX_TRY(gpx_loop_add(*loop, &(gpx_job){GPX_JOB(SMALL, numbers), .kernel = number}));
    GPX_TRY(gpx_loop_add(*loop, &(gpx_job){GPX_JOB(SMALL, sums), .kernel = sum}));
    return gpx_loop_add_swap(*loop, h->arrays[0], h->arrays[1]);
}

/* A second try meets the loop and its batches as the failed one left them. */
gpx_status run_loop(handles *h) {
    caller_memory *m = h->memory;
    gpx_array_layout total = {sizeof total, 1, sizeof m->result, .flags = GPX_ARRAY_REPLICATED};
    GPX_TRY(scatter_arrays(h));
    MAKE(h->table, gpx_array_create(h->group, &total, &h->table));
    if (!h->loop) {
        gpx_loop *made = NULL;
        gpx_status status = make_loop(h, &made);
        if (status != GPX_OK) {
            gpx_loop_release(made);
            return status;
        }
        h->loop = made;
    }
    GPX_TRY(gpx_loop_run(h->loop, &(gpx_loop_options){sizeof(gpx_loop_options), 1, .first_pass = 5}, NULL));
    GPX_TRY(gpx_gather(h->table, &m->result));
    for (size_t i = 0; i < SMALL; i++)
        m->result -= (uint32_t)(3 * stencil(m->x[(i + SMALL - 1) % SMALL], m->x[i], m->x[(i + 1) % SMALL]) + 5);
    assert_int_equal(m->result, 0);
    return GPX_OK;
}

/* Rows of one element each, so that it can be looked up in. Gathering it makes its shards move. */
gpx_status run_with_gathered_array(handles *h) {
    caller_memory *m = h->memory;
    for (uint32_t row = 0; row <= SMALL; row++)
        m->offsets[row] = row;
    gpx_array_layout layout = {sizeof layout, SMALL, sizeof(uint32_t), .offsets = m->offsets,
                               .offset_type = GPX_TYPE_UINT32};
    renew(m, SMALL);
    MAKE(h->table, gpx_array_create(h->group, &layout, &h->table));
    GPX_TRY(gpx_scatter(h->table, m->x));
    return look_up(h, (gpx_arg)GPX_GATHERED(h->table));
}

gpx_status lend_shard(handles *h) {
    gpx_shard shard = {sizeof shard};
    MAKE(h->streams[0], gpx_stream_acquire(gpx_group_device(h->group, 0), 0, &h->streams[0]));
    GPX_TRY(gpx_array_borrow(h->table, 0, h->streams[0], GPX_BORROW_TO_WRITE, &shard));
    return gpx_array_give_back(h->table, 0, h->streams[0]);
}
