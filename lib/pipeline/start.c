#include "pipeline/start.h"

#include "base/trace.h"
#include "group/bind.h"
#include "pipeline/compact.h"
#include "pipeline/provision.h"
#include "plan/totals.h"
#include "resident/job.h"

/* Which devices take part, and how. */
typedef struct choice {
    double fractions[GPX_MOST_DEVICES];
    bool is_link_bound, is_one_piece;
} choice;

static void choose_all(const gpx_group *group, choice *chosen) {
    *chosen = (choice){0};
    for (uint32_t i = 0; i < group->size; i++)
        chosen->fractions[i] = 1.0 / group->size;
}

/* The one that would be through with it first. Idle ones take turns. */
static void choose_one(const gpx_pipeline *pipeline, const gpx_plan *plan, choice *chosen) {
    uint32_t size = pipeline->group->size, best = 0;
    double soonest = 0;
    for (uint32_t step = 0; step < size; step++) {
        uint32_t i = (uint32_t)((pipeline->tasks_started + step) % size);
        double finish = (double)(pipeline->workers[i].backlog + plan->total_weight) / pipeline->costs.devices[i].speed;
        chosen->fractions[i] = 0;
        if (step == 0 || finish * 1.25 < soonest) {
            best = i;
            soonest = finish;
        }
    }
    chosen->fractions[best] = 1;
    chosen->is_one_piece = true;
}

static void choose_devices(gpx_task *task, choice *chosen) {
    gpx_group *group = task->group;
    gpx_pipeline *pipeline = gpx_pipeline_of(group);
    const gpx_plan *plan = &task->plan;
    choose_all(group, chosen);
    /* Bodies that state their chunks may count on meeting each other. */
    bool needs_all = plan->job.body && plan->job.chunk_items && group->size > 1;
    if (plan->cut.sharing != GPX_SHARE_ON_DEMAND || needs_all)
        return;
    pthread_mutex_lock(&pipeline->costs_lock);
    if (group->learns && group->size > 1)
        task->forecast = gpx_costs_forecast(&pipeline->costs, plan, task->is_submitted);
    if (task->is_submitted && gpx_costs_is_small(&pipeline->costs, plan, task->forecast))
        choose_one(pipeline, plan, chosen);
    else
        chosen->is_link_bound = gpx_costs_choose_devices(&pipeline->costs, plan, task->forecast, chosen->fractions);
    pthread_mutex_unlock(&pipeline->costs_lock);
}

static uint32_t sharers_of(const gpx_group *group, const choice *chosen, const gpx_context *context) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < group->size; i++)
        count += chosen->fractions[i] > 0 && group->members[i].device->context == context;
    return count;
}

static gpx_status size_shares(gpx_task *task, const gpx_range *ranges, const choice *chosen) {
    gpx_group *group = task->group;
    const gpx_plan *plan = &task->plan;
    double largest = 0;
    for (uint32_t i = 0; i < group->size; i++)
        largest = chosen->fractions[i] > largest ? chosen->fractions[i] : largest;
    for (uint32_t i = 0; i < group->size; i++) {
        task->shares[i] = (gpx_share){ranges[i]};
        if (chosen->fractions[i] == 0)
            continue;
        gpx_device *device = group->members[i].device;
        uint64_t threads = (uint64_t)device->multiprocessors * device->context->limits.threads_per_multiprocessor;
        gpx_prospect prospect = {ranges[i],
                                 chosen->fractions[i],
                                 threads,
                                 sharers_of(group, chosen, device->context),
                                 .has_company = largest < 1,
                                 .is_slow = chosen->fractions[i] * 2 < largest,
                                 .is_link_bound = chosen->is_link_bound,
                                 .is_one_piece = chosen->is_one_piece};
        gpx_sizes sizes = task->shares[i].sizes = gpx_choose_sizes(plan, prospect);
        if (sizes.depth == 0)
            continue;
        GPX_TRY(gpx_check_longest_chunk(plan, device, gpx_longest_chunk(plan, ranges[i], sizes.most)));
        if (plan->has_variable)
            GPX_TRY(gpx_compaction_load(&group->own_kernels, device));
    }
    return GPX_OK;
}

