#include "plan/cut.h"

#include "base/arithmetic.h"
#include "plan/layout.h"
#include "plan/numbers.h"

/* Kernels index their threads, and often their bytes, with an int. */
#define MOST_LAUNCH_THREADS (UINT64_C(1) << 30)
#define MOST_ARGUMENT_BYTES ((uint64_t)INT32_MAX)
/* Larger items on the host are not grouped for the sake of a resident array's alignment: they might not fit. */
#define MOST_GROUPED_ITEM_BYTES (64 * GPX_KIB)
/* A resident job keeps the results of all its chunks until it ends. With more, they are better passed on one by one. */
#define MOST_KEPT_RESULT_BYTES (16 * GPX_MIB)

#define MOST_DEALT_BYTES (32 * GPX_MIB)

enum {
    TIDY_ITEMS = 1024, /* long chunks are its multiples, which keeps copies aligned and blocks full */
    LEAST_DEALT_CHUNKS = 48,
};

/* What the arguments ask of the cut. */
typedef struct demands {
    bool stays_on_devices; /* but for reductions */
    bool reduces_into_array;
    bool needs_ranges;  /* each device's items must be known beforehand */
    bool order_matters; /* to a result on the host */
    bool needs_whole_shards;
} demands;

static demands find_demands(const gpx_plan *plan) {
    demands all = {.stays_on_devices = true};
    GPX_EACH_ARGUMENT (arg, plan) {
        const gpx_arg *spec = &arg->spec;
        all.stays_on_devices &= arg->home == GPX_HOME_PARAMETER || gpx_is_resident(arg) || spec->combine;
        all.reduces_into_array |= gpx_reduces_into_array(arg);
        all.needs_whole_shards |= gpx_needs_whole_shards(arg);
        all.needs_ranges |= spec->reach || arg->home == GPX_HOME_BLOCKS;
        /* Whether a signed sum overflows within a chunk, unseen, depends on the cuts too. */
        all.order_matters |= spec->combine == GPX_COMBINE_SUM && !spec->array &&
                             (gpx_type_is_float(spec->type) || gpx_type_is_signed_integer(spec->type));
    }
    return all;
}

static gpx_sharing choose_sharing(const gpx_plan *plan, demands all) {
    if (plan->runs_on_each_replica)
        return GPX_SHARE_NOTHING;
    if (plan->sharding)
        return GPX_SHARE_BY_SHARDS;
    bool is_even = (plan->job.flags & (GPX_JOB_EVEN_SPLIT | GPX_JOB_ASYNC)) || all.needs_ranges;
    return is_even || (all.reduces_into_array && all.stays_on_devices && !all.order_matters) ? GPX_SHARE_EVENLY
                                                                                             : GPX_SHARE_ON_DEMAND;
}

/* A blocking `body` may wait for those of other devices, so it needs the host pipeline's threads. */
static bool is_resident(const gpx_plan *plan, demands all, uint64_t memory_limit) {
    const gpx_job *job = &plan->job;
    if ((job->flags & GPX_JOB_ASYNC) || plan->runs_on_each_replica || job->items == 0)
        return true;
    if (!all.stays_on_devices || job->body || job->done || (plan->has_partial && job->chunk_items))
        return false;
    if (!plan->sharding && (all.order_matters || !all.reduces_into_array))
        return false;
    uint64_t kept = gpx_multiply(plan->chunk_bytes, all.order_matters ? plan->sharding->segments : 1);
    return (!all.order_matters || kept <= MOST_KEPT_RESULT_BYTES) && (memory_limit == 0 || kept <= memory_limit);
}

static gpx_chunking choose_chunking(const gpx_plan *plan, demands all, bool is_order_free) {
    /* Each chunk would get a replica from its start, and update the same items. */
    if (plan->runs_on_each_replica)
        return GPX_CHUNKS_WHOLE;
    /* Within a shard, one chunk's overlap would overwrite the next one's results. */
    bool overlaps_shards = plan->job.overlap_items && plan->sharding;
    if ((plan->job.flags & GPX_JOB_EVEN_SPLIT) || all.needs_whole_shards || overlaps_shards)
        return GPX_CHUNKS_WHOLE;
    if (plan->job.chunk_items)
        return GPX_CHUNKS_STEPPED;
    return plan->has_partial && !is_order_free ? GPX_CHUNKS_FIXED : GPX_CHUNKS_FREE;
}

