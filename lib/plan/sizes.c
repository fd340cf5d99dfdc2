#include "plan/sizes.h"

#include "base/arithmetic.h"
#include "plan/layout.h"

/* While a job starts and ends, only one direction of the link is busy, for as long as one chunk takes. */
#define MOST_MOVING_BYTES (32 * GPX_MIB)
#define MOST_RESTING_BYTES (256 * GPX_MIB)
/* With no kernel time to share out, a smaller chunk only adds calls. */
#define LEAST_UNSHARED_BYTES (2 * GPX_MIB)
/* How far a chunk may grow in order to fill the GPU, with and without knowing how many threads an item takes. */
#define MOST_FILLING_BYTES (64 * GPX_MIB)
#define MOST_GUESSED_BYTES (4 * GPX_MIB)
/* Results of less than this, of all chunks together, cost too little to matter. */
#define MOST_CHEAP_RESULT_BYTES GPX_MIB

enum {
    LEAST_CHUNKS_PER_SHARE = 8,
    ITEMS_PER_HALO_ITEM = 8,
    HARDWARE_QUEUES = 8, /* the driver's default */
    INPUT_BYTES_PER_RESULT_BYTE = 8,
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

static uint64_t heaviest_segment(const gpx_plan *plan, gpx_range range) {
    uint64_t heaviest = 0;
    for (uint64_t first = range.first, end; first < gpx_range_end(range); first = end) {
        end = gpx_segment_limit(plan, first);
        heaviest = gpx_max(heaviest, gpx_plan_weigh(plan, (gpx_range){first, end - first}));
    }
    return heaviest;
}

/* Every chunk has results of its own, which travel both ways and are combined on the host. */
static uint64_t least_to_outweigh_results(const gpx_plan *plan) {
    uint64_t total = plan->total_weight, cheap_chunks = gpx_max(MOST_CHEAP_RESULT_BYTES / (plan->result_bytes + 1), 1);
    if (plan->upload_bytes == 0)
        return gpx_min(total / gpx_max(cheap_chunks, LEAST_REDUCTION_CHUNKS), byte_ceiling(plan));
    uint64_t as_heavy = gpx_divide_up(total, gpx_max(plan->upload_bytes / (plan->result_bytes + 1), 1));
    uint64_t heavier = gpx_min(gpx_multiply(as_heavy, INPUT_BYTES_PER_RESULT_BYTE), byte_ceiling(plan));
    return gpx_min(gpx_max(as_heavy, heavier), total / cheap_chunks);
}

static uint64_t reduction_weight(const gpx_plan *plan, gpx_range range) {
    if (plan->cut.sharing == GPX_SHARE_BY_SHARDS)
        return gpx_min(byte_ceiling(plan), heaviest_segment(plan, range));
    uint64_t most = gpx_min(byte_ceiling(plan), weight_of_threads(plan, MOST_REDUCTION_THREADS));
    uint64_t least = gpx_min(least_worthwhile(plan, LEAST_REDUCTION_THREADS),
                             gpx_divide_up(plan->total_weight, LEAST_REDUCTION_CHUNKS));
    least = gpx_max(least, least_to_outweigh_results(plan));
    return gpx_max(gpx_min(gpx_divide_up(plan->total_weight, REDUCTION_CHUNKS), most), least);
}

static void choose_free_sizes(const gpx_plan *plan, gpx_prospect prospect, bool is_shared, gpx_sizes *sizes) {
    /* With nothing to overlap, to balance or to report, one chunk is best. */
    if (prospect.is_one_piece || (!is_shared && !plan->moves_items && !plan->job.done)) {
        sizes->least = sizes->most = gpx_min(sizes->expected, byte_ceiling(plan));
        return;
    }
    /* The chunks that a device holds run side by side, and fill it together. */
    uint64_t least = least_worthwhile(plan, prospect.threads / GPX_DEEPEST_QUEUE);
    if ((!is_shared || prospect.is_link_bound) && plan->moves_items)
        least = gpx_max(least, LEAST_UNSHARED_BYTES);
    sizes->least = least;
    sizes->most = gpx_min(sizes->expected / LEAST_CHUNKS_PER_SHARE, byte_ceiling(plan));
    if (sizes->most >= least)
        return;
    /* Few chunks make up a share exactly, with room for rounding, or one device would get a chunk more. */
    if (is_shared && !(prospect.is_slow && sizes->expected < least) && least <= byte_ceiling(plan) / 2) {
        sizes->least = gpx_divide_up(sizes->expected, gpx_max(sizes->expected / gpx_max(least, 1), 1));
        sizes->most = gpx_add(sizes->least + sizes->least / 8, plan->cut.heaviest_step);
    } else {
        sizes->most = least;
    }
}

static uint64_t slot_bytes_for(const gpx_plan *plan, uint64_t most) {
    return gpx_bytes_for_weight(plan, gpx_max(most, plan->cut.heaviest_step));
}

/* A copy that waits for its chunk's kernel holds up its hardware queue, and with it the chunks of other partitions. */
static uint32_t queue_depth(const gpx_plan *plan, gpx_prospect prospect) {
    bool is_crowded = plan->moves_items && prospect.sharers * GPX_DEEPEST_QUEUE > HARDWARE_QUEUES;
    return is_crowded ? 2 : GPX_DEEPEST_QUEUE;
}

gpx_sizes gpx_choose_sizes(const gpx_plan *plan, gpx_prospect prospect) {
    gpx_range range = prospect.range;
    if (range.count == 0)
        return (gpx_sizes){0};
    const gpx_cut *cut = &plan->cut;
    bool is_shared = prospect.has_company && cut->sharing == GPX_SHARE_ON_DEMAND;
    /* A shard's variable output in several chunks has to be set aside on the host, until its place is known. */
    bool is_better_whole = plan->has_variable && !is_shared && prospect.has_company && cut->chunking == GPX_CHUNKS_FREE;
    uint64_t available = gpx_plan_weigh(plan, range);
    gpx_sizes sizes = {.expected = is_shared ? gpx_min(gpx_add(gpx_scale(available, prospect.fraction), 1), available)
                                             : available};
    if (is_better_whole || cut->chunking == GPX_CHUNKS_WHOLE)
        sizes.least = sizes.most = available;
    else if (cut->chunking == GPX_CHUNKS_STEPPED)
        sizes.least = sizes.most = cut->heaviest_step;
    else if (cut->chunking == GPX_CHUNKS_FIXED)
        sizes.least = sizes.most = reduction_weight(plan, range);
    else
        choose_free_sizes(plan, prospect, is_shared, &sizes);
    /* It would be late with even its smallest chunk. */
    if (prospect.is_slow && sizes.expected < gpx_max(sizes.least, cut->heaviest_step))
        return (gpx_sizes){0};
    sizes.most = gpx_max(gpx_min(sizes.most, available), 1);
    sizes.least = gpx_max(gpx_min(sizes.least, sizes.most), 1);

    bool is_one_chunk = gpx_first_chunk(plan, range, sizes.least).count == range.count;
    sizes.depth = is_one_chunk ? 1 : queue_depth(plan, prospect);
    sizes.slot_bytes = slot_bytes_for(plan, sizes.most);
    return sizes;
}

uint64_t gpx_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes) {
    return sizes->depth == 0 ? 0 : plan->whole_bytes + sizes->depth * sizes->slot_bytes;
}