static void release_assignments(gpx_task *task) {
    for (uint32_t i = 0; i < task->group->size; i++)
        gpx_assignment_release(&gpx_pipeline_of(task->group)->workers[i], &task->assignments[i]);
}

static gpx_status share_out(gpx_task *task, const gpx_range *ranges, const choice *chosen) {
    GPX_TRY(size_shares(task, ranges, chosen));
    if (task->plan.has_arrays)
        GPX_TRY(gpx_resident_prepare(&task->step, task->group, &task->plan, ranges));
    return gpx_provision(task);
}

static gpx_status prepare_chunks(gpx_task *task, const gpx_range *ranges) {
    choice chosen;
    choose_devices(task, &chosen);
    gpx_status status = share_out(task, ranges, &chosen);
    bool was_even = true;
    for (uint32_t i = 1; i < task->group->size; i++)
        was_even &= chosen.fractions[i] == chosen.fractions[0];
    /* The choice was for speed, and must not refuse a job that the whole group can run. */
    if (!was_even && (status == GPX_ERROR_NO_MEMORY || status == GPX_ERROR_INVALID)) {
        release_assignments(task);
        gpx_step_close(&task->step);
        task->step = (gpx_step){0};
        choose_all(task->group, &chosen);
        status = share_out(task, ranges, &chosen);
    }
    return status;
}

/* Earlier asynchronous jobs, halo copies and allocations are on the member's stream. */
static gpx_status follow_member(gpx_worker *worker, gpx_assignment *assignment) {
    gpx_stream *stream = gpx_group_stream(worker->group, worker->position);
    /* Without one, any thread that frees memory waits for the stream, and it seems idle meanwhile. */
    bool has_pool = stream->device->context->pool != NULL;
    if (!gpx_stream_may_have_work(stream) && !worker->has_new_memory && has_pool)
        return GPX_OK;
    GPX_ENTER(stream->device->context);
    gpx_status status = GPX_DRIVER_POLL(stream->device->name, cuStreamQuery, stream->handle);
    if (status == GPX_OK) {
        worker->has_new_memory = false;
        return stream->has_work ? gpx_stream_finish(stream) : GPX_OK;
    }
    GPX_TRY(status == GPX_NOT_READY ? GPX_OK : status);
    return gpx_stream_record(stream, false, &assignment->start);
}

static bool needs_one_slot(const gpx_task *task, uint32_t position) {
    const gpx_share *share = &task->shares[position];
    return task->assignments[position].is_alone && share->range.count > 0 &&
           gpx_first_chunk(&task->plan, share->range, share->sizes.least).count == share->range.count;
}

static gpx_status prepare_workers(gpx_task *task) {
    gpx_worker *workers = gpx_pipeline_of(task->group)->workers;
    GPX_TRY(gpx_task_schedule(task));
    for (uint32_t i = 0; i < task->group->size; i++) {
        gpx_assignment *assignment = &task->assignments[i];
        assignment->task = assignment->has_more ? task : NULL;
        assignment->is_alone = !task->is_submitted && workers[i].assignments == 0;
        if (!assignment->task)
            gpx_assignment_release(&workers[i], assignment);
    }
    for (uint32_t i = 0; i < task->group->size; i++)
        for (uint32_t slot = 0; task->assignments[i].task && slot < GPX_DEEPEST_QUEUE; slot++)
            if (!workers[i].stages.slots[slot].stream && (slot == 0 || !needs_one_slot(task, i)))
                GPX_TRY(gpx_worker_prepare(&workers[i], slot));
    return GPX_OK;
}

