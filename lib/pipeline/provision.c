#include "pipeline/provision.h"

#include "device/memory.h"

/* Tasks overlap only if each has an area for its whole arguments, which pays while those are small. */
#define LARGEST_REPEATED_AREA (16 * GPX_MIB)

typedef struct request {
    gpx_task *task;
    const gpx_plan *plan;
    gpx_worker *workers;
    uint32_t takers;
    gpx_sizes wanted[GPX_MOST_DEVICES];
} request;

/* The workers of a leader's context that take part. They share its memory, and fare alike. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `worker`
#define EACH_SHARER(worker, all, first)                                                              \
    for (gpx_worker *worker = (first); worker < (all)->workers + (all)->task->group->size; worker++) \
        if (worker->leader == (first) && (all)->wanted[worker->position].depth > 0)
// NOLINTEND(bugprone-macro-parentheses)

static const gpx_device *device_of(const gpx_worker *worker) {
    return worker->group->members[worker->position].device;
}

static gpx_scratch *scratch_of(const gpx_worker *worker) {
    return &worker->group->members[worker->position].scratch;
}

static uint64_t scratch_needed(const request *all, const gpx_worker *worker) {
    return all->plan->has_arrays ? all->task->step.parts[worker->position].device_bytes : 0;
}

/* The largest workspace that fits beside that much scratch memory. `scratch` is at most the group's limit. */
static uint64_t ceiling_of(const gpx_worker *worker, uint64_t scratch) {
    uint64_t limit = worker->group->device_memory_limit, capacity = device_of(worker)->context->info.memory_bytes;
    return limit != 0 ? gpx_min(limit - scratch, capacity) : capacity;
}

static void describe_ceiling(const gpx_worker *worker, uint64_t ceiling) {
    uint64_t limit = worker->group->device_memory_limit;
    if (ceiling == limit)
        gpx_error_set(0, "the group's device_memory_limit is %" PRIu64, limit);
    else if (ceiling == device_of(worker)->context->info.memory_bytes)
        gpx_error_set(0, "all its memory is %" PRIu64, ceiling);
    else
        gpx_error_set(0, "the group's device_memory_limit is %" PRIu64 ", and reductions and halos take %" PRIu64,
                      limit, limit - ceiling);
}

static uint32_t bulkiest_argument(const gpx_plan *plan) {
    uint32_t bulkiest = 0;
    for (uint32_t i = 0; i < plan->job.arg_count; i++)
        if (gpx_smallest_footprint(plan, &plan->args[i]) > gpx_smallest_footprint(plan, &plan->args[bulkiest]))
            bulkiest = i;
    return bulkiest;
}

/* With the obstacle as this thread's message. */
static gpx_status leave_out_or_refuse(request *all, const gpx_worker *worker, uint64_t least) {
    if (all->plan->cut.sharing == GPX_SHARE_ON_DEMAND && --all->takers > 0) {
        all->wanted[worker->position] = all->task->shares[worker->position].sizes = (gpx_sizes){0};
        return GPX_OK;
    }
    gpx_error_reword("the job's smallest possible chunk needs %" PRIu64
                     " bytes on %s, most of all for argument %" PRIu32 ": %s",
                     least, device_of(worker)->name, bulkiest_argument(all->plan), gpx_last_error());
    return GPX_ERROR_NO_MEMORY;
}

static uint64_t least_bytes(const request *all, const gpx_worker *worker) {
    const gpx_sizes *wanted = &all->wanted[worker->position];
    /* A reduction's bits must not depend on how much memory happens to be free. */
    return all->plan->cut.chunking == GPX_CHUNKS_FIXED ? all->plan->whole_bytes + wanted->slot_bytes
                                                       : gpx_least_bytes_needed(all->plan, wanted);
}

/* Frees scratch memory that earlier jobs left, if this job's workspace needs the room. */
static gpx_status shrink_scratch(const request *all, gpx_worker *worker) {
    gpx_scratch *scratch = scratch_of(worker);
    if (gpx_bytes_needed(all->plan, &all->wanted[worker->position]) <= ceiling_of(worker, scratch->device_bytes))
        return GPX_OK;
    gpx_await_all_tasks(&worker->group->hazards);
    gpx_scratch_free_device(scratch, worker->keeper.allocator);
    return gpx_scratch_reserve(scratch, worker->keeper.allocator, scratch_needed(all, worker), 0);
}