static gpx_status check_block_sums(const gpx_plan *plan) {
    GPX_EACH_ARGUMENT (arg, plan) {
        if (arg->home != GPX_HOME_BLOCKS)
            continue;
        if (plan->grid.tile[plan->grid.axis] == GPX_WHOLE_AXIS)
            return GPX_REFUSE_ARGUMENT(
                gpx_position_of(plan, arg),
                "a block covers all of its chunk, so its sums would depend on the cuts: use GPX_SUM_INTO");
        for (uint32_t axis = plan->grid.axis + 1; axis < 3; axis++)
            if (gpx_grid_side(&plan->grid, axis, 1) > 1)
                return GPX_REFUSE_ARGUMENT(gpx_position_of(plan, arg),
                                           "its blocks are not numbered in the order of their items, so its sums would "
                                           "depend on the cuts: let the items run along the grid's last axis");
        uint64_t unit = gpx_grid_unit(&plan->grid);
        if (plan->sharding && plan->sharding->align_items % unit != 0)
            return GPX_REFUSE_ARGUMENT(gpx_position_of(plan, arg),
                                       "a block of its sums could straddle two shards: make the first array of %" PRIu64
                                       " items with an `align_items` of %" PRIu64 ", or a multiple",
                                       plan->job.items, unit);
        if (plan->job.chunk_items % unit != 0)
            return GPX_REFUSE_ARGUMENT(gpx_position_of(plan, arg),
                                       "a block of its sums would straddle two chunks: make `chunk_items` a multiple "
                                       "of %" PRIu64,
                                       unit);
    }
    return GPX_OK;
}

/* A barrier for the whole grid reaches no other launch. A job that states its cuts takes that into account. */
static bool must_be_one_launch(const gpx_plan *plan) {
    return plan->grid.is_cooperative && !plan->job.chunk_items && !(plan->job.flags & GPX_JOB_EVEN_SPLIT);
}

static uint64_t choose_step(const gpx_plan *plan) {
    if (plan->job.chunk_items)
        return plan->job.chunk_items;
    if (must_be_one_launch(plan))
        return gpx_max(plan->job.items, 1);
    uint64_t step = gpx_max(plan->job.align_items, 1), unit = gpx_grid_unit(&plan->grid);
    /* Steps that do not divide the shards would make a reduction's cuts depend on the devices. */
    if (plan->grid.binds_cuts && (!plan->sharding || plan->sharding->granule % unit == 0))
        step = gpx_lcm(step, unit);
    GPX_EACH_ARGUMENT (arg, plan) {
        if (arg->home == GPX_HOME_BLOCKS)
            step = gpx_lcm(step, unit);
        if (arg->home == GPX_HOME_SHARD && plan->item_bytes <= MOST_GROUPED_ITEM_BYTES)
            step = gpx_lcm(step, gpx_aligned_items(arg->sharding, arg->spec.size));
    }
    /* With whole blocks, only the job's last one has spare threads, as in a single launch. */
    uint64_t whole_blocks = plan->block_items ? gpx_lcm(step, plan->block_items) : step;
    return whole_blocks <= plan->most_items ? whole_blocks : step;
}

static uint64_t find_longest(const gpx_plan *plan) {
    bool is_for_a_kernel = plan->has_thread_hint || plan->has_unsized_count;
    uint64_t longest =
        gpx_min(plan->most_items, is_for_a_kernel ? MOST_LAUNCH_THREADS / plan->job.item_threads : UINT64_MAX);
    GPX_EACH_ARGUMENT (planned, plan) {
        const gpx_arg *arg = &planned->spec;
        if (!gpx_is_split(planned) && planned->home != GPX_HOME_VARIABLE)
            continue;
        uint64_t within_reach = MOST_ARGUMENT_BYTES / (gpx_item_bytes(arg) * gpx_max(arg->item_capacity, 1));
        uint64_t halos = arg->halo_after + (arg->planes > 1 ? arg->halo_before : 0);
        longest = gpx_min(longest, within_reach - gpx_min(halos, within_reach / 2));
    }
    longest = gpx_min(longest, plan->job.kernel ? gpx_grid_capacity(&plan->grid) : UINT64_MAX);
    return longest - gpx_min(gpx_multiply(plan->job.overlap_items, 2), longest);
}

