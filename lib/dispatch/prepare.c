#include "dispatch/prepare.h"

#include "base/threads.h"
#include "dispatch/array.h"
#include "dispatch/equip.h"
#include "dispatch/lane.h"
#include "kernel/launch.h"
#include "kernel/parameters.h"

typedef struct loading {
    const gpx_group *group;
    const gpx_plan *plan;
} loading;

static gpx_status load_on_member(void *shared, size_t position) {
    const loading *all = shared;
    gpx_device *device = all->group->members[position].device;
    gpx_kernel *kernel = all->plan->job.kernel;
    GPX_TRY(kernel ? gpx_kernel_function(kernel, device, &(CUfunction){NULL}) : gpx_device_check(device));
    return all->plan->has_variable ? gpx_compactor_load(&all->group->compactor, device) : GPX_OK;
}

static gpx_status load_kernels(gpx_group *group, const gpx_plan *plan) {
    if (plan->has_variable)
        GPX_TRY(gpx_compactor_create(&group->compactor));
    bool is_first_use = false;
    for (uint32_t i = 1; plan->job.kernel && i < group->size; i++) {
        const gpx_context *context = group->members[i].device->context;
        is_first_use |= context != group->members[0].device->context && !gpx_kernel_cached(plan->job.kernel, context);
    }
    return gpx_for_each(group->size, is_first_use, load_on_member, &(loading){group, plan});
}

static gpx_status check_values(const gpx_plan *plan, const gpx_device *device) {
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_plan_arg *arg = &plan->args[i];
        int owner;
        if (arg->spec.kind == GPX_ARG_VALUE && gpx_points_to_other_gpu(arg->bytes, arg->spec.size, device, &owner))
            return GPX_REFUSE_ARGUMENT(
                i,
                "it points into the memory of device %d, and the job also runs on %s: pass the "
                "data as GPX_WHOLE or GPX_REPLICATED, or set GPX_JOB_FOREIGN_POINTERS if it is a number",
                owner, device->name);
    }
    return GPX_OK;
}

static gpx_status match_kernel(gpx_plan *plan, const gpx_device *device) {
    /* A kernel without parameters has no list of sizes, and is known all the same. */
    static const uint32_t no_sizes[1];
    const gpx_signature *signature = &gpx_kernel_cached(plan->job.kernel, device->context)->parameters;
    const uint32_t *sizes = signature->sizes ? signature->sizes : no_sizes;
    return gpx_plan_match_kernel(plan, plan->job.kernel->name, signature->is_known ? sizes : NULL, signature->count);
}

static gpx_status find_territory(const gpx_plan *plan, uint32_t position, uint32_t devices, gpx_hand *hands) {
    gpx_items *territory = &hands[position].territory;
    *territory = (gpx_items){0, plan->job.items};
    for (uint32_t i = 0; plan->has_shards; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        if (!arg->array || arg->kind != GPX_ARG_SPLIT)
            continue;
        *territory = arg->array->shards[position].items;
        if (territory->count > 0 && plan->job.align_items && territory->first % plan->job.align_items != 0)
            return GPX_REFUSE_ARGUMENT(
                i, "a shard starts at item %" PRIu64 ", not at a multiple of `align_items`, %" PRIu64, territory->first,
                plan->job.align_items);
        return GPX_OK;
    }
    if (gpx_plan_has_territories(plan))
        *territory =
            gpx_even_part(plan, position > 0 ? gpx_items_end(hands[position - 1].territory) : 0, devices - position);
    return GPX_OK;
}

static gpx_status check_longest_chunk(const gpx_plan *plan, gpx_device *device, const gpx_hand *hand) {
    uint64_t count = gpx_longest_chunk(plan, &hand->sizes, hand->territory);
    if (count > plan->most_items)
        return GPX_FAIL(GPX_ERROR_INVALID, "a chunk of %" PRIu64 " items on %s does not fit the job's GPX_ARG_COUNT",
                        count, device->name);
    if (!plan->job.kernel || count == 0)
        return GPX_OK;
    GPX_ENTER(device->context);
    gpx_shape shape = gpx_chunk_shape(&plan->job, count);
    gpx_status status =
        gpx_launch_check(device, plan->job.kernel, gpx_kernel_cached(plan->job.kernel, device->context), &shape);
    if (status == GPX_ERROR_INVALID)
        gpx_error_reword("for a chunk of %" PRIu64 " items of %" PRIu64 " threads, %s", count, plan->job.item_threads,
                         gpx_last_error());
    return status;
}

gpx_status gpx_prepare(gpx_group *group, gpx_plan *plan, gpx_hand *hands) {
    GPX_TRY(load_kernels(group, plan));
    for (uint32_t i = 0; plan->job.kernel && i < group->size; i++) {
        GPX_TRY(match_kernel(plan, group->members[i].device));
        if (!(plan->job.flags & GPX_JOB_FOREIGN_POINTERS))
            GPX_TRY(check_values(plan, group->members[i].device));
    }
    for (uint32_t i = 0; i < group->size; i++) {
        GPX_TRY(find_territory(plan, i, group->size, hands));
        hands[i].sizes = gpx_ideal_sizes(group, plan, hands, i);
        GPX_TRY(check_longest_chunk(plan, group->members[i].device, &hands[i]));
    }
    return gpx_equip(group, plan, hands);
}
