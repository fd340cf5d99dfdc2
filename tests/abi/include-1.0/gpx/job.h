/* Scatter/gather: one call that runs a kernel over host arrays on all the devices of a group.
 *
 * The job's items are cut into chunks. Each is uploaded, computed and downloaded, and these stages of different chunks
 * overlap. Devices take chunks as they get through them, so unequal GPUs finish together and a job may be larger than
 * their memory. */
#ifndef GPX_JOB_H
#define GPX_JOB_H

#include <gpx/arg.h>
#include <gpx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a callback is told. It and all that it points to are borrowed until the callback returns. */
typedef struct gpx_chunk {
    uint64_t struct_size;
    uint64_t first;
    uint64_t count;
    gpx_device *device;
    gpx_stream *stream; /* in `body`: where to queue the work; in `done`: NULL */
    /* Per argument. For a value, count or first: its host address. For the others, in `body`: the device address that a
     * kernel would get. In `done`: the same place on the host, in `to` if there is one, else in `from`, else NULL; for
     * a partial, the chunk's own; for variable output, where the chunk's elements start. */
    void *const *data;
    void **params;     /* in `body`: the same arguments, ready for gpx_launch; in `done`: NULL */
    uint64_t position; /* of `device` in the group */
} gpx_chunk;

enum {
    /* One chunk per device, in group order, as far as the items go round. Each must fit its device. */
    GPX_JOB_EVEN_SPLIT = 1,
    /* Returns once the job is queued; later calls on the group are ordered after it. Takes only resident arrays,
     * values, count and first, and no `done`. */
    GPX_JOB_ASYNC = 2,
    /* As GPX_LAUNCH_FOREIGN_POINTERS, for the values that the job gives its `kernel`. */
    GPX_JOB_FOREIGN_POINTERS = 4,
};

typedef struct gpx_job {
    uint64_t struct_size;
    uint64_t items;
    const gpx_arg *args;
    uint32_t arg_count; /* at most 1024 */
    uint32_t arg_size;  /* sizeof(gpx_arg) */
    /* Launched for each chunk along x, with `args` as its parameters, among them a GPX_ARG_COUNT. Or: */
    gpx_kernel *kernel;
    /* Queues a chunk's work on its stream, with its context current. Calls for different devices may run at the same
     * time, on any thread; those for one device never do. */
    gpx_status (*body)(const gpx_chunk *chunk, void *user);
    /* Optional: the chunk's results are on the host. Runs on the calling thread, in item order, with no lock held. */
    gpx_status (*done)(const gpx_chunk *chunk, void *user);
    void *user;
    /* The threads that `kernel` gets per item, 0: one. With `body`, a hint at how many items fill a GPU. */
    uint64_t item_threads;
    /* Not 0: chunks start exactly at its multiples, and where a resident array's shard starts. With 0, a partial
     * and no GPX_JOB_EVEN_SPLIT, the cuts depend only on the job and the group's `device_memory_limit`, so a reduction
     * gives the same bits on any number of like GPUs; over a resident array, on up to 48. */
    uint64_t chunk_items;
    /* Not 0: chunks start only at its multiples. The shards of a resident array need not, and the job is then refused:
     * make such an array of larger items instead. */
    uint64_t align_items;
    uint64_t flags;         /* GPX_JOB_* */
    uint32_t block_threads; /* the threads in a block of `kernel`; 0: 256, or the most that the kernel allows */
    uint32_t shared_bytes;  /* dynamic shared memory for each block of `kernel` */
} gpx_job;

// clang-format off
/* The first fields of a gpx_job over `n` items. Does not compile unless `list` is an array. */
#define GPX_JOB(n, list) .struct_size = sizeof(gpx_job), .items = (uint64_t)(n), .args = (list), \
    .arg_count = sizeof(char[sizeof(list) < sizeof(gpx_arg) ? -1 : (int)(sizeof(list) / sizeof(gpx_arg))]), \
    .arg_size = sizeof(gpx_arg)
// clang-format on

/* Runs the job and waits for it. A job of no items runs nothing: its reductions are their identities, and its variable
 * outputs are empty.
 *
 * A job that is wrong is refused before any work, with the caller's memory untouched. No output may overlap another
 * argument, except an input with the same items and no halo; separate fields of one array of structs are fine.
 *
 * A callback must return, not throw or jump out. Anything but GPX_OK stops the job, and is returned. After any failure
 * the first error is the one reported, exactly the chunks that `done` was given are known to be complete, and nothing
 * touches the caller's memory once the call has returned.
 *
 * Errors: GPX_ERROR_INVALID, with the argument's position; GPX_ERROR_NO_MEMORY if the smallest possible chunk fits
 * on no device, or not on one that has a share of its own; GPX_ERROR_OVERFLOW; GPX_ERROR_BUSY; and those of gpx_launch.
 */
GPX_API gpx_status gpx_scatter_gather(gpx_group *group, const gpx_job *job);

#ifdef __cplusplus
}
#endif
#endif
