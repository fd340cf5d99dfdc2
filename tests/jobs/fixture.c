#include "jobs/fixture.h"

typedef struct owned {
    void *handle;
    void (*release)(void *handle);
} owned;

enum { PARTITIONS = 8 };

static owned belongings[1024];
static size_t belonging_count;
static gpx_device *partitions[PARTITIONS];
static gpx_module *module;
static test_random data_source;

void *release_at_end(void *handle, void (*release)(void *)) {
    while (belonging_count > 0 && !belongings[belonging_count - 1].handle)
        belonging_count--;
    assert_true(belonging_count < COUNT_OF(belongings));
    belongings[belonging_count++] = (owned){handle, release};
    return handle;
}

static owned disown(void *handle) {
    for (size_t i = belonging_count; i-- > 0;) {
        owned found = belongings[i];
        if (found.handle == handle) {
            belongings[i].handle = NULL;
            return found;
        }
    }
    test_fail("the fixture does not own %p", handle);
}

void release_early(void *handle) {
    disown(handle).release(handle);
}

void take_over(void *handle) {
    disown(handle);
}

int end_case(void **state) {
    if (test_is_simulated())
        test_sim()->set_paused(GPX_SIM_ALL, false);
    while (belonging_count > 0) {
        owned last = belongings[--belonging_count];
        if (last.handle)
            last.release(last.handle);
    }
    data_source.state = 0;
    gpx_module_release(module);
    module = NULL;
    for (int i = 0; i < PARTITIONS; i++) {
        gpx_device_release(partitions[i]);
        partitions[i] = NULL;
    }
    return test_teardown(state);
}

bool devices_are_partitions(void) {
    if (test_device_count() == 1 && !partitions[0]) {
        gpx_status status = gpx_device_partition(test_device(0), PARTITIONS, partitions);
        if (status != GPX_ERROR_UNSUPPORTED && status != GPX_ERROR_INVALID)
            assert_ok(status);
    }
    return partitions[0] != NULL;
}

int most_devices(void) {
    int count = devices_are_partitions() ? PARTITIONS : test_device_count();
    return count < MOST_DEVICES ? count : MOST_DEVICES;
}

void need_devices(int count) {
    if (most_devices() < count)
        test_skip("more devices or partitions");
}

gpx_device *device_at(int position) {
    return devices_are_partitions() ? partitions[position] : test_device(position);
}

static void release_group(void *group) {
    gpx_group_release(group);
}

gpx_group *open_group_with(int size, gpx_group_options options) {
    gpx_device *devices[MOST_DEVICES];
    options.struct_size = sizeof options;
    options.devices = devices;
    for (int i = 0; i < size && i < most_devices(); i++)
        devices[options.device_count++] = device_at(i);
    gpx_group *group;
    assert_ok(gpx_group_open(&options, &group));
    return release_at_end(group, release_group);
}

gpx_group *open_group(int size) {
    return open_group_with(size, (gpx_group_options){0});
}

gpx_group *open_limited_group(int size, uint64_t device_memory_limit) {
    return open_group_with(size, (gpx_group_options){.device_memory_limit = device_memory_limit});
}

gpx_group *open_group_that_never_learns(int size) {
    assert_int_equal(setenv("GPX_LEARN", "0", 1), 0);
    gpx_group *group = open_group(size);
    assert_int_equal(unsetenv("GPX_LEARN"), 0);
    return group;
}

gpx_group *open_default_group(void) {
    gpx_group *group;
    assert_ok(gpx_group_open(NULL, &group));
    return release_at_end(group, release_group);
}

static void release_array(void *array) {
    gpx_array_release(array);
}

gpx_array *make_array_with(gpx_group *group, gpx_array_layout layout, const void *contents) {
    layout.struct_size = sizeof layout;
    gpx_array *array;
    assert_ok(gpx_array_create(group, &layout, &array));
    release_at_end(array, release_array);
    if (contents)
        assert_ok(gpx_scatter(array, contents));
    return array;
}

gpx_array *make_array(gpx_group *group, uint64_t items, uint64_t item_size, uint64_t halo, const void *contents) {
    gpx_array_layout layout = {.items = items, .item_size = item_size, .halo_before = halo, .halo_after = halo};
    return make_array_with(group, layout, contents);
}

static void release_loop(void *loop) {
    gpx_loop_release(loop);
}

gpx_loop *make_loop(gpx_group *group) {
    gpx_loop *loop;
    assert_ok(gpx_loop_create(group, &loop));
    return release_at_end(loop, release_loop);
}

gpx_module *job_module(void) {
    if (!module)
        module = test_module("jobs/kernels.ptx");
    return module;
}

gpx_kernel *kernel_named(const char *name) {
    return test_kernel(job_module(), name);
}

void *zeros(size_t size) {
    return release_at_end(allocate_pages(size), free);
}

void *random_bytes(size_t size) {
    void *bytes = zeros(size);
    test_random_fill(&data_source, bytes, size);
    return bytes;
}

uint32_t *random_words(size_t count) {
    return random_bytes(count * sizeof(uint32_t));
}

void *copy_of(const void *bytes, size_t size) {
    return memcpy(zeros(size), bytes, size);
}

static void unpin(void *pointer) {
    gpx_host_unpin(pointer);
}

void *pin(void *pointer, size_t size) {
    assert_ok(gpx_host_pin(device_at(0), pointer, size));
    return release_at_end(pointer, unpin);
}