/* Scratch memory varies with the devices and fixed cuts must not, so the two halve what whole arguments leave. */
static void cut_beside_scratch(request *all, const gpx_worker *worker) {
    gpx_sizes *wanted = &all->wanted[worker->position];
    uint64_t least = gpx_least_bytes_needed(all->plan, wanted), whole = all->plan->whole_bytes;
    uint64_t ceiling = gpx_max(ceiling_of(worker, 0), least);
    gpx_fit_sizes(all->plan, gpx_max(least, whole + (ceiling - whole) / 2), wanted);
}

static gpx_status fit_to_ceiling(request *all, gpx_worker *worker) {
    const gpx_plan *plan = all->plan;
    gpx_sizes *wanted = &all->wanted[worker->position];
    uint64_t limit = worker->group->device_memory_limit, ceiling = ceiling_of(worker, scratch_needed(all, worker));
    uint64_t least = gpx_least_bytes_needed(plan, wanted), kept = scratch_of(worker)->device_bytes;
    if (limit != 0 && plan->cut.chunking == GPX_CHUNKS_FIXED && gpx_chunks_may_need_scratch(plan)) {
        cut_beside_scratch(all, worker);
        least = least_bytes(all, worker);
    }
    /* Slightly smaller chunks cost less than jobs that take turns in freeing each other's memory. */
    if (plan->cut.chunking == GPX_CHUNKS_FREE && kept <= limit / 4 && least <= ceiling_of(worker, kept))
        ceiling = ceiling_of(worker, kept);
    if (least > ceiling) {
        describe_ceiling(worker, ceiling);
        return leave_out_or_refuse(all, worker, least);
    }
    gpx_fit_sizes(plan, ceiling, wanted);
    /* Isolated arguments have allocations of their own, and with one chunk at a time they need no more. */
    wanted->depth = worker->group->isolates_arguments ? 1 : wanted->depth;
    if (limit != 0)
        GPX_TRY(shrink_scratch(all, worker));
    return gpx_workspace_hold(&worker->keeper, &all->task->assignments[worker->position].workspace);
}

static bool holds(gpx_workspace_layout has, gpx_workspace_layout needs) {
    return has.slots >= needs.slots && has.slot_bytes >= needs.slot_bytes &&
           (needs.area_bytes == 0 || (has.areas >= needs.areas && has.area_bytes >= needs.area_bytes));
}

static uint64_t next_power_of_two(uint64_t bytes) {
    return bytes < 2 ? bytes : UINT64_C(1) << (64 - __builtin_clzll(bytes - 1));
}

/* A layout for several tasks at once, which those of about this size, and those before it, will find good enough. */
static gpx_workspace_layout for_a_stream(gpx_workspace_layout needs, gpx_workspace_layout has) {
    bool repeats_area = gpx_max(needs.area_bytes, has.area_bytes) <= LARGEST_REPEATED_AREA;
    uint64_t slot_bytes = needs.slots == 1 ? next_power_of_two(needs.slot_bytes) : needs.slot_bytes;
    return (gpx_workspace_layout){
        gpx_max(repeats_area ? next_power_of_two(needs.area_bytes) : needs.area_bytes, has.area_bytes),
        gpx_max(slot_bytes, has.slot_bytes), repeats_area ? GPX_DEEPEST_QUEUE : 1, GPX_DEEPEST_QUEUE};
}

static gpx_status provide(request *all, gpx_worker *worker, uint64_t allowance) {
    gpx_group *group = worker->group;
    gpx_sizes *sizes = &all->task->shares[worker->position].sizes;
    gpx_workspace **workspace = &all->task->assignments[worker->position].workspace;
    *sizes = all->wanted[worker->position];
    gpx_fit_sizes(all->plan, gpx_max(allowance, least_bytes(all, worker)), sizes);
    gpx_workspace_layout layout = {all->plan->whole_bytes, sizes->slot_bytes, 1, sizes->depth};
    if (all->task->is_submitted && allowance == UINT64_MAX && !group->isolates_arguments) {
        gpx_workspace_layout roomy = for_a_stream(layout, (*workspace)->layout);
        layout = gpx_layout_bytes(roomy) <= ceiling_of(worker, scratch_of(worker)->device_bytes) ? roomy : layout;
    }
    if (holds((*workspace)->layout, layout))
        return GPX_OK;
    /* The old workspace and the new one might together be over the limit. */
    if (group->device_memory_limit != 0 && gpx_workspace_is_shared(&worker->keeper, *workspace))
        gpx_await_all_tasks(&group->hazards);
    GPX_TRY(gpx_workspace_lay_out(&worker->keeper, workspace, layout, &worker->has_new_memory));
    if (group->isolates_arguments) {
        gpx_workspace_empty(&worker->keeper, *workspace);
        (*workspace)->layout.slots = 1;
    }
    return GPX_OK;
}

