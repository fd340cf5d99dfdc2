#include "plan/cut.h"

#include "base/arithmetic.h"
#include "plan/layout.h"
#include "plan/shards.h"

/* While a job starts and ends, only one direction of the link is busy, for as long as one chunk takes. */
#define MOST_MOVING_BYTES (32 * GPX_MIB)
#define MOST_RESTING_BYTES (256 * GPX_MIB)
/* With no other device to share with, a smaller chunk only adds calls. */
#define LEAST_UNSHARED_BYTES (2 * GPX_MIB)
/* How far a chunk may grow in order to fill the GPU, with and without knowing how many threads an item takes. */
#define MOST_FILLING_BYTES (64 * GPX_MIB)
#define MOST_GUESSED_BYTES (4 * GPX_MIB)
/* Kernels index their threads with an int. */
#define MOST_LAUNCH_THREADS (UINT64_C(1) << 30)

enum {
    LEAST_CHUNKS_PER_SHARE = 8,
    ITEMS_PER_HALO_ITEM = 8,
    TIDY_ITEMS = 1024, /* long chunks end at its multiples, which keeps copies aligned and blocks full */
    /* A reduction's cuts cannot look at the devices, so these suit any likely group. */
    REDUCTION_CHUNKS = 512,
    LEAST_REDUCTION_CHUNKS = 16,
    LEAST_REDUCTION_THREADS = 1 << 17,
    MOST_REDUCTION_THREADS = 1 << 28,
};

static uint64_t typical_weight(const gpx_plan *plan, uint64_t count) {
    return gpx_fraction_of(plan->total_weight, gpx_min(count, plan->job.items), plan->job.items);
}

static uint64_t weight_of_threads(const gpx_plan *plan, uint64_t threads) {
    return typical_weight(plan, gpx_divide_up(threads, plan->job.item_threads));
}

static uint64_t byte_ceiling(const gpx_plan *plan) {
    return !gpx_items_take_memory(plan) ? UINT64_MAX : plan->moves_items ? MOST_MOVING_BYTES : MOST_RESTING_BYTES;
}

/* The smallest chunk that has that many threads, within reason, and whose halo is a small part of it. */
static uint64_t least_worthwhile(const gpx_plan *plan, uint64_t threads) {
    uint64_t least = weight_of_threads(plan, threads);
    if (gpx_items_take_memory(plan))
        least = gpx_min(least, plan->has_thread_hint ? MOST_FILLING_BYTES : MOST_GUESSED_BYTES);
    return gpx_max(least, typical_weight(plan, gpx_multiply(plan->halo_items, ITEMS_PER_HALO_ITEM)));
}

/* No chunk of a reduction over resident arrays goes past this. */
static uint64_t block_limit(const gpx_plan *plan, uint32_t devices, uint64_t first) {
    return gpx_min(gpx_round_up(gpx_block_end(plan->job.items, devices, first), plan->step), plan->job.items);
}

static uint64_t heaviest_block(const gpx_plan *plan, uint32_t devices, gpx_items territory) {
    uint64_t heaviest = 0;
    for (uint64_t first = territory.first, end; first < gpx_items_end(territory); first = end) {
        end = block_limit(plan, devices, first);
        heaviest = gpx_max(heaviest, gpx_plan_weigh(plan, (gpx_items){first, end - first}));
    }
    return heaviest;
}

static uint64_t reduction_weight(const gpx_plan *plan, uint32_t devices, gpx_items territory) {
    if (plan->has_shards)
        return gpx_min(byte_ceiling(plan), heaviest_block(plan, devices, territory));
    uint64_t most = gpx_min(byte_ceiling(plan), weight_of_threads(plan, MOST_REDUCTION_THREADS));
    uint64_t least = gpx_min(least_worthwhile(plan, LEAST_REDUCTION_THREADS),
                             gpx_divide_up(plan->total_weight, LEAST_REDUCTION_CHUNKS));
    return gpx_max(gpx_min(gpx_divide_up(plan->total_weight, REDUCTION_CHUNKS), most), least);
}