uint64_t gpx_least_bytes_needed(const gpx_plan *plan, const gpx_sizes *sizes) {
    if (sizes->depth == 0)
        return 0;
    return plan->whole_bytes + (plan->cut.chunking == GPX_CHUNKS_WHOLE ? sizes->slot_bytes : slot_bytes_for(plan, 0));
}

void gpx_fit_sizes(const gpx_plan *plan, uint64_t budget, gpx_sizes *sizes) {
    if (gpx_bytes_needed(plan, sizes) <= budget)
        return;
    uint64_t room = budget - plan->whole_bytes;
    /* Overlap is given up before the size of fixed cuts, and before a chunk gets lighter than its halo. */
    uint64_t smallest = slot_bytes_for(plan, typical_weight(plan, plan->halo_items));
    uint64_t slot_room =
        plan->cut.chunking != GPX_CHUNKS_FREE ? room : room / gpx_max(gpx_min(room / smallest, sizes->depth), 1);
    sizes->most = gpx_min(sizes->most, gpx_weight_for_bytes(plan, slot_room));
    sizes->least = gpx_min(sizes->least, sizes->most);
    sizes->slot_bytes = slot_bytes_for(plan, sizes->most);
    sizes->depth = (uint32_t)gpx_min(sizes->depth, room / sizes->slot_bytes);
}
