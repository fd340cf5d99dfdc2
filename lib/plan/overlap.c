#include "plan/overlap.h"

#include "base/arithmetic.h"

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)

static gpx_status add_halo(gpx_plan_arg *planned) {
    gpx_arg *arg = &planned->spec;
    if (planned->home == GPX_HOME_PARAMETER || planned->home == GPX_HOME_DEVICE || planned->home == GPX_HOME_ARRAY)
        return GPX_OK;
    if (!gpx_is_split(planned) || planned->holds_lengths)
        return REFUSE("with `overlap_items` some items are computed twice, so the job can have no reduction, ragged "
                      "rows or variable output");
    if (arg->planes > 1)
        return REFUSE("the distance between its planes would not follow a count with `overlap_items`: pass each plane "
                      "as an argument, or use halos");
    if (gpx_has_halo(arg))
        return REFUSE("it has a halo, and the job's `overlap_items` takes the place of halos");
    if (arg->from && arg->from == arg->to)
        return REFUSE("it is updated in place, and with `overlap_items` a chunk reads items that another writes: "
                      "write to a second array");
    planned->has_overlap = true;
    arg->edge = GPX_EDGE_ZERO; /* no launch reaches past the array's ends */
    if (planned->home == GPX_HOME_SHARD)
        planned->source = GPX_FROM_PEERS;
    return GPX_OK;
}

gpx_status gpx_add_overlap(gpx_plan *plan) {
    gpx_job *job = &plan->job;
    if (job->overlap_items == 0)
        return GPX_OK;
    if (job->body)
        return REFUSE("`overlap_items` is for a `kernel`: give a `body` halos");
    if (job->chunk_items && plan->sharding)
        return REFUSE("with `overlap_items` a shard is one chunk, so the job cannot have `chunk_items`");
    GPX_EACH_ARGUMENT (arg, plan)
        GPX_TRY(gpx_blame_argument(gpx_position_of(plan, arg), add_halo(arg)));
    gpx_round_overlap(plan);
    return GPX_OK;
}

bool gpx_round_overlap(gpx_plan *plan) {
    gpx_job *job = &plan->job;
    uint64_t before = job->overlap_items;
    if (before == 0)
        return false;
    uint64_t unit = gpx_lcm(gpx_max(job->align_items, 1), plan->grid.binds_cuts ? gpx_grid_unit(&plan->grid) : 1);
    /* A shard cannot be placed to suit the launch, so the overlap has to keep its alignment. */
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->home == GPX_HOME_SHARD)
            unit = gpx_lcm(unit, gpx_aligned_items(arg->sharding, arg->spec.size));
    job->overlap_items = gpx_min(gpx_round_up(before, unit), job->items);
    GPX_EACH_ARGUMENT (arg, plan)
        if (arg->has_overlap)
            arg->spec.halo_before = arg->spec.halo_after = job->overlap_items;
    return job->overlap_items != before;
}

gpx_range gpx_with_overlap(const gpx_plan *plan, gpx_range chunk) {
    uint64_t before = gpx_min(plan->job.overlap_items, chunk.first);
    uint64_t after = gpx_min(plan->job.overlap_items, plan->job.items - gpx_range_end(chunk));
    return (gpx_range){chunk.first - before, before + chunk.count + after};
}
