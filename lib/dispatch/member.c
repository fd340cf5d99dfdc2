#include "dispatch/member.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "plan/layout.h"

static gpx_status lease_streams(gpx_member *member, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!member->streams[i])
            GPX_TRY(gpx_stream_acquire(member->device, 0, &member->streams[i]));
    }
    return GPX_OK;
}

static void release_streams(gpx_member *member, uint32_t keep) {
    for (uint32_t i = keep; i < GPX_DEEPEST_QUEUE && member->streams[i]; i++) {
        gpx_stream_release(member->streams[i]);
        member->streams[i] = NULL;
    }
}

static gpx_status free_workspace(gpx_member *member) {
    void *workspace = member->workspace;
    member->workspace = NULL;
    member->workspace_bytes = 0;
    return workspace ? gpx_free(member->streams[0], workspace) : GPX_OK;
}

gpx_status gpx_member_open(gpx_member *member) {
    GPX_ENTER(member->device->context);
    for (int i = 0; i < GPX_MILESTONES; i++)
        GPX_TRY(gpx_event_take(member->device->context, false, &member->events[i]));
    return lease_streams(member, 1);
}

void gpx_member_close(gpx_member *member) {
    gpx_error_mute();
    free_workspace(member);
    gpx_error_unmute();
    release_streams(member, 0);
    for (int i = 0; i < GPX_MILESTONES; i++)
        gpx_event_give_back(member->events[i]);
    gpx_device_release(member->device);
}

static gpx_status grow_workspace(gpx_member *member, uint64_t bytes) {
    if (bytes <= member->workspace_bytes)
        return GPX_OK;
    GPX_TRY(free_workspace(member));
    GPX_TRY(gpx_alloc_own(member->streams[0], bytes, &member->workspace));
    /* The other streams are not ordered after the allocation. */
    GPX_TRY(gpx_stream_sync(member->streams[0]));
    member->workspace_bytes = bytes;
    return GPX_OK;
}

static uint32_t bulkiest_argument(const gpx_plan *plan) {
    uint32_t bulkiest = 0;
    uint64_t most_bytes = 0;
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        uint64_t bytes = gpx_smallest_footprint(plan, arg);
        if (bytes > most_bytes) {
            most_bytes = bytes;
            bulkiest = i;
        }
    }
    return bulkiest;
}

static gpx_status refuse(const gpx_member *member, const gpx_plan *plan, uint64_t least, const char *obstacle) {
    gpx_error_reword("the job's smallest possible chunk needs %" PRIu64
                     " bytes on %s, most of all for argument %" PRIu32 ": %s",
                     least, member->device->name, bulkiest_argument(plan), obstacle);
    return GPX_ERROR_NO_MEMORY;
}

static gpx_status provide_memory(gpx_member *member, const gpx_plan *plan, uint64_t least, uint64_t allowance,
                                 gpx_sizes *sizes, gpx_fit *fit) {
    const gpx_sizes ideal = *sizes;
    uint64_t wanted = gpx_bytes_needed(plan, sizes);
    /* A job that is run again settles for what it got before, and so allocates nothing. */
    uint64_t budget = wanted == member->refused_bytes ? member->granted_bytes : wanted;
    budget = gpx_max(gpx_min(budget, allowance), least);
    for (;; budget = gpx_max(plan->whole_bytes + (budget - plan->whole_bytes) / 2, least)) {
        *sizes = ideal;
        gpx_fit_sizes(plan, budget, sizes);
        gpx_status status = grow_workspace(member, gpx_bytes_needed(plan, sizes));
        if (status == GPX_OK && budget < wanted) {
            member->refused_bytes = wanted;
            member->granted_bytes = budget;
        }
        if (status != GPX_ERROR_NO_MEMORY || gpx_last_driver_error() != CUDA_ERROR_OUT_OF_MEMORY)
            return status;
        *fit = budget == least ? GPX_TOO_FULL : GPX_SQUEEZED;
        if (*fit == GPX_TOO_FULL)
            return refuse(member, plan, least, gpx_last_error());
    }
}

gpx_status gpx_member_equip(gpx_member *member, const gpx_plan *plan, gpx_memory_bounds bounds, gpx_sizes *sizes,
                            gpx_fit *fit) {
    uint64_t least = gpx_least_bytes_needed(plan, sizes), capacity = member->device->context->info.memory_bytes;
    uint64_t ceiling = bounds.limit != 0 ? gpx_min(bounds.limit, capacity) : capacity;
    *fit = least > ceiling ? GPX_TOO_FULL : GPX_FITS;
    if (*fit == GPX_TOO_FULL) {
        gpx_error_set(0, "%s is %" PRIu64,
                      ceiling == bounds.limit ? "the group's device_memory_limit" : "all its memory", ceiling);
        return refuse(member, plan, least, gpx_last_error());
    }
    gpx_fit_sizes(plan, ceiling, sizes);
    /* A reduction's bits must not depend on how much memory happens to be free. */
    if (plan->has_partial && sizes->depth > 0)
        least = plan->whole_bytes + sizes->slot_bytes;
    GPX_TRY(provide_memory(member, plan, least, bounds.allowance, sizes, fit));
    return lease_streams(member, sizes->depth);
}

gpx_status gpx_member_return_memory(gpx_member *member) {
    member->refused_bytes = 0;
    GPX_TRY(free_workspace(member));
    /* A pool hands on only what it has seen to be free. */
    return gpx_stream_sync(member->streams[0]);
}

gpx_status gpx_member_trim(gpx_member *member) {
    GPX_TRY(gpx_device_check(member->device));
    release_streams(member, 1);
    return gpx_member_return_memory(member);
}

void gpx_member_drain(gpx_member *member) {
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, member->device->context))
        for (uint32_t i = 0; i < GPX_DEEPEST_QUEUE && member->streams[i]; i++)
            gpx_stream_finish(member->streams[i]);
}
