#include "dispatch/equip.h"

gpx_sizes gpx_ideal_sizes(const gpx_group *group, const gpx_plan *plan, const gpx_hand *hands, uint32_t position) {
    const gpx_device *device = group->members[position].device;
    uint64_t threads = (uint64_t)device->multiprocessors * device->context->limits.threads_per_multiprocessor;
    return gpx_choose_sizes(plan, group->size, threads, hands[position].territory);
}

/* Equips the members in one context afresh, each with its allowance or else the least that it needs. */
static gpx_status ration(gpx_group *group, const gpx_plan *plan, gpx_hand *hands, const gpx_context *context,
                         uint64_t allowance, bool *is_full) {
    *is_full = false;
    for (uint32_t i = 0; i < group->size; i++)
        if (group->members[i].device->context == context)
            GPX_TRY(gpx_member_return_memory(&group->members[i]));
    gpx_memory_bounds bounds = {group->device_memory_limit, allowance};
    for (uint32_t i = 0; i < group->size; i++) {
        if (group->members[i].device->context != context)
            continue;
        hands[i].sizes = gpx_ideal_sizes(group, plan, hands, i);
        GPX_TRY(gpx_member_equip(&group->members[i], plan, bounds, &hands[i].sizes, is_full));
    }
    return GPX_OK;
}

/* Partitions share their GPU's memory, and the first may have left too little for the last. */
static gpx_status share_memory(gpx_group *group, const gpx_plan *plan, gpx_hand *hands, const gpx_context *context) {
    uint64_t held = 0, sharers = 0;
    for (uint32_t i = 0; i < group->size; i++) {
        if (group->members[i].device->context == context) {
            held += group->members[i].workspace_bytes;
            sharers++;
        }
    }
    if (sharers < 2 || gpx_last_driver_error() != CUDA_ERROR_OUT_OF_MEMORY)
        return GPX_ERROR_NO_MEMORY;
    bool is_full;
    gpx_status status = ration(group, plan, hands, context, held / sharers, &is_full);
    return is_full ? ration(group, plan, hands, context, 0, &is_full) : status;
}

gpx_status gpx_equip(gpx_group *group, const gpx_plan *plan, gpx_hand *hands) {
    gpx_memory_bounds bounds = {group->device_memory_limit, UINT64_MAX};
    uint32_t left = group->size;
    for (uint32_t i = 0; i < group->size; i++) {
        bool is_full = false;
        gpx_status status = gpx_member_equip(&group->members[i], plan, bounds, &hands[i].sizes, &is_full);
        if (is_full && gpx_plan_has_territories(plan))
            GPX_TRY(share_memory(group, plan, hands, group->members[i].device->context));
        else if (is_full && --left > 0)
            hands[i].sizes = (gpx_sizes){0};
        else
            GPX_TRY(status);
    }
    return GPX_OK;
}
