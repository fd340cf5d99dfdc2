/* Kernel launches, and the memory that a running kernel may touch. */
#include "simulated/memory.h"
#include "simulated/module.h"
#include "simulated/queue.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct touched {
    SLIST_ENTRY(touched) next;
    allocation *memory;
} touched;

typedef struct kernel_run {
    operation base;
    const function *entry; /* unloading waits for the run */
    const context *owner;
    ptx_launch launch;
    SLIST_HEAD(, touched) touched; /* only the running thread uses it */
    alignas(max_align_t) char params[];
} kernel_run;

static allocation *admit(const kernel_run *run, uint64_t address, char *why, size_t why_size) {
    allocation *memory = allocation_overlapping(address, 1);
    if (!memory) {
        explain_stray_address(address, why, why_size);
        return NULL;
    }
    const char *problem = lifetime_problem(memory, run->base.serial);
    if (problem)
        snprintf(why, why_size, "%s", problem);
    else if (is_on_device(memory) && memory->base.gpu != run->owner->base.gpu)
        snprintf(why, why_size, "the memory is on device %d", memory->base.gpu->ordinal);
    else if (is_on_device(memory) && memory->base.owner && memory->base.owner != run->owner)
        snprintf(why, why_size, "the memory belongs to another context");
    else
        return memory;
    return NULL;
}

static allocation *touch(kernel_run *run, uint64_t address, char *why, size_t why_size) {
    touched *seen;
    SLIST_FOREACH(seen, &run->touched, next) {
        if (address - seen->memory->address < seen->memory->size)
            return seen->memory;
    }
    machine_lock();
    allocation *memory = admit(run, address, why, why_size);
    if (memory) {
        memory->references++;
        seen = new_record(sizeof *seen);
        seen->memory = memory;
        SLIST_INSERT_HEAD(&run->touched, seen, next);
    }
    machine_unlock();
    return memory;
}

static bool find_region(void *user, uint64_t address, ptx_region *region, char *why, size_t why_size) {
    const allocation *memory = touch(user, address, why, why_size);
    if (memory)
        *region = (ptx_region){memory->address, memory->size, memory->data, memory->read_only};
    return memory != NULL;
}

static void run_kernel(operation *self) {
    static const CUresult FAULTS[] = {
        [PTX_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS, [PTX_MISALIGNED_ADDRESS] = CUDA_ERROR_MISALIGNED_ADDRESS,
        [PTX_TRAPPED] = CUDA_ERROR_LAUNCH_FAILED,           [PTX_ASSERTED] = CUDA_ERROR_ASSERT,
        [PTX_OUT_OF_MEMORY] = CUDA_ERROR_LAUNCH_FAILED,
    };
    kernel_run *run = (kernel_run *)self;
    char cause[REPORT_SIZE] = "";
    machine_unlock();
    ptx_outcome outcome = ptx_run(run->entry->kernel, &run->launch, cause, sizeof cause);
    machine_lock();

    for (touched *seen; (seen = SLIST_FIRST(&run->touched));) {
        const char *problem = lifetime_problem(seen->memory, self->serial);
        if (problem && outcome == PTX_FINISHED) {
            outcome = PTX_ILLEGAL_ADDRESS;
            snprintf(cause, sizeof cause, "%s", problem);
        }
        SLIST_REMOVE_HEAD(&run->touched, next);
        allocation_release(seen->memory);
        free(seen);
    }
    if (outcome != PTX_FINISHED) {
        report("kernel %s on device %d: %s", run->entry->name, run->owner->base.gpu->ordinal, cause);
        raise_fault(self->queue->base.owner, FAULTS[outcome]);
    }
}

static uint64_t volume(const unsigned size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

static bool fits(const launch_config *config, const function *entry) {
    static const unsigned MAX_GRID[] = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ};
    static const unsigned MAX_BLOCK[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z};
    for (int i = 0; i < 3; i++)
        if (!config->grid[i] || config->grid[i] > MAX_GRID[i] || !config->block[i] || config->block[i] > MAX_BLOCK[i])
            return false;
    return volume(config->block) <= entry->max_threads && config->shared_bytes <= entry->max_dynamic_shared_bytes;
}

/* `extra` is a list of keys and values that gives all the parameters as one buffer. */
static const char *packed_parameters(void **extra, size_t *size) {
    enum { BUFFER_POINTER = 1, BUFFER_SIZE = 2 };
    const char *buffer = NULL;
    for (; extra && extra[0]; extra += 2) {
        if ((uintptr_t)extra[0] == BUFFER_POINTER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == BUFFER_SIZE)
            *size = *(size_t *)extra[1];
    }
    return buffer;
}

static CUresult gather_parameters(char *params, const function *entry, void **pointers, void **extra) {
    if (pointers && extra)
        return misuse(CUDA_ERROR_INVALID_VALUE, "the parameters are given in both ways");
    size_t packed_size = 0;
    const char *packed = packed_parameters(extra, &packed_size);
    for (size_t i = 0; i < entry->info->param_count; i++) {
        size_t offset = entry->info->param_offsets[i], size = entry->info->param_sizes[i];
        const void *value = pointers ? pointers[i] : packed && offset + size <= packed_size ? packed + offset : NULL;
        if (!value)
            return misuse(CUDA_ERROR_INVALID_VALUE, "parameter %zu of %s is missing", i, entry->name);
        memcpy(params + offset, value, size);
    }
    return CUDA_SUCCESS;
}

/* The other attributes are hints. */
static CUresult check_attributes(const launch_config *config) {
    enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4 };
    for (unsigned i = 0; i < config->attribute_count; i++) {
        unsigned value[3];
        memcpy(value, config->attributes[i].value, sizeof value);
        int id = config->attributes[i].id;
        if ((id == COOPERATIVE && value[0]) || (id == CLUSTER_DIMENSION && volume(value) > 1))
            return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

CUresult sim_cuLaunchKernelEx(const launch_config *config, CUfunction handle, void **pointers, void **extra) {
    stream *queue;
    function *entry;
    TRY(usable_stream(config->stream, &queue));
    TRY(usable_function(handle, &entry));
    TRY(check_same_context(&entry->base, "function", &queue->base, "stream"));
    TRY(check_attributes(config));
    if (!fits(config, entry))
        return CUDA_ERROR_INVALID_VALUE;

    kernel_run *run = new_record(sizeof *run + entry->info->param_bytes);
    CUresult result = gather_parameters(run->params, entry, pointers, extra);
    if (result != CUDA_SUCCESS) {
        free(run);
        return result;
    }
    run->base =
        (operation){.run = run_kernel, .may_block = true, .threads = volume(config->grid) * volume(config->block)};
    run->entry = entry;
    run->owner = queue->base.owner;
    run->launch = (ptx_launch){
        .dynamic_shared_bytes = config->shared_bytes, .params = run->params, .find_region = find_region, .user = run};
    memcpy(run->launch.grid, config->grid, sizeof config->grid);
    memcpy(run->launch.block, config->block, sizeof config->block);
    queue->base.gpu->work[GPX_SIM_KERNELS]++;
    queue->base.gpu->work[GPX_SIM_KERNEL_THREADS] += run->base.threads;
    operation_release(enqueue(queue, &run->base));
    return CUDA_SUCCESS;
}

CUresult sim_cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream queue, void **pointers,
                            void **extra) {
    launch_config config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, queue};
    return sim_cuLaunchKernelEx(&config, handle, pointers, extra);
}