/* The shortest chunk that leaves the next one at a step. */
static uint64_t find_shortest(const gpx_plan *plan, uint64_t step) {
    return gpx_round_up(gpx_max(plan->job.least_items, 1), step);
}

/* A reduction whose items are dealt out beforehand is cut at the job's own steps, and not from each device's first
 * item, which would depend on their number. */
static uint64_t lengthen_step(const gpx_plan *plan, uint64_t step, uint64_t memory_limit) {
    uint64_t bytes = memory_limit ? gpx_min(memory_limit / 8, MOST_DEALT_BYTES) : MOST_DEALT_BYTES;
    uint64_t chunks = gpx_max(plan->total_weight / gpx_max(bytes, 1), LEAST_DEALT_CHUNKS);
    uint64_t wanted = gpx_min(gpx_divide_up(plan->job.items, chunks), find_longest(plan));
    return gpx_max(gpx_round_down(wanted, step), find_shortest(plan, step));
}

static uint64_t find_heaviest_step(const gpx_plan *plan, uint64_t step, uint64_t indivisible) {
    uint64_t items = plan->job.items, heaviest = 0;
    if (!plan->has_ragged)
        return gpx_plan_weigh(plan, (gpx_range){0, gpx_min(indivisible, items)});
    if (indivisible == 1 && plan->longest_row_bytes != UINT64_MAX)
        return gpx_max(plan->item_bytes, 1) + plan->longest_row_bytes;
    for (uint64_t first = 0; first < items; first = gpx_add(first, step))
        heaviest = gpx_max(heaviest, gpx_plan_weigh(plan, (gpx_range){first, gpx_min(indivisible, items - first)}));
    return heaviest;
}

static uint32_t first_shard_argument(const gpx_plan *plan) {
    uint32_t position = 0;
    while (!gpx_is_sharded(&plan->args[position]))
        position++;
    return position;
}

static gpx_status check_shard_starts(const gpx_plan *plan, uint32_t devices) {
    uint64_t align = plan->job.align_items;
    for (uint32_t i = 0; plan->sharding && align && i < devices; i++) {
        gpx_range shard = gpx_shard_range(plan->sharding, i);
        if (shard.count > 0 && shard.first % align != 0)
            return GPX_REFUSE_ARGUMENT(first_shard_argument(plan),
                                       "a shard starts at item %" PRIu64
                                       ", not at a multiple of `align_items`, %" PRIu64
                                       ": make the first array of this length with it",
                                       shard.first, align);
    }
    return GPX_OK;
}

/* The shortest run of the shard's items that no chunk can reach out of. */
static uint64_t shortest_run(const gpx_plan *plan, gpx_range shard) {
    uint64_t shortest = shard.count, last = gpx_range_end(shard);
    for (uint64_t first = shard.first, end; plan->cut.chunking == GPX_CHUNKS_FIXED && first < last; first = end) {
        end = gpx_min(gpx_segment_limit(plan, first), last);
        shortest = gpx_min(shortest, end - first);
    }
    return shortest;
}

static gpx_status check_shard_lengths(const gpx_plan *plan, uint32_t devices) {
    uint64_t least = gpx_min(plan->job.least_items, plan->job.items);
    bool is_one_launch = must_be_one_launch(plan);
    for (uint32_t i = 0; plan->sharding && (least > 1 || is_one_launch) && i < devices; i++) {
        gpx_range shard = gpx_shard_range(plan->sharding, i);
        if (shard.count == 0)
            continue;
        if (is_one_launch && shard.count < plan->job.items)
            return GPX_REFUSE_ARGUMENT(
                first_shard_argument(plan),
                "it is on several devices, and the kernel has a barrier for the whole grid, which "
                "reaches only one: split the kernel there into two jobs, or set "
                "GPX_JOB_EVEN_SPLIT if a barrier for each shard will do");
        if (shortest_run(plan, shard) < least)
            return GPX_REFUSE_ARGUMENT(first_shard_argument(plan),
                                       "it makes a chunk of %" PRIu64 " items, and `least_items` is %" PRIu64 ": %s",
                                       shortest_run(plan, shard), plan->job.least_items,
                                       shard.count < least ? "use fewer devices" : "set GPX_JOB_EVEN_SPLIT");
    }
    return GPX_OK;
}

