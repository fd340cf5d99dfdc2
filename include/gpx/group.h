/* Groups: the devices that run a job together.
 *
 * Calls on a group from several threads take turns in order of arrival, and cannot be cancelled by pthread_cancel. From
 * a job's callback, every call that would need a turn, on any group, returns GPX_ERROR_BUSY. */
#ifndef GPX_GROUP_H
#define GPX_GROUP_H

#include <gpx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpx_group_options {
    uint64_t struct_size;
    /* At most 256, each once. NULL: those in the variable GPX_DEVICES, else every device that can be opened. */
    gpx_device *const *devices;
    uint32_t device_count;
    /* The most threads that copy for a job, the caller included. 0: the variable GPX_HOST_THREADS, else as many as
     * there are CPUs that the process may use. A job with a `body` has at least one for each device. */
    uint32_t host_threads;
    /* The most bytes that jobs keep on each device, resident arrays and loops aside. 0: the library chooses. */
    uint64_t device_memory_limit;
} gpx_group_options;

/* Opens a group, which holds its own counts of the devices. `options` may be NULL. The default group skips a device
 * that is busy, full or broken, but a device that is named must open. Errors: those of gpx_device_select and
 * gpx_device_open; GPX_ERROR_INVALID if a variable is wrong, or GPX_TRACE names a file that cannot be written or is
 * another process's.
 */
GPX_API gpx_status gpx_group_open(const gpx_group_options *options, gpx_group **group);

/* How many devices the group has, or 0 for NULL. */
GPX_API int gpx_group_size(const gpx_group *group);

/* One of the devices, borrowed for as long as the group is held, or NULL if there is none at that position. */
GPX_API gpx_device *gpx_group_device(const gpx_group *group, int position);

/* Why devices were skipped, a line for each, or "" if none was. The group owns the text. */
GPX_API const char *gpx_group_skipped(const gpx_group *group);

/* Waits for the group's GPX_JOB_ASYNC jobs and its tasks. Each task keeps its own status. Errors: GPX_ERROR_BUSY. */
GPX_API gpx_status gpx_group_sync(gpx_group *group);

/* Sets the first `size` bytes of a __constant__ or __device__ variable, named as for gpx_module_global, on all the
 * group's devices. It waits for the group's jobs and tasks so far, which see the old value; later ones see the new one.
 * `from` is host memory, and is free on return. A GPU has one copy of the variable, so other groups and streams that
 * use the module there must be idle. Errors: GPX_ERROR_INVALID if the variable is smaller; GPX_ERROR_BUSY; and those of
 * gpx_module_global. These leave it as it was. */
GPX_API gpx_status gpx_group_set_global(gpx_group *group, gpx_module *module, const char *name, const void *from,
                                        size_t size);

/* Waits for its tasks, frees the device memory that the group keeps for its next job, and trims its devices. Errors:
 * GPX_ERROR_BUSY. */
GPX_API gpx_status gpx_group_trim(gpx_group *group);

/* Releases the group, which lives on while an array, a task or a running job needs it. Queued jobs complete. */
GPX_API void gpx_group_release(gpx_group *group);

#ifdef __cplusplus
}
#endif
#endif
