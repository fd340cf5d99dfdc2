#include "kernel/launch.h"

#include "base/arithmetic.h"
#include "device/stream.h"
#include "kernel/parameters.h"

#include <inttypes.h>

enum { WARP_THREADS = 32 };

typedef struct launch {
    const gpx_device *device;
    const gpx_kernel *kernel;
    gpx_function *function;
    uint64_t grid[3], block[3];
} launch;

#define REFUSE(launch, format, ...)                                                                                \
    GPX_FAIL(GPX_ERROR_INVALID, "cannot launch %s on %s: " format, (launch)->kernel->name, (launch)->device->name, \
             __VA_ARGS__)

/* The largest power of two up to `most` that `extent` would fill more than half of. */
static uint64_t block_side(uint64_t extent, uint64_t most) {
    uint64_t side = 1;
    while (side < extent && 2 * side <= most)
        side *= 2;
    return side;
}

/* Keeps a warp or more along x, where neighbouring threads are likely to touch neighbouring memory. */
static void pick_block(launch *plan, const uint64_t *threads) {
    uint64_t total = gpx_min(GPX_DEFAULT_BLOCK_THREADS, plan->function->block_threads);
    plan->block[1] = block_side(threads[1], total / WARP_THREADS);
    plan->block[2] = block_side(threads[2], total / WARP_THREADS / plan->block[1]);
    plan->block[0] = total / plan->block[1] / plan->block[2];
}

static gpx_status read_shape(launch *plan, const gpx_shape *shape) {
    const uint64_t *threads = shape->threads;
    if ((threads[0] | threads[1] | threads[2]) != 0 && (shape->grid[0] | shape->grid[1] | shape->grid[2]) != 0)
        return REFUSE(plan, "the shape has both %s", "`threads` and `grid`");
    if (shape->block[0] == 0 && (shape->grid[0] != 0 || (threads[0] != 0 && (shape->block[1] || shape->block[2]))))
        return REFUSE(plan, "the shape's %s", "block has an x of 0");
    for (int axis = 0; axis < 3; axis++)
        plan->block[axis] = gpx_max(shape->block[axis], 1);
    if (shape->block[0] == 0)
        pick_block(plan, threads);
    for (int axis = 0; axis < 3; axis++) {
        uint64_t blocks = threads[0] != 0 ? gpx_divide_up(threads[axis], plan->block[axis]) : shape->grid[axis];
        plan->grid[axis] = gpx_max(blocks, axis > 0);
    }
    return GPX_OK;
}

static gpx_status check_limits(const launch *plan) {
    const gpx_limits *limits = &plan->device->context->limits;
    for (int axis = 0; axis < 3; axis++) {
        if (plan->grid[axis] > limits->grid[axis])
            return REFUSE(plan, "a grid of %" PRIu64 " blocks in %c is past the limit of %" PRIu32, plan->grid[axis],
                          (char)('x' + axis), limits->grid[axis]);
        if (plan->block[axis] > limits->block[axis])
            return REFUSE(plan, "a block of %" PRIu64 " threads in %c is past the limit of %" PRIu32, plan->block[axis],
                          (char)('x' + axis), limits->block[axis]);
    }
    uint64_t block_threads = plan->block[0] * plan->block[1] * plan->block[2];
    if (block_threads > plan->function->block_threads)
        return REFUSE(plan, "a block of %" PRIu64 " threads is past the kernel's limit of %" PRIu32, block_threads,
                      plan->function->block_threads);
    return GPX_OK;
}

/* With the function's lock held. Other code may have raised the limit as well, so ask before setting it. */
static gpx_status raise_shared_limit(gpx_function *function, const char *where, uint32_t bytes) {
    int allowed;
    GPX_TRY(GPX_DRIVER_CALL(where, cuFuncGetAttribute, &allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            function->handle));
    if (bytes > (uint32_t)allowed)
        GPX_TRY(GPX_DRIVER_CALL(where, cuFuncSetAttribute, function->handle,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes));
    function->allowed_shared_bytes = (uint32_t)gpx_max(bytes, (uint32_t)allowed);
    return GPX_OK;
}

static gpx_status allow_shared_memory(const launch *plan, uint32_t bytes) {
    gpx_function *function = plan->function;
    if (bytes <= function->allowed_shared_bytes)
        return GPX_OK;
    uint32_t limit = plan->device->context->limits.shared_bytes;
    if ((uint64_t)bytes + function->static_shared_bytes > limit)
        return REFUSE(plan,
                      "%" PRIu32 " bytes of dynamic shared memory are past the limit of %" PRIu32
                      ", which is the device's %" PRIu32 " less the kernel's static ones",
                      bytes, limit - function->static_shared_bytes, limit);
    pthread_mutex_lock(&function->raise_lock);
    gpx_status status = raise_shared_limit(function, plan->device->name, bytes);
    pthread_mutex_unlock(&function->raise_lock);
    return status;
}

static gpx_status prepare(launch *plan, const gpx_shape *shape) {
    GPX_TRY(read_shape(plan, shape));
    GPX_TRY(check_limits(plan));
    return allow_shared_memory(plan, shape->shared_bytes);
}

gpx_status gpx_launch_check(const gpx_device *device, const gpx_kernel *kernel, gpx_function *function,
                            const gpx_shape *shape) {
    return prepare(&(launch){device, kernel, function}, shape);
}

gpx_status gpx_launch(gpx_stream *stream, gpx_kernel *kernel, const gpx_shape *shape, void **params) {
    GPX_REQUIRE(stream);
    GPX_REQUIRE(kernel);
    GPX_REQUIRE(shape);
    GPX_REQUIRE_FLAGS(shape->flags, GPX_LAUNCH_FOREIGN_POINTERS);
    gpx_device *device = stream->device;
    GPX_SCOPE(scope);
    GPX_TRY(gpx_scope_push(&scope, device->context));
    launch plan = {device, kernel};
    GPX_TRY(gpx_kernel_resolve(kernel, device->context, &plan.function));
    GPX_TRY(prepare(&plan, shape));
    if (plan.grid[0] == 0)
        return GPX_OK;
    if (gpx_check_parameters(stream, &plan.function->parameters, params, shape->flags & GPX_LAUNCH_FOREIGN_POINTERS))
        return REFUSE(&plan, "%s", gpx_last_error());

    CUresult result =
        gpx_cuda.cuLaunchKernel(plan.function->handle, (unsigned)plan.grid[0], (unsigned)plan.grid[1],
                                (unsigned)plan.grid[2], (unsigned)plan.block[0], (unsigned)plan.block[1],
                                (unsigned)plan.block[2], shape->shared_bytes, stream->handle, params, NULL);
    GPX_TRY(gpx_stream_queued(stream, result, "cuLaunchKernel"));
    gpx_count(&device->counters.launches, 1);
    return GPX_OK;
}
