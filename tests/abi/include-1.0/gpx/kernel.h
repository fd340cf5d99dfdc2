/* Modules, kernels and launches. A module is loaded once into each context that uses it, at the first use. */
#ifndef GPX_KERNEL_H
#define GPX_KERNEL_H

#include <gpx/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies PTX, a cubin or a fatbin of at most 1 GiB. PTX needs no closing NUL. Does not load the driver.
 * Errors: GPX_ERROR_IMAGE if the bytes are none of these, or are cut short. */
GPX_API gpx_status gpx_module_from_image(const void *image, size_t size, gpx_module **module);

/* Reads an image from a file. A file whose name ends in ".cu" is CUDA C, as for gpx_module_from_source, and may include
 * the files beside it. Errors: GPX_ERROR_NOT_FOUND if the file cannot be read, and those of the other two forms. */
GPX_API gpx_status gpx_module_from_file(const char *path, gpx_module **module);

/* Copies CUDA C and its NVRTC options, a list that ends with NULL and may be NULL itself. It is compiled once for each
 * architecture that uses it, so its errors show at gpx_module_load or at the first use. It may include the headers of
 * NVRTC's toolkit, but not the C library's.
 * Errors: GPX_ERROR_UNSUPPORTED if NVRTC is not installed. */
GPX_API gpx_status gpx_module_from_source(const char *source, const char *const *options, gpx_module **module);

/* Loads the module now, unless it is loaded. A load waits for the kernels that are running on the device. Threads that
 * race cause one load, and other devices and modules do not wait for it. A failed load is tried again at the next use.
 * Errors: GPX_ERROR_IMAGE and GPX_ERROR_COMPILE, with the compiler's log. */
GPX_API gpx_status gpx_module_load(gpx_module *module, gpx_device *device);

/* Finds a __device__ or __constant__ variable, which lives as long as both the module and the device. `address` or
 * `size` may be NULL. Errors: GPX_ERROR_NOT_FOUND, and those of gpx_module_load. */
GPX_API gpx_status gpx_module_global(gpx_module *module, gpx_device *device, const char *name, void **address,
                                     size_t *size);

/* Names a kernel. The module owns the handle, and gives the same one for the same name. Nothing is loaded yet, so a
 * wrong name shows as GPX_ERROR_NOT_FOUND at the first use. */
GPX_API gpx_status gpx_module_kernel(gpx_module *module, const char *name, gpx_kernel **kernel);

/* The kernel's CUfunction in the device's context, borrowed for as long as both the module and the device live. After
 * the first use it takes no lock. Errors: GPX_ERROR_NOT_FOUND, and those of gpx_module_load. */
GPX_API gpx_status gpx_kernel_function(gpx_kernel *kernel, gpx_device *device, struct CUfunc_st **function);

/* Unloads the module from every device, which waits for the kernels queued there, and ends its kernels' handles. No
 * other call may be using the module. */
GPX_API void gpx_module_release(gpx_module *module);

enum {
    /* Lets parameters look like addresses in another GPU's memory: for kernels that read a peer on purpose, or take
     * numbers that may equal such an address. */
    GPX_LAUNCH_FOREIGN_POINTERS = 1,
};

/* The size of a launch: give `grid` and `block`, or `threads`. An x of 0 launches nothing, and a y or z of 0 reads
 * as 1. This struct will never grow. */
typedef struct gpx_shape {
    uint64_t threads[3]; /* rounded up to whole blocks; the library picks a `block` that is left 0 */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes; /* dynamic shared memory; the library opts in to large amounts itself */
    uint32_t flags;        /* GPX_LAUNCH_* */
} gpx_shape;

/* Queues the kernel on the stream's device. `params` points to each parameter's value, as for cuLaunchKernel, and is
 * read before the call returns.
 * Errors: those of gpx_kernel_function; GPX_ERROR_INVALID if the shape is past a limit of the device or the kernel.
 * From CUDA 12.4, also if a parameter is too narrow for the count or first of the stream's chunk, or is a pointer
 * that gpx_alloc gave on another GPU. An address further into such memory is refused only if it is over 2^44, since a
 * lower one may be a number. */
GPX_API gpx_status gpx_launch(gpx_stream *stream, gpx_kernel *kernel, const gpx_shape *shape, void **params);

#ifdef __cplusplus
}
#endif
#endif