/* With an allowance of 0 each gets the least that it needs, or is left out. */
static gpx_status provide_all(request *all, gpx_worker *leader, uint64_t allowance) {
    EACH_SHARER(worker, all, leader) {
        gpx_status status = provide(all, worker, allowance);
        if (allowance == 0 && gpx_is_out_of_device_memory(status))
            status = leave_out_or_refuse(all, worker, least_bytes(all, worker));
        GPX_TRY(status);
    }
    return GPX_OK;
}

static gpx_status free_all(const request *all, gpx_worker *leader) {
    gpx_await_all_tasks(&all->task->group->hazards);
    EACH_SHARER(worker, all, leader) {
        gpx_workspace *workspace = all->task->assignments[worker->position].workspace;
        gpx_workspace_empty(&worker->keeper, workspace);
        workspace->layout = (gpx_workspace_layout){0};
        /* A pool hands on only what it has seen to be free. */
        GPX_TRY(gpx_stream_sync(worker->keeper.allocator));
    }
    return GPX_OK;
}

static bool can_allocate(gpx_worker *worker, uint64_t bytes) {
    void *memory;
    bool can = gpx_alloc_own(worker->keeper.allocator, bytes, &memory) == GPX_OK;
    return can && gpx_free(worker->keeper.allocator, memory) == GPX_OK;
}

/* Halves the allowance until the context has that much for each. A job that is run again settles for what it got
 * before, and so allocates nothing, until there is as much again to be had, or all up to the limit. */
static gpx_status provide_context(request *all, gpx_worker *leader) {
    uint64_t wanted = 0, least = UINT64_MAX, held = 0, spare = UINT64_MAX, whole = all->plan->whole_bytes;
    EACH_SHARER(worker, all, leader) {
        wanted = gpx_max(wanted, gpx_bytes_needed(all->plan, &all->wanted[worker->position]));
        least = gpx_min(least, least_bytes(all, worker));
        uint64_t own = all->task->assignments[worker->position].workspace->bytes;
        held += own;
        if (worker->group->device_memory_limit != 0)
            spare = gpx_min(spare, ceiling_of(worker, scratch_of(worker)->device_bytes) - own);
    }
    bool settles =
        wanted > 0 && wanted == leader->refused_bytes && held > 0 && !can_allocate(leader, gpx_min(held, spare));
    uint64_t allowance = settles ? leader->granted_bytes : UINT64_MAX;
    gpx_status status = provide_all(all, leader, allowance);
    for (uint64_t next = gpx_min(allowance, wanted); allowance > 0 && gpx_is_out_of_device_memory(status);
         next = whole + (next - whole) / 2) {
        GPX_TRY(free_all(all, leader));
        allowance = next > least ? next : 0;
        status = provide_all(all, leader, allowance);
    }
    if (wanted > 0 && (allowance != UINT64_MAX || wanted == leader->refused_bytes)) {
        leader->refused_bytes = allowance != UINT64_MAX && status == GPX_OK ? wanted : 0;
        leader->granted_bytes = allowance;
    }
    return status;
}

gpx_status gpx_provision(gpx_task *task) {
    uint32_t size = task->group->size;
    request all; /* a small job should not pay for clearing it */
    all.task = task;
    all.plan = &task->plan;
    all.workers = gpx_pipeline_of(task->group)->workers;
    all.takers = 0;
    for (uint32_t i = 0; i < size; i++) {
        all.wanted[i] = task->shares[i].sizes;
        all.takers += all.wanted[i].depth > 0;
    }
    for (uint32_t i = 0; i < size; i++)
        if (all.wanted[i].depth > 0)
            GPX_TRY(fit_to_ceiling(&all, &all.workers[i]));
    for (gpx_worker *worker = all.workers; worker < all.workers + size; worker++)
        if (worker->leader == worker)
            GPX_TRY(provide_context(&all, worker));
    return GPX_OK;
}
