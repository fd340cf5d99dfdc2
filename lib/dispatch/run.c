/* Which threads drive a job's lanes. The caller can drive them all, so a job needs no hand-off. Only a `body` may take
 * its time or block, so with one, each further lane has a thread of its own. */
#include "dispatch/run.h"

#include "base/threads.h"
#include "base/trace.h"
#include "dispatch/halo.h"
#include "dispatch/lane.h"
#include "dispatch/prepare.h"
#include "dispatch/results.h"

#include <stdlib.h>

typedef struct driven_lane {
    struct run *run;
    gpx_errand *errand; /* NULL if the caller drives it */
    gpx_lane lane;
} driven_lane;

typedef struct run {
    gpx_group *group;
    gpx_crew crew;
    driven_lane *lanes;
    void **done_data;
    _Atomic uint32_t errands_at_work;
    gpx_ledger ledger;
} run;

static void step(run *job, gpx_lane *lane, bool *moved) {
    gpx_status status = gpx_lane_step(lane, moved);
    if (status != GPX_OK)
        gpx_ledger_fail(&job->ledger, status);
}

static void rest_unless(bool moved, run *job, uint64_t *waiting_since) {
    if (moved)
        *waiting_since = 0;
    else
        gpx_copiers_help_or_back_off(&job->crew, waiting_since);
}

static void drive_one(void *argument) {
    driven_lane *own = argument;
    run *job = own->run;
    for (uint64_t waiting_since = 0; !gpx_lane_is_finished(&own->lane) && !job->ledger.has_failed;) {
        bool moved = false;
        step(job, &own->lane, &moved);
        rest_unless(moved, job, &waiting_since);
    }
    job->errands_at_work--;
}

static void deliver_finished(run *job, bool *moved) {
    gpx_ledger *ledger = &job->ledger;
    for (gpx_ticket *ticket; !ledger->has_failed && (ticket = gpx_ledger_next_in_order(ledger));) {
        gpx_status status =
            gpx_results_deliver(ledger->plan, ticket, job->group->members[ticket->lane].device, job->done_data);
        if (status != GPX_OK)
            gpx_ledger_fail(ledger, status);
        gpx_ledger_recycle(ledger, ticket);
        *moved = true;
    }
}

static void drive_the_rest(run *job) {
    for (uint64_t waiting_since = 0; !job->ledger.has_failed;) {
        bool moved = false, is_over = job->errands_at_work == 0;
        for (driven_lane *own = job->lanes; own < job->lanes + job->group->size && !job->ledger.has_failed; own++) {
            if (own->errand || gpx_lane_is_finished(&own->lane))
                continue;
            step(job, &own->lane, &moved);
            is_over = is_over && gpx_lane_is_finished(&own->lane);
        }
        deliver_finished(job, &moved);
        if (is_over)
            return;
        rest_unless(moved, job, &waiting_since);
    }
}

static void drive(run *job) {
    const gpx_job *spec = &job->ledger.plan->job;
    uint32_t size = job->group->size;
    bool uses_errands = spec->body && !(spec->flags & GPX_JOB_ASYNC);
    job->crew = gpx_crew_of(job->group->host_threads, uses_errands ? size : 1, size);
    for (driven_lane *own = job->lanes + 1; uses_errands && own < job->lanes + size; own++) {
        if (gpx_lane_is_finished(&own->lane))
            continue;
        job->errands_at_work++;
        own->errand = gpx_errand_start(drive_one, own);
        if (!own->errand)
            job->errands_at_work--;
    }
    drive_the_rest(job);
    for (driven_lane *own = job->lanes; own < job->lanes + size; own++)
        if (own->errand)
            gpx_errand_join(own->errand);
}

static gpx_status run_lanes(run *job) {
    gpx_group *group = job->group;
    gpx_ledger *ledger = &job->ledger;
    for (uint32_t i = 0; group->is_tracing && i < group->size; i++)
        GPX_TRY(gpx_lane_start_timeline(&job->lanes[i].lane));
    if (ledger->plan->has_shards)
        GPX_TRY(gpx_refresh_halos(group, ledger->plan));
    gpx_results_begin(ledger->plan);
    drive(job);
    return ledger->has_failed ? gpx_error_restore(&ledger->failure) : gpx_results_end(ledger);
}

static gpx_status run_prepared(run *job) {
    gpx_group *group = job->group;
    size_t arguments = job->ledger.plan->job.arg_count, pointers_per_lane = arguments * 2 * GPX_DEEPEST_QUEUE;
    job->lanes =
        malloc(group->size * (sizeof *job->lanes + pointers_per_lane * sizeof(void *)) + arguments * sizeof(void *));
    if (!job->lanes)
        return GPX_OUT_OF_HOST_MEMORY("a job");
    void **pointers = (void **)(job->lanes + group->size);
    job->done_data = pointers + group->size * pointers_per_lane;
    gpx_ledger_start(&job->ledger);
    for (uint32_t i = 0; i < group->size; i++) {
        job->lanes[i].run = job;
        job->lanes[i].errand = NULL;
        gpx_lane_init(&job->lanes[i].lane, group, i, &job->ledger, &job->crew, pointers + i * pointers_per_lane);
    }

    gpx_status status = run_lanes(job);
    for (uint32_t i = 0; i < group->size; i++) {
        if (status != GPX_OK)
            gpx_member_drain(&group->members[i]);
        gpx_lane_close(&job->lanes[i].lane);
    }
    free(job->lanes);
    return status;
}

gpx_status gpx_run(gpx_group *group, gpx_plan *plan) {
    run job = {group};
    gpx_status status = gpx_ledger_open(&job.ledger, plan, group->size);
    if (status == GPX_OK)
        status = gpx_prepare(group, plan, job.ledger.hands);
    if (status == GPX_OK)
        status = run_prepared(&job);
    gpx_ledger_close(&job.ledger);
    if (group->is_tracing)
        gpx_trace_flush();
    return status;
}