/* Past a chunk that is not whole blocks, spare threads meet padding. That is harmless unless they add to a reduction or
 * follow offsets, which is certain if the kernel has neither a count, a first index nor a stated chunk size to go by.
 */
static gpx_status check_spare_threads(const gpx_plan *plan) {
    uint64_t block = plan->block_items;
    bool are_cuts_safe =
        !block || (plan->cut.step % block == 0 && (!plan->sharding || plan->sharding->granule % block == 0));
    if (block && !plan->has_count && (!are_cuts_safe || plan->job.items % block != 0))
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "with no GPX_ARG_COUNT, every chunk must be whole blocks: make the job's items, "
                        "its `chunk_items` and the `align_items` of its arrays multiples of %" PRIu64,
                        block);
    bool is_stepped = plan->cut.chunking == GPX_CHUNKS_STEPPED;
    bool has_stated_chunks = is_stepped && (!plan->sharding || plan->sharding->granule % plan->cut.step == 0);
    if (!block || plan->job.items == 1 || has_stated_chunks)
        return GPX_OK;
    bool is_end_safe = plan->job.items % block == 0;
    GPX_EACH_ARGUMENT (arg, plan)
        is_end_safe |= arg->source == GPX_FROM_FIRST;
    if (is_end_safe && are_cuts_safe)
        return GPX_OK;
    GPX_EACH_ARGUMENT (arg, plan) {
        bool would_count = arg->spec.combine && (plan->item_bytes > 0 || plan->sharding);
        /* A shard has no padding between its chunks, and one that starts between steps makes the first short. */
        bool would_repeat = is_stepped && arg->home == GPX_HOME_SHARD && arg->is_updated;
        if (would_count || would_repeat || arg->home == GPX_HOME_ELEMENTS || arg->home == GPX_HOME_ROWS ||
            arg->home == GPX_HOME_VARIABLE || arg->spec.planes > 1)
            return GPX_REFUSE_ARGUMENT(
                gpx_position_of(plan, arg),
                "the kernel never checks an index against its count, so the spare threads of a chunk's last "
                "block would reach this argument: guard it with `if (i < n)`");
    }
    return GPX_OK;
}

gpx_status gpx_choose_cut(gpx_plan *plan, uint32_t devices, uint64_t memory_limit) {
    GPX_TRY(check_block_sums(plan));
    demands all = find_demands(plan);
    if (all.needs_whole_shards && all.order_matters && !(plan->job.flags & GPX_JOB_EVEN_SPLIT))
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "an array with planes is cut only at its shards, so the job's sum would depend on the number "
                        "of devices: use GPX_BLOCK_SUM_INTO, or accept that with GPX_JOB_EVEN_SPLIT");
    bool stays = is_resident(plan, all, memory_limit);
    gpx_sharing sharing = choose_sharing(plan, all);
    gpx_chunking chunking = choose_chunking(plan, all, stays && !all.order_matters);
    uint64_t step = choose_step(plan);
    if (sharing == GPX_SHARE_EVENLY && chunking == GPX_CHUNKS_FIXED)
        step = lengthen_step(plan, step, memory_limit);
    uint64_t indivisible = gpx_add(find_shortest(plan, step), gpx_max(plan->job.least_items, 1) - 1);
    plan->cut = (gpx_cut){
        .sharing = sharing,
        .chunking = chunking,
        .is_resident = stays,
        .keeps_order = plan->job.done || plan->has_partial || plan->has_variable,
        .step = step,
        .indivisible = indivisible,
        .heaviest_step = find_heaviest_step(plan, step, indivisible),
        .longest = find_longest(plan),
    };
    GPX_TRY(check_shard_starts(plan, devices));
    GPX_TRY(check_shard_lengths(plan, devices));
    return check_spare_threads(plan);
}

