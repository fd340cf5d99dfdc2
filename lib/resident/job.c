#include "resident/job.h"

#include "plan/totals.h"
#include "resident/host_copies.h"
#include "resident/schedule.h"
#include "resident/stream_executor.h"

gpx_status gpx_resident_prepare(gpx_step *step, gpx_group *group, const gpx_plan *plan, const gpx_range *ranges) {
    GPX_TRY(gpx_step_open(step, group, plan, ranges));
    for (uint32_t i = 0; i < group->size; i++) {
        gpx_step_part *part = &step->parts[i];
        gpx_scratch *scratch = &group->members[i].scratch;
        /* The limit covers the pipeline's workspace too, which will be made again in the room that is left. */
        if (group->device_memory_limit != 0 && part->device_bytes > scratch->device_bytes)
            gpx_group_trim_pipeline(group);
        GPX_TRY(gpx_scratch_reserve(scratch, gpx_group_stream(group, i), part->device_bytes, part->pinned_bytes));
        part->scratch = scratch;
    }
    return gpx_step_claim_arrays(step);
}

static gpx_status queue(const gpx_step *step, gpx_status (*schedule)(gpx_ops *, const gpx_step *), gpx_ops *list,
                        gpx_spans *spans) {
    GPX_TRY(gpx_ops_begin(list, step->group->size));
    GPX_TRY(schedule(list, step));
    GPX_TRY(gpx_ops_end(list));
    return gpx_execute_on_streams(list, &(gpx_execution){step->group, .spans = spans});
}

static gpx_status run(const gpx_step *step, gpx_status (*schedule)(gpx_ops *, const gpx_step *), bool waits) {
    gpx_ops list;
    gpx_spans *spans = step->group->is_tracing ? &(gpx_spans){waits} : NULL;
    gpx_status status = queue(step, schedule, &list, spans);
    gpx_ops_destroy(&list);
    if (status != GPX_OK)
        gpx_group_drain(step->group);
    else if (waits)
        status = gpx_group_wait(step->group);
    if (status != GPX_OK)
        gpx_schedule_forget(step);
    return gpx_spans_write(spans, status);
}

static gpx_status schedule_all(gpx_ops *list, const gpx_step *step) {
    return gpx_schedule_step(list, step, 0);
}

/* The relays are in the order of the members, and so the rows in that of the items. */
static void add_up_on_host(const gpx_step *step, const gpx_plan_arg *arg) {
    const gpx_step_arg *own = gpx_step_arg_of(step, arg);
    GPX_EACH (relay, &own->relays)
        for (uint64_t at = 0; at < relay->size; at += own->row_bytes)
            gpx_totals_add(arg, step->parts[relay->owner].scratch->pinned + relay->offset + at);
}

gpx_status gpx_resident_run(const gpx_step *step, bool waits) {
    GPX_TRY(gpx_totals_begin(step->plan));
    return run(step, schedule_all, waits);
}

gpx_status gpx_resident_collect(const gpx_step *step) {
    GPX_EACH_ARGUMENT (arg, step->plan)
        if (arg->spec.combine && !arg->spec.array)
            add_up_on_host(step, arg);
    return gpx_totals_end(step->plan);
}

gpx_status gpx_resident_before_chunks(const gpx_step *step) {
    return run(step, gpx_schedule_before_chunks, false);
}

gpx_status gpx_resident_after_chunks(const gpx_step *step) {
    bool has_block_sums = false;
    GPX_EACH_ARGUMENT (arg, step->plan) {
        has_block_sums |= arg->home == GPX_HOME_BLOCKS;
        if (arg->totals)
            GPX_TRY(gpx_array_write(arg->spec.array, arg->totals));
    }
    return has_block_sums ? run(step, gpx_schedule_after_chunks, true) : GPX_OK;
}