static void choose_free_sizes(const gpx_plan *plan, bool is_shared, uint64_t threads, gpx_sizes *sizes) {
    /* With nothing to overlap, to balance or to report, one chunk is best. */
    if (!is_shared && !plan->moves_items && !plan->job.done) {
        sizes->least = sizes->most = gpx_min(sizes->share, byte_ceiling(plan));
        return;
    }
    /* The chunks that a device holds run side by side, and fill it together. */
    sizes->least = least_worthwhile(plan, threads / GPX_DEEPEST_QUEUE);
    if (!is_shared && plan->moves_items)
        sizes->least = gpx_max(sizes->least, LEAST_UNSHARED_BYTES);
    sizes->most = gpx_max(gpx_min(sizes->share / LEAST_CHUNKS_PER_SHARE, byte_ceiling(plan)), sizes->least);
}

static bool has_fixed_cuts(const gpx_plan *plan) {
    return plan->job.chunk_items || (plan->job.flags & GPX_JOB_EVEN_SPLIT) || plan->has_partial;
}

static uint64_t slot_bytes_for(const gpx_plan *plan, uint64_t most) {
    return gpx_bytes_for_weight(plan, gpx_max(most, plan->heaviest_step));
}

static bool prefers_one_chunk(const gpx_plan *plan, uint32_t devices) {
    /* Variable output waits for the sizes of all earlier chunks, so a shard's second chunk would idle later devices. */
    bool would_take_turns = plan->has_variable && plan->has_shards && devices > 1 && !has_fixed_cuts(plan);
    return would_take_turns || (plan->job.flags & GPX_JOB_EVEN_SPLIT);
}

gpx_sizes gpx_choose_sizes(const gpx_plan *plan, uint32_t devices, uint64_t threads, gpx_items territory) {
    if (territory.count == 0)
        return (gpx_sizes){0};
    bool is_shared = devices > 1 && !gpx_plan_has_territories(plan);
    uint64_t available = gpx_plan_weigh(plan, territory);
    gpx_sizes sizes = {.share = gpx_divide_up(available, is_shared ? devices : 1)};
    if (prefers_one_chunk(plan, devices))
        sizes.least = sizes.most = available;
    else if (plan->job.chunk_items)
        sizes.least = sizes.most = plan->heaviest_step;
    else if (plan->has_partial)
        sizes.least = sizes.most = reduction_weight(plan, devices, territory);
    else
        choose_free_sizes(plan, is_shared, threads, &sizes);
    sizes.most = gpx_max(gpx_min(sizes.most, available), 1);
    sizes.least = gpx_max(gpx_min(sizes.least, sizes.most), 1);

    bool is_one_chunk = gpx_cut(plan, devices, territory, sizes.least).count == territory.count;
    sizes.depth = is_one_chunk || (plan->job.flags & GPX_JOB_ASYNC) ? 1 : GPX_DEEPEST_QUEUE;
    sizes.slot_bytes = slot_bytes_for(plan, sizes.most);
    return sizes;
}

uint64_t gpx_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes) {
    return sizes->depth == 0 ? 0 : plan->whole_bytes + sizes->depth * sizes->slot_bytes;
}

uint64_t gpx_least_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes) {
    if (sizes->depth == 0)
        return 0;
    return plan->whole_bytes + (plan->job.flags & GPX_JOB_EVEN_SPLIT ? sizes->slot_bytes : slot_bytes_for(plan, 0));
}

