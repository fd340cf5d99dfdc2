/* Arrays that stay on a group's devices between jobs.
 *
 * Each device holds one run of the items, its shard. Arrays of one group and one length are cut at the same places, and
 * jobs on them follow those cuts. */
#ifndef GPX_ARRAY_H
#define GPX_ARRAY_H

#include <gpx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GPX_ARRAY_REPLICATED = 1 }; /* whole on every device, and read-only to jobs */

typedef struct gpx_array_layout {
    uint64_t struct_size;
    uint64_t items;
    uint64_t item_size;
    uint64_t halo_before; /* room for the largest halo that a job will ask for */
    uint64_t halo_after;
    uint64_t flags; /* GPX_ARRAY_* */
} gpx_array_layout;

/* Makes an array of zeros, which keeps its group alive. Errors: GPX_ERROR_BUSY. */
GPX_API gpx_status gpx_array_create(gpx_group *group, const gpx_array_layout *layout, gpx_array **array);

/* Gives the layout that the array was made with. Needs no turn, so a job's callback may ask. */
GPX_API gpx_status gpx_array_get_layout(const gpx_array *array, gpx_array_layout *layout);

/* Fills the array from packed items on the host, after the jobs queued so far, and waits. Errors: GPX_ERROR_BUSY. */
GPX_API gpx_status gpx_scatter(gpx_array *array, const void *from);

/* Copies the array to the host, after the jobs queued so far, and waits. Errors: GPX_ERROR_BUSY. */
GPX_API gpx_status gpx_gather(gpx_array *array, void *to);

/* Releases the array. Jobs that are running or queued on it complete first. */
GPX_API void gpx_array_release(gpx_array *array);

#ifdef __cplusplus
}
#endif
#endif