gpx_device_stats group_stats(const gpx_group *group) {
    gpx_device_stats total = {0};
    for (int i = 0; i < gpx_group_size(group); i++) {
        gpx_device_stats stats = test_stats(gpx_group_device(group, i));
        total.module_loads += stats.module_loads;
        total.streams_created += stats.streams_created;
        total.chunks += stats.chunks;
        total.items += stats.items;
        total.bytes_uploaded += stats.bytes_uploaded;
        total.bytes_downloaded += stats.bytes_downloaded;
        total.bytes_from_peers += stats.bytes_from_peers;
        total.bytes_relayed += stats.bytes_relayed;
        total.launches += stats.launches;
        total.allocations += stats.allocations;
        total.staging_bytes += stats.staging_bytes;
    }
    return total;
}

gpx_device_stats group_stats_since(const gpx_group *group, gpx_device_stats before) {
    gpx_device_stats gain = group_stats(group);
    gain.module_loads -= before.module_loads;
    gain.streams_created -= before.streams_created;
    gain.chunks -= before.chunks;
    gain.items -= before.items;
    gain.bytes_uploaded -= before.bytes_uploaded;
    gain.bytes_downloaded -= before.bytes_downloaded;
    gain.bytes_from_peers -= before.bytes_from_peers;
    gain.bytes_relayed -= before.bytes_relayed;
    gain.launches -= before.launches;
    gain.allocations -= before.allocations;
    gain.staging_bytes -= before.staging_bytes;
    return gain;
}

void assert_affine(const uint32_t *y, const uint32_t *x, size_t count, uint32_t add) {
    for (size_t i = 0; i < count; i++)
        if (y[i] != 3 * x[i] + add)
            test_fail("item %zu of %zu is %u, not %u", i, count, y[i], 3 * x[i] + add);
}

void assert_group_works(gpx_group *group) {
    uint32_t x[300], y[300], add = 7;
    test_random_fill(&data_source, x, sizeof x);
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(add), GPX_IN(x), GPX_OUT(y)};
    assert_ok(gpx_scatter_gather(group, &(gpx_job){GPX_JOB(COUNT_OF(x), args), .kernel = kernel_named("affine")}));
    assert_affine(y, x, COUNT_OF(x), add);
}

gpx_status run_stencil(gpx_group *group, gpx_job job, uint32_t width, gpx_arg input, gpx_arg output) {
    uint32_t before = (uint32_t)input.halo_before, after = (uint32_t)input.halo_after;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(width), GPX_VALUE(before), GPX_VALUE(after), input, output};
    return gpx_scatter_gather(group, &(gpx_job){GPX_JOB(job.items, args), .kernel = kernel_named("stencil"),
                                                .item_threads = width, .chunk_items = job.chunk_items,
                                                .flags = job.flags, .block_threads = 32});
}

gpx_status copy_on_device(const gpx_chunk *chunk, void *user) {
    const copy_plan *plan = user;
    const char *from = (const char *)chunk->data[0] + plan->shift * (int64_t)plan->item_size;
    return gpx_copy(chunk->stream, chunk->data[1], from, chunk->count * plan->item_size);
}

gpx_status copy_by_job(gpx_group *group, void *to, const void *from, size_t size) {
    copy_plan plan = {sizeof(uint32_t)};
    gpx_arg args[] = {GPX_IN((const uint32_t *)from), GPX_OUT((uint32_t *)to)};
    gpx_job job = {GPX_JOB(size / sizeof(uint32_t), args), .body = copy_on_device, .user = &plan};
    return gpx_scatter_gather(group, &job);
}

static gpx_status log_chunk(const gpx_chunk *chunk, void *user) {
    chunk_log *log = user;
    if (log->count == COUNT_OF(log->chunks))
        return GPX_ERROR_CANCELLED;
    log->chunks[log->count++] = *chunk;
    return GPX_OK;
}

const chunk_log *run_logged(gpx_group *group, gpx_job job) {
    chunk_log *log = zeros(sizeof *log);
    job.done = log_chunk;
    job.user = log;
    assert_ok(gpx_scatter_gather(group, &job));
    uint64_t next = 0;
    for (size_t i = 0; i < log->count; i++) {
        assert_int_equal(log->chunks[i].first, next);
        assert_int_not_equal(log->chunks[i].count, 0);
        next += log->chunks[i].count;
    }
    assert_int_equal(next, job.items);
    return log;
}

bool is_asleep(int thread) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool asleep = fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state == 'S';
    fclose(file);
    return asleep;
}

void assert_job_copies(gpx_group *group, size_t size) {
    void *from = random_bytes(size), *to = zeros(size);
    assert_ok(copy_by_job(group, to, from, size));
    assert_same_bytes(to, from, size);
    release_early(to);
    release_early(from);
}

gpx_status launch_chunk(const gpx_chunk *chunk, void *kernel) {
    return gpx_launch(chunk->stream, kernel, &(gpx_shape){.threads = {chunk->count}}, chunk->params);
}

void assert_all_equal(const uint32_t *words, size_t count, uint32_t expected) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != expected)
            test_fail("element %zu of %zu is %u, not %u", i, count, words[i], expected);
}

gpx_array *make_replicated(gpx_group *group, uint64_t items, uint64_t item_size, const void *contents) {
    return make_array_with(group, (gpx_array_layout){0, items, item_size, .flags = GPX_ARRAY_REPLICATED}, contents);
}
