/* What libgpx takes besides time: CPU when idle, pinned memory, and memory as the work grows. */
#include "targets/cases.h"

#include <glob.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static void run_scale_job(setup *run, size_t bytes) {
    map job = scale_job(run, shared_pageable(run, bytes), bytes, NULL);
    contender once = map_with_libgpx(&job);
    take_turn(&once);
}

/* Linux's number for the CPU clock of a thread, which pthread_getcpuclockid gives only for a pthread_t. */
static clockid_t clock_of_thread(long id) {
    return (clockid_t)(-8 * (id + 1) + 6);
}

static double cpu_seconds_of_libgpx_threads(void) {
    static const char folder[] = "/proc/self/task/";
    glob_t names;
    if (glob("/proc/self/task/*/comm", 0, NULL, &names) != 0)
        errx(EXIT_FAILURE, "cannot list %s", folder);
    double seconds = 0;
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "r");
        bool is_ours = file && fgets(name, sizeof name, file) && strncmp(name, "gpx-", strlen("gpx-")) == 0;
        if (file)
            fclose(file);
        struct timespec used = {0};
        if (is_ours && clock_gettime(clock_of_thread(strtol(names.gl_pathv[i] + strlen(folder), NULL, 10)), &used) != 0)
            err(EXIT_FAILURE, "cannot read the CPU time of a thread");
        seconds += (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
    }
    globfree(&names);
    return seconds;
}

void case_idle(setup *run) {
    puts("ms of CPU time during a job, and in a second from 50 ms after it");
    double at_start = cpu_seconds_of_libgpx_threads();
    run_scale_job(run, run->size);
    usleep(50000);
    double after_job = cpu_seconds_of_libgpx_threads();
    clock_t process = clock();
    sleep(1);
    process = clock() - process;
    print_figure("libgpx's threads, during the job", 1e3 * (after_job - at_start), FOR_INFORMATION);
    print_figure("libgpx's threads, idle", 1e3 * (cpu_seconds_of_libgpx_threads() - after_job), at_most(run, 0));
    print_figure("the process with the driver's threads, idle", 1e3 * (double)process / CLOCKS_PER_SEC,
                 FOR_INFORMATION);
}

void case_memory(setup *run) {
    puts("jobs from malloc memory, each run twice");
    uint64_t allocations = 0, loads = 0;
    for (size_t bytes = MAX(run->size / 1024, 4 * KIB); bytes <= 4 * run->size; bytes *= 16) {
        run_scale_job(run, bytes);
        gpx_device_stats first = stats_of(run->device);
        run_scale_job(run, bytes);
        gpx_device_stats second = stats_of(run->device);
        allocations += second.allocations - first.allocations;
        loads += second.module_loads - first.module_loads;
        char name[64];
        snprintf(name, sizeof name, "MiB pinned after the job over %s", bytes_text(bytes).text);
        print_figure(name, (double)second.staging_bytes / MIB, (target){AT_MOST, 128});
    }
    print_figure("device allocations in the second runs", (double)allocations, (target){AT_MOST, 0});
    print_figure("module loads in the second runs", (double)loads, (target){AT_MOST, 0});
}

/* Some number of chunks, modules or streams, and the heap that the process has gained while it holds them. */
typedef struct load {
    setup *run;
    size_t count;
    size_t seen; /* of them, by the library's own account */
    double heap_before, heap_gain;
} load;

enum { CHUNK_ITEMS = 64 };

static double heap_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static void prepare_load(void *state) {
    load *self = state;
    require(gpx_group_trim(self->run->group));
    self->seen = 0;
    self->heap_before = heap_in_use();
}

static void sample_heap(load *self) {
    self->heap_gain = heap_in_use() - self->heap_before;
}

static bool check_load(void *state) {
    const load *self = state;
    return self->seen == self->count;
}

static gpx_status count_chunk(const gpx_chunk *chunk, void *state) {
    (void)chunk;
    load *self = state;
    if (++self->seen == self->count / 2)
        sample_heap(self);
    return GPX_OK;
}

static void prepare_chunks(void *state) {
    load *self = state;
    size_t bytes = self->count * CHUNK_ITEMS * sizeof(float);
    poison(shared_pageable(self->run, bytes).y, bytes);
    self->seen = 0;
    self->heap_before = heap_in_use();
}

static void run_chunks(void *state) {
    load *self = state;
    arrays host = self->run->pageable;
    gpx_arg args[] = {GPX_IN(host.x), GPX_OUT(host.y), {GPX_ARG_COUNT, .size = 8}};
    require(gpx_scatter_gather(self->run->group,
                               &(gpx_job){GPX_JOB(self->count * CHUNK_ITEMS, args), .kernel = self->run->scale,
                                          .done = count_chunk, .user = self, .chunk_items = CHUNK_ITEMS}));
}

static bool check_chunks(void *state) {
    const load *self = state;
    return check_load(state) && follows_input(self->run->pageable.y, self->count * CHUNK_ITEMS, 2, 1);
}

static void run_modules(void *state) {
    load *self = state;
    gpx_device *device = self->run->device;
    gpx_module **modules = allocate(self->count * sizeof *modules);
    char *path = beside_program("kernels.ptx");
    uint64_t before = stats_of(device).module_loads;
    for (size_t i = 0; i < self->count; i++) {
        require(gpx_module_from_file(path, &modules[i]));
        function_on(device, kernel_named(modules[i], "scale"));
    }
    self->seen = stats_of(device).module_loads - before;
    sample_heap(self);
    for (size_t i = 0; i < self->count; i++)
        gpx_module_release(modules[i]);
    free(path);
    free(modules);
}

static void run_streams(void *state) {
    load *self = state;
    gpx_device *device = self->run->device;
    gpx_stream **streams = allocate(self->count * sizeof *streams);
    uint64_t before = stats_of(device).streams_created;
    for (size_t i = 0; i < self->count; i++)
        require(gpx_stream_acquire(device, 0, &streams[i]));
    self->seen = stats_of(device).streams_created - before;
    sample_heap(self);
    for (size_t i = 0; i < self->count; i++)
        gpx_stream_release(streams[i]);
    free(streams);
}

static void race_growth(setup *run, contender kind, size_t count) {
    if (is_simulated(run))
        count /= 10;
    load loads[] = {{run, count}, {run, 10 * count}};
    contender all[] = {kind, kind};
    all[0].state = &loads[0];
    all[1].state = &loads[1];
    race(all, COUNT_OF(all), run->rounds, NULL);
    for (int i = 0; i < COUNT_OF(all); i++)
        printf("%s%zu %s %s, %+.0f KiB", i == 0 ? "  " : " | ", loads[i].count, kind.name,
               seconds_text(time_of(&all[i]).median).text, loads[i].heap_gain / KIB);
    printf(" | ratio");
    print_spread(ratio_of(&all[1], &all[0]), FOR_INFORMATION);
}

void case_growth(setup *run) {
    puts("time, and heap gained with the driver's included; a ratio of 10 is linear");
    race_growth(run, (contender){"chunks", NULL, prepare_chunks, run_chunks, check_chunks}, 1000);
    race_growth(run, (contender){"modules", NULL, prepare_load, run_modules, check_load}, 30);
    race_growth(run, (contender){"streams", NULL, prepare_load, run_streams, check_load}, 100);
}
