/* A partition is a green context's streams. The green context is never made current: only one thread could have it. */
#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct split {
    unsigned flags, least_multiprocessors;
    unsigned multiprocessors; /* in each group; 0 if no split was found */
} split;

static bool driver_has_partitions(void) {
    return gpx_cuda.cuDeviceGetDevResource && gpx_cuda.cuDevSmResourceSplitByCount &&
           gpx_cuda.cuDevResourceGenerateDesc && gpx_cuda.cuGreenCtxCreate && gpx_cuda.cuGreenCtxDestroy &&
           gpx_cuda.cuGreenCtxStreamCreate;
}

/* The driver rounds a group's size up, and may then make fewer groups than division predicts. So ask for ever smaller
 * ones until there are enough. Improves `best` if that gives larger groups. */
static gpx_status try_splits(const gpx_device *device, const CUdevResource *all, unsigned count, unsigned flags,
                             CUdevResource *groups, split *best) {
    for (unsigned size = all->sm.smCount / count; size > best->multiprocessors; size--) {
        unsigned made = count;
        CUresult result = gpx_cuda.cuDevSmResourceSplitByCount(groups, &made, all, NULL, flags, size);
        if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)
            continue;
        GPX_TRY(gpx_driver_result(result, "cuDevSmResourceSplitByCount", device->name));
        if (made == count)
            *best = (split){flags, size, groups[0].sm.smCount};
    }
    return GPX_OK;
}

static gpx_status find_groups(const gpx_device *device, unsigned count, CUdevResource *groups) {
    CUdevResource all = {0};
    GPX_TRY(GPX_DRIVER_CALL(device->name, cuDeviceGetDevResource, device->context->gpu, &all, CU_DEV_RESOURCE_TYPE_SM));
    split best = {0};
    GPX_TRY(try_splits(device, &all, count, 0, groups, &best));
    GPX_TRY(try_splits(device, &all, count, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, groups, &best));
    if (best.multiprocessors == 0)
        return GPX_FAIL(GPX_ERROR_INVALID, "the %d multiprocessors of %s cannot be cut into %u partitions",
                        device->multiprocessors, device->name, count);
    /* All from one split: the groups of separate splits overlap. */
    return GPX_DRIVER_CALL(device->name, cuDevSmResourceSplitByCount, groups, &count, &all, NULL, best.flags,
                           best.least_multiprocessors);
}

static gpx_status create_part(gpx_device *device, CUdevResource *group, int position, gpx_device **part) {
    CUdevResourceDesc description;
    GPX_TRY(GPX_DRIVER_CALL(device->name, cuDevResourceGenerateDesc, &description, group, 1));
    GPX_TRY(gpx_device_create_part(device, part));
    (*part)->multiprocessors = (int)group->sm.smCount;
    snprintf((*part)->name, sizeof(*part)->name, "partition %d of %s", position, device->context->name);
    return GPX_DRIVER_CALL(device->name, cuGreenCtxCreate, &(*part)->green, description, device->context->gpu,
                           CU_GREEN_CTX_DEFAULT_STREAM);
}

gpx_status gpx_device_partition(gpx_device *device, int count, gpx_device **parts) {
    GPX_REQUIRE(parts);
    for (int i = 0; i < count; i++)
        parts[i] = NULL;
    GPX_REQUIRE(device);
    GPX_ENTER(device->context);
    if (!driver_has_partitions())
        return GPX_FAIL(GPX_ERROR_UNSUPPORTED,
                        "%s: partitions need the green contexts of CUDA 12.5, which this %d.%d "
                        "driver lacks",
                        device->name, gpx_driver_major(), gpx_driver_minor());
    if (device->green || !device->retains_primary)
        return GPX_FAIL(GPX_ERROR_INVALID, "%s: only a whole device from gpx_device_open can be partitioned",
                        device->name);
    if (count < 1 || count > device->multiprocessors)
        return GPX_FAIL(GPX_ERROR_INVALID, "the %d multiprocessors of %s cannot be cut into %d partitions",
                        device->multiprocessors, device->name, count);

    CUdevResource *groups = calloc((size_t)count, sizeof *groups);
    if (!groups)
        return GPX_OUT_OF_HOST_MEMORY("partitions");
    gpx_status status = find_groups(device, (unsigned)count, groups);
    for (int i = 0; i < count && status == GPX_OK; i++)
        status = create_part(device, &groups[i], i, &parts[i]);
    free(groups);
    for (int i = 0; i < count && status != GPX_OK; i++) {
        gpx_device_release(parts[i]);
        parts[i] = NULL;
    }
    return status;
}
