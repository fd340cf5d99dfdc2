#include "pipeline/ending.h"

#include "base/clock.h"
#include "base/trace.h"
#include "group/bind.h"
#include "pipeline/pipeline.h"
#include "pipeline/results.h"
#include "plan/shadows.h"
#include "plan/totals.h"
#include "resident/job.h"
#include "resident/schedule.h"

static _Thread_local const gpx_task *waking;

static gpx_status complete_results(gpx_task *task) {
    if (task->plan.cut.is_resident)
        return gpx_resident_collect(&task->step);
    gpx_status status = gpx_results_check_room(&task->plan, task->produced);
    if (status == GPX_OK)
        status = gpx_totals_end(&task->plan);
    else
        GPX_TRY(gpx_undo_restore(&task->undo));
    return status == GPX_OK && task->plan.has_arrays ? gpx_resident_after_chunks(&task->step) : status;
}

static void learn(const gpx_task *task) {
    gpx_pipeline *pipeline = gpx_pipeline_of(task->group);
    pthread_mutex_lock(&pipeline->costs_lock);
    gpx_costs_learn(&pipeline->costs, &task->plan, task->forecast, task->timings, gpx_now() - task->started_at);
    pthread_mutex_unlock(&pipeline->costs_lock);
}

gpx_status gpx_task_conclude(gpx_task *task) {
    pthread_mutex_lock(&task->lock);
    task->is_concluded = true;
    pthread_mutex_unlock(&task->lock);
    gpx_status status = task->has_failed ? task->failure.status : complete_results(task);
    if (status != GPX_OK && !task->has_failed)
        gpx_error_save(&task->failure, status);
    if (status != GPX_OK && task->holds_shards) {
        gpx_group_drain(task->group);
        gpx_schedule_forget(&task->step);
    }
    gpx_undo_discard(&task->undo);
    gpx_shadows_end(&task->plan);
    if (status == GPX_OK && task->forecast.key != 0)
        learn(task);
    return status;
}

void gpx_task_trace(const gpx_task *task) {
    if (!task->group->is_tracing)
        return;
    const gpx_job *job = &task->plan.job;
    gpx_trace_add_span(&(gpx_span){gpx_job_name(job), "job", task->group->trace_process,
                                   GPX_JOB_TRACK + task->trace_track, task->started_at, gpx_now(), 0, job->items});
    gpx_trace_flush();
}

void gpx_task_end(gpx_task *task) {
    gpx_status status = task->is_concluded ? task->failure.status : gpx_task_conclude(task);
    gpx_task_trace(task);
    pthread_mutex_lock(&task->lock);
    void (*wake)(void *) = task->wake;
    gpx_counter_advance(&task->progress);
    pthread_mutex_unlock(&task->lock);
    gpx_hazards_end(&task->group->hazards, task->claim, status != GPX_OK);
    if (wake) {
        waking = task;
        gpx_call_wake(wake, task->wake_user);
        if (!waking)
            return;
        waking = NULL;
    }
    pthread_mutex_lock(&task->lock);
    bool is_released = task->is_released;
    gpx_counter_advance(&task->progress);
    pthread_mutex_unlock(&task->lock);
    if (is_released)
        gpx_task_destroy(task);
}

void gpx_task_await_progress(gpx_task *task, uint32_t count) {
    for (uint32_t seen; (seen = gpx_counter_read(&task->progress)) < count;)
        gpx_counter_await(&task->progress, seen, GPX_SPIN_FOR_A_TASK);
}

void gpx_task_discard(gpx_task *task) {
    bool is_left_to_its_end = false;
    if (waking == task) {
        waking = NULL;
    } else {
        /* Two callbacks that waited for each other's end would never return. */
        gpx_task_await_progress(task, gpx_is_in_callback() ? GPX_TASK_DONE : GPX_TASK_SETTLED);
        pthread_mutex_lock(&task->lock);
        is_left_to_its_end = task->is_released = gpx_counter_read(&task->progress) < GPX_TASK_SETTLED;
        if (is_left_to_its_end && task->failure.status != GPX_OK)
            gpx_hazards_collect(&task->group->hazards, task->claim);
        pthread_mutex_unlock(&task->lock);
    }
    if (!is_left_to_its_end)
        gpx_task_destroy(task);
}