/* How many of `items` weigh no more than `wanted`. */
static uint64_t count_within(const gpx_plan *plan, gpx_range items, uint64_t wanted) {
    uint64_t high = gpx_min(items.count, wanted / gpx_max(plan->item_bytes, 1));
    uint64_t low = plan->has_ragged ? 0 : high;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (gpx_plan_weigh(plan, (gpx_range){items.first, middle}) <= wanted)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

uint64_t gpx_segment_limit(const gpx_plan *plan, uint64_t first) {
    return gpx_min(gpx_round_up(gpx_segment_end(plan->sharding, first), plan->cut.step), plan->job.items);
}

/* Moves a cut after `count` of `items`, so that the job's least chunk fits on both sides, or there is no cut. */
static gpx_range cut_after(const gpx_plan *plan, gpx_range items, uint64_t count) {
    uint64_t shortest = find_shortest(plan, plan->cut.step), least = plan->job.least_items;
    count = gpx_max(count, shortest);
    if (count >= items.count || items.count < gpx_add(shortest, least))
        return items;
    return (gpx_range){items.first, gpx_min(count, gpx_round_down(items.count - least, plan->cut.step))};
}

gpx_range gpx_first_chunk(const gpx_plan *plan, gpx_range items, uint64_t wanted) {
    const gpx_cut *cut = &plan->cut;
    if (cut->chunking == GPX_CHUNKS_WHOLE)
        return items;
    if (cut->chunking == GPX_CHUNKS_STEPPED)
        return (gpx_range){items.first, gpx_min(cut->step - items.first % cut->step, items.count)};
    if (cut->chunking == GPX_CHUNKS_FIXED && cut->sharing == GPX_SHARE_EVENLY)
        return cut_after(plan, items, cut->step);

    if (cut->chunking == GPX_CHUNKS_FIXED && cut->sharing == GPX_SHARE_BY_SHARDS)
        items.count = gpx_min(items.count, gpx_segment_limit(plan, items.first) - items.first);
    uint64_t count = count_within(plan, (gpx_range){items.first, gpx_min(items.count, cut->longest)}, wanted);
    if (count < items.count)
        count = gpx_round_down(count, TIDY_ITEMS % cut->step == 0 && count >= 16 * TIDY_ITEMS ? TIDY_ITEMS : cut->step);
    return cut_after(plan, items, count);
}

uint64_t gpx_longest_chunk(const gpx_plan *plan, gpx_range range, uint64_t wanted) {
    const gpx_cut *cut = &plan->cut;
    if (cut->chunking == GPX_CHUNKS_WHOLE)
        return range.count;
    uint64_t by_choice = gpx_min(wanted / gpx_max(plan->item_bytes, 1), cut->longest);
    return gpx_min(cut->chunking == GPX_CHUNKS_STEPPED ? cut->step : gpx_max(by_choice, cut->indivisible), range.count);
}

/* How many steps of `left` come nearest to an equal part of its weight. */
static uint64_t steps_nearest_to_share(const gpx_plan *plan, gpx_range left, uint32_t takers) {
    uint64_t share = gpx_plan_weigh(plan, left) / takers, steps = count_within(plan, left, share) / plan->cut.step;
    uint64_t under = gpx_plan_weigh(plan, (gpx_range){left.first, steps * plan->cut.step});
    uint64_t over =
        gpx_plan_weigh(plan, (gpx_range){left.first, gpx_min(gpx_multiply(steps + 1, plan->cut.step), left.count)});
    return steps + (over - share < share - under);
}

/* The first of `takers` even parts of the items from `first` on. None is empty if there are items enough. */
static gpx_range even_part(const gpx_plan *plan, uint64_t first, uint32_t takers) {
    gpx_range left = {first, plan->job.items - first};
    uint64_t steps = gpx_divide_up(left.count, plan->cut.step), own = gpx_divide_up(steps, takers);
    if (plan->has_ragged && takers > 1 && steps > takers)
        own = gpx_min(gpx_max(steps_nearest_to_share(plan, left, takers), 1), steps - (takers - 1));
    return cut_after(plan, left, gpx_multiply(own, plan->cut.step));
}

void gpx_share_out(const gpx_plan *plan, uint32_t devices, gpx_range *ranges) {
    for (uint32_t i = 0; i < devices; i++) {
        if (plan->cut.sharing == GPX_SHARE_BY_SHARDS)
            ranges[i] = gpx_shard_range(plan->sharding, i);
        else if (plan->cut.sharing == GPX_SHARE_EVENLY)
            ranges[i] = even_part(plan, i > 0 ? gpx_range_end(ranges[i - 1]) : 0, devices - i);
        else
            ranges[i] = (gpx_range){0, plan->job.items};
    }
}
