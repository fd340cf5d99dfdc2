/* What the tests of jobs share. All that these functions give out is released when the case ends. */
#ifndef GPX_TESTS_FIXTURE_H
#define GPX_TESTS_FIXTURE_H

#include "jobs/random_job.h"
#include "jobs/reference.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As TEST, with the fixture's teardown. */
#define JOB_TEST(name) TEST_WITH(name, end_case)

/* For callbacks and threads, which cannot assert: that would jump out of the library. */
#define WRONG_UNLESS(condition)                                                     \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            return GPX_ERROR_CANCELLED;                                             \
        }                                                                           \
    } while (0)

int end_case(void **state);

/* Returns the handle. */
void *release_at_end(void *handle, void (*release)(void *));

enum { MOST_DEVICES = 9 };

/* How many devices a group can have here, up to MOST_DEVICES. A lone GPU is divided into partitions. */
int most_devices(void);
void need_devices(int count);
bool devices_are_partitions(void);
gpx_device *device_at(int position);

/* A group of the first `size` devices, or of all if there are fewer. */
gpx_group *open_group(int size);
gpx_group *open_group_with(int size, gpx_group_options options);
gpx_group *open_limited_group(int size, uint64_t device_memory_limit);

/* For a case that counts on a repeated job being shared out as the first one was. */
gpx_group *open_group_that_never_learns(int size);

/* Of whole GPUs, never partitions. */
gpx_group *open_default_group(void);

/* Room for `halo` items on either side. Filled from `contents` unless that is NULL. */
gpx_array *make_array(gpx_group *group, uint64_t items, uint64_t item_size, uint64_t halo, const void *contents);
gpx_array *make_array_with(gpx_group *group, gpx_array_layout layout, const void *contents);
gpx_array *make_replicated(gpx_group *group, uint64_t items, uint64_t item_size, const void *contents);

gpx_loop *make_loop(gpx_group *group);

/* Releases a group, an array or a loop now. */
void release_early(void *handle);

/* Leaves its release to the caller. */
void take_over(void *handle);

/* The module of kernels.cu, and a kernel of it. */
gpx_module *job_module(void);
gpx_kernel *kernel_named(const char *name);

/* Host memory on pages of its own. */
void *zeros(size_t size);
void *random_bytes(size_t size);
uint32_t *random_words(size_t count);
void *copy_of(const void *bytes, size_t size);
void *pin(void *pointer, size_t size);

/* The counters of a group's devices, added up. */
gpx_device_stats group_stats(const gpx_group *group);

/* What they have gained since `before`. */
gpx_device_stats group_stats_since(const gpx_group *group, gpx_device_stats before);

void assert_all_equal(const uint32_t *words, size_t count, uint32_t expected);

/* Runs the kernel `affine` over random words, and checks the result. */
void assert_group_works(gpx_group *group);
void assert_affine(const uint32_t *y, const uint32_t *x, size_t count, uint32_t add);

/* Runs the kernel `stencil`. `job` gives the items and the options, and `width` the words in an item. */
gpx_status run_stencil(gpx_group *group, gpx_job job, uint32_t width, gpx_arg input, gpx_arg output);

/* A body that copies argument 0 to argument 1, which moves many bytes at little cost to the simulator. The job's `user`
 * points to a copy_plan. */
typedef struct copy_plan {
    uint64_t item_size;
    int64_t shift; /* item i of the output is item i + shift of the input */
} copy_plan;

gpx_status copy_on_device(const gpx_chunk *chunk, void *user);

/* Copies `size` bytes, a multiple of 4, by such a job. Any thread may call it. */
gpx_status copy_by_job(gpx_group *group, void *to, const void *from, size_t size);
void assert_job_copies(gpx_group *group, size_t size);

/* A body that launches the kernel in `user`, with a thread for each item. */
gpx_status launch_chunk(const gpx_chunk *chunk, void *kernel);

/* Of a thread of this process, by its id. */
bool is_asleep(int thread);

/* The chunks that `done` was given. */
typedef struct chunk_log {
    size_t count;
    gpx_chunk chunks[4096];
} chunk_log;

/* Runs the job, which must have no `user`, and checks that its chunks cover the items in order. */
const chunk_log *run_logged(gpx_group *group, gpx_job job);

#endif