static gpx_status follow_members(gpx_task *task) {
    for (uint32_t i = 0; i < task->group->size; i++)
        if (task->assignments[i].task)
            GPX_TRY(follow_member(&gpx_pipeline_of(task->group)->workers[i], &task->assignments[i]));
    return GPX_OK;
}

static gpx_status prepare(gpx_task *task, const gpx_range *ranges) {
    if (task->plan.cut.is_resident) {
        GPX_TRY(gpx_resident_prepare(&task->step, task->group, &task->plan, ranges));
        for (uint32_t i = 0; i < task->group->size; i++)
            GPX_TRY(
                gpx_workspace_hold(&gpx_pipeline_of(task->group)->workers[i].keeper, &task->assignments[i].workspace));
        GPX_TRY(prepare_workers(task));
        GPX_TRY(gpx_resident_run(&task->step, false));
        for (uint32_t i = 0; i < task->group->size; i++)
            task->may_hold_text |= gpx_group_stream(task->group, i)->may_hold_text;
        return follow_members(task);
    }
    GPX_TRY(prepare_chunks(task, ranges));
    GPX_TRY(prepare_workers(task));
    if (task->plan.has_arrays)
        GPX_TRY(gpx_resident_before_chunks(&task->step));
    GPX_TRY(gpx_undo_save(&task->undo, task->group, &task->plan));
    GPX_TRY(follow_members(task));
    return gpx_totals_begin(&task->plan);
}

/* The copy threads are claimed for the devices that will be busy. That can change only while nothing is. */
static void size_team(gpx_pipeline *pipeline, const gpx_task *task, uint32_t takers) {
    gpx_group *group = pipeline->group;
    if (group->hazards.running_count > 0)
        return;
    uint32_t devices = task->is_submitted ? group->size : takers, drivers = 0;
    for (uint32_t i = 0; i < group->size; i++)
        drivers += pipeline->workers[i].leader == &pipeline->workers[i];
    drivers = task->plan.job.body ? devices : task->is_submitted ? drivers : 1;
    gpx_copy_team_resize(&pipeline->team, group->host_threads, drivers, devices);
}

/* The spans of one track should not overlap, so tasks take turns on more tracks than there can be tasks. */
static void choose_track(const gpx_pipeline *pipeline, gpx_task *task) {
    uint32_t tracks = 2 * gpx_most_tasks(task->group);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a group has a device
    task->trace_track = (uint32_t)(pipeline->tasks_started % tracks) + 1;
    if (task->group->is_tracing && pipeline->tasks_started < tracks)
        gpx_trace_add_track(task->group->trace_process, GPX_JOB_TRACK + task->trace_track, "tasks");
}

gpx_status gpx_task_start(gpx_task *task, const gpx_range *ranges) {
    gpx_group *group = task->group;
    GPX_TRY(gpx_pipeline_open(group));
    gpx_pipeline *pipeline = gpx_pipeline_of(group);
    gpx_status status = prepare(task, ranges);
    if (status != GPX_OK) {
        if (task->step.plan)
            gpx_group_drain(group);
        release_assignments(task);
        gpx_undo_discard(&task->undo);
        return status;
    }
    uint32_t takers = 0;
    for (gpx_assignment *own = task->assignments; own < task->assignments + group->size; own++) {
        /* A blocking caller runs the bodies of its first worker. */
        own->needs_own_thread = own->task && task->plan.job.body && (task->is_submitted || takers > 0);
        takers += own->task != NULL;
    }
    size_team(pipeline, task, takers);
    task->workers_left = takers;
    task->failures = &pipeline->failures;
    if (task->is_submitted) {
        choose_track(pipeline, task);
        pipeline->tasks_started++;
        gpx_hazards_add(&group->hazards, task->claim);
    }
    for (uint32_t i = 0; i < group->size; i++)
        if (task->assignments[i].task)
            gpx_worker_enqueue(&pipeline->workers[i], &task->assignments[i]);
    return GPX_OK;
}
