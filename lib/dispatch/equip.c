#include "dispatch/equip.h"

#include "base/arithmetic.h"

gpx_sizes gpx_ideal_sizes(const gpx_group *group, const gpx_plan *plan, const gpx_hand *hands, uint32_t position) {
    const gpx_device *device = group->members[position].device;
    uint64_t threads = (uint64_t)device->multiprocessors * device->context->limits.threads_per_multiprocessor;
    return gpx_choose_sizes(plan, group->size, threads, hands[position].territory);
}

/* Equips the members in one context afresh, each with its allowance or else the least that it needs. */
static gpx_status ration(gpx_group *group, const gpx_plan *plan, gpx_hand *hands, const gpx_context *context,
                         uint64_t allowance, gpx_fit *fit) {
    *fit = GPX_FITS;
    for (uint32_t i = 0; i < group->size; i++)
        if (group->members[i].device->context == context)
            GPX_TRY(gpx_member_return_memory(&group->members[i]));
    gpx_memory_bounds bounds = {group->device_memory_limit, allowance};
    for (uint32_t i = 0; i < group->size; i++) {
        if (group->members[i].device->context != context)
            continue;
        hands[i].sizes = gpx_ideal_sizes(group, plan, hands, i);
        GPX_TRY(gpx_member_equip(&group->members[i], plan, bounds, &hands[i].sizes, fit));
    }
    return GPX_OK;
}

/* Partitions share their GPU's memory, and the first may have left too little for the last. Gives `so_far` for a member
 * that has its context to itself. */
static gpx_status share_memory(gpx_group *group, const gpx_plan *plan, gpx_hand *hands, const gpx_context *context,
                               gpx_status so_far) {
    uint64_t held = 0, sharers = 0;
    for (uint32_t i = 0; i < group->size; i++) {
        if (group->members[i].device->context == context) {
            held += group->members[i].workspace_bytes;
            sharers++;
        }
    }
    if (sharers < 2)
        return so_far;
    gpx_fit fit;
    gpx_status status = ration(group, plan, hands, context, held / sharers, &fit);
    return fit == GPX_TOO_FULL ? ration(group, plan, hands, context, 0, &fit) : status;
}

/* Isolated arguments take the place of the workspace, and with one chunk at a time they need no more. */
static gpx_status make_way_for_isolation(gpx_group *group, gpx_hand *hands) {
    for (uint32_t i = 0; i < group->size; i++) {
        hands[i].sizes.depth = (uint32_t)gpx_min(hands[i].sizes.depth, 1);
        if (group->members[i].workspace)
            GPX_TRY(gpx_member_return_memory(&group->members[i]));
    }
    return GPX_OK;
}

gpx_status gpx_equip(gpx_group *group, const gpx_plan *plan, gpx_hand *hands) {
    gpx_memory_bounds bounds = {group->device_memory_limit, UINT64_MAX};
    uint32_t left = group->size;
    for (uint32_t i = 0; i < group->size; i++) {
        gpx_fit fit;
        gpx_status status = gpx_member_equip(&group->members[i], plan, bounds, &hands[i].sizes, &fit);
        bool lacks_memory = fit == GPX_TOO_FULL || (fit == GPX_SQUEEZED && status == GPX_OK);
        if (lacks_memory && gpx_plan_has_territories(plan))
            GPX_TRY(share_memory(group, plan, hands, group->members[i].device->context, status));
        else if (fit == GPX_TOO_FULL && --left > 0)
            hands[i].sizes = (gpx_sizes){0};
        else
            GPX_TRY(status);
    }
    return group->isolates_arguments ? make_way_for_isolation(group, hands) : GPX_OK;
}