void gpx_fit_sizes(const gpx_plan *plan, uint64_t budget, gpx_sizes *sizes) {
    if (gpx_bytes_needed(plan, sizes) <= budget)
        return;
    uint64_t room = budget - plan->whole_bytes;
    /* Fixed cuts give up overlap before they give up their size. */
    uint64_t slot_room = has_fixed_cuts(plan) ? room : gpx_max(room / sizes->depth, slot_bytes_for(plan, 0));
    sizes->most = gpx_min(sizes->most, gpx_weight_for_bytes(plan, slot_room));
    sizes->least = gpx_min(sizes->least, sizes->most);
    sizes->slot_bytes = slot_bytes_for(plan, sizes->most);
    sizes->depth = (uint32_t)gpx_min(sizes->depth, room / sizes->slot_bytes);
}

static uint64_t most_items_by_choice(const gpx_plan *plan) {
    bool is_for_a_kernel = plan->has_thread_hint || plan->has_unsized_count;
    return gpx_min(plan->most_items, is_for_a_kernel ? MOST_LAUNCH_THREADS / plan->job.item_threads : UINT64_MAX);
}

uint64_t gpx_longest_chunk(const gpx_plan *plan, const gpx_sizes *sizes, gpx_items territory) {
    if (plan->job.flags & GPX_JOB_EVEN_SPLIT)
        return territory.count;
    uint64_t by_choice = gpx_min(sizes->most / gpx_max(plan->item_bytes, 1), most_items_by_choice(plan));
    return gpx_min(plan->job.chunk_items ? plan->step : gpx_max(by_choice, plan->step), territory.count);
}

/* How many of `items` weigh no more than `wanted`. */
static uint64_t count_within(const gpx_plan *plan, gpx_items items, uint64_t wanted) {
    uint64_t high = gpx_min(items.count, wanted / gpx_max(plan->item_bytes, 1));
    uint64_t low = plan->has_ragged ? 0 : high;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (gpx_plan_weigh(plan, (gpx_items){items.first, middle}) <= wanted)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

gpx_items gpx_cut(const gpx_plan *plan, uint32_t devices, gpx_items items, uint64_t wanted) {
    if (plan->job.flags & GPX_JOB_EVEN_SPLIT)
        return items;
    uint64_t first = items.first, limit = gpx_items_end(items);
    uint64_t one_step = gpx_min(gpx_add(gpx_round_down(first, plan->step), plan->step), limit);
    if (plan->job.chunk_items)
        return (gpx_items){first, one_step - first};

    if (plan->has_partial && plan->has_shards)
        limit = gpx_min(limit, block_limit(plan, devices, first));
    uint64_t count = count_within(plan, (gpx_items){first, gpx_min(limit - first, most_items_by_choice(plan))}, wanted);
    uint64_t end = first + count;
    if (end < limit)
        end = gpx_round_down(end, plan->step == 1 && count >= 16 * TIDY_ITEMS ? TIDY_ITEMS : plan->step);
    return (gpx_items){first, gpx_max(end, one_step) - first};
}

/* How many steps of `left` come nearest to an equal part of its weight. */
static uint64_t steps_nearest_to_share(const gpx_plan *plan, gpx_items left, uint32_t takers) {
    uint64_t share = gpx_plan_weigh(plan, left) / takers, steps = count_within(plan, left, share) / plan->step;
    uint64_t under = gpx_plan_weigh(plan, (gpx_items){left.first, steps * plan->step});
    uint64_t over =
        gpx_plan_weigh(plan, (gpx_items){left.first, gpx_min(gpx_multiply(steps + 1, plan->step), left.count)});
    return steps + (over - share < share - under);
}

gpx_items gpx_even_part(const gpx_plan *plan, uint64_t first, uint32_t takers) {
    gpx_items left = {first, plan->job.items - first};
    uint64_t steps = gpx_divide_up(left.count, plan->step), own = gpx_divide_up(steps, takers);
    if (plan->has_ragged && takers > 1 && steps > takers)
        own = gpx_min(gpx_max(steps_nearest_to_share(plan, left, takers), 1), steps - (takers - 1));
    return (gpx_items){first, gpx_min(gpx_multiply(own, plan->step), left.count)};
}
