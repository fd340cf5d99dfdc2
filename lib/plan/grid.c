#include "plan/grid.h"

#include "base/arithmetic.h"
#include "base/error.h"

#define REFUSE(...) GPX_FAIL(GPX_ERROR_INVALID, __VA_ARGS__)

enum { WARP_THREADS = 32, NARROWEST_BLOCK = 8, MOST_BLOCKS_IN_Y_OR_Z = 65535 };

static bool is_stated(const uint32_t *sizes) {
    return (sizes[0] | sizes[1] | sizes[2]) != 0;
}

static void set_block(gpx_grid *grid, const gpx_job *job, const uint32_t *block) {
    for (int axis = 0; axis < 3; axis++) {
        grid->block[axis] = (uint32_t)gpx_max(block[axis], 1);
        grid->tile[axis] = job->tile[axis] ? job->tile[axis] : grid->block[axis];
    }
}

static gpx_status check_fields(const gpx_job *job) {
    if (job->item_shape[0] == 0 && job->item_shape[1] != 0)
        return REFUSE("the job's `item_shape` has a height and no width");
    if ((job->flags & GPX_JOB_ITEMS_ALONG_Y) && (job->item_shape[0] == 0 || (job->flags & GPX_JOB_ITEMS_ALONG_X)))
        return REFUSE("a job with GPX_JOB_ITEMS_ALONG_Y needs an `item_shape`, and no GPX_JOB_ITEMS_ALONG_X");
    if (job->item_threads && (job->item_shape[0] || is_stated(job->tile)))
        return REFUSE("a job with an `item_shape` or a `tile` cannot have `item_threads`");
    if (job->block_threads && is_stated(job->block))
        return REFUSE("a job cannot have both `block` and `block_threads`");
    if (job->block[0] == 0 && is_stated(job->block))
        return REFUSE("the job's `block` has an x of 0");
    return GPX_OK;
}

gpx_status gpx_grid_read(gpx_job *job, gpx_grid *grid) {
    GPX_TRY(check_fields(job));
    const uint32_t *shape = job->item_shape;
    *grid = (gpx_grid){
        .axis = shape[1] ? 2 : shape[0] != 0,
        .extent = {shape[0] ? shape[0] : gpx_max(job->item_threads, 1), gpx_max(shape[1], 1), 1},
        .cluster = {1, 1, 1},
        .binds_cuts = is_stated(job->block) || is_stated(job->tile),
    };
    job->item_threads = grid->extent[0] * grid->extent[1];
    uint32_t axis = job->flags & GPX_JOB_ITEMS_ALONG_X ? 0 : job->flags & GPX_JOB_ITEMS_ALONG_Y ? 1 : grid->axis;
    for (; grid->axis > axis; grid->axis--) {
        grid->extent[grid->axis] = grid->extent[grid->axis - 1];
        grid->extent[grid->axis - 1] = 1;
    }
    set_block(grid, job, job->block_threads ? (uint32_t[3]){job->block_threads} : job->block);
    if (is_stated(job->block))
        job->block_threads =
            (uint32_t)gpx_min(gpx_multiply((uint64_t)grid->block[0] * grid->block[1], grid->block[2]), UINT32_MAX);
    return GPX_OK;
}

static uint32_t power_of_two_for(uint64_t extent, uint32_t most) {
    uint32_t side = 1;
    while (side < extent && 2 * side <= most)
        side *= 2;
    return side;
}

/* The axes along which a kernel compares an index with a parameter, or may do so. */
static unsigned guarded_axes(const gpx_signature *signature) {
    unsigned axes = signature->behaviour.block_axes == 0 ? GPX_EVERY_AXIS : 0;
    for (uint32_t i = 0; i < signature->count; i++)
        axes |= signature->parameters[i].bounds_axes;
    return axes;
}

/* A kernel that does not check an index across its items was written for blocks that divide that extent. */
static void divide_unguarded_extents(const gpx_grid *grid, unsigned guarded, uint32_t *block) {
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t side = (uint32_t)gpx_gcd(block[axis], grid->extent[axis]);
        if (axis != grid->axis && !(guarded & 1U << axis) && (axis > 0 || side >= NARROWEST_BLOCK))
            block[axis] = side;
    }
}

/* The axes that a kernel walks through itself, so that further blocks along them would only repeat its work. */
static unsigned walked_axes(const gpx_grid *grid, const gpx_signature *signature, bool uses_count) {
    gpx_behaviour seen = signature->behaviour;
    unsigned unread = GPX_EVERY_AXIS & ~(unsigned)seen.block_axes;
    if (seen.shows_all_indices && (!seen.has_atomics || signature->takes_no_ticket))
        return seen.block_axes != 0 || uses_count ? unread : 0;
    /* Even so, one that takes its column from blockIdx and not its row or plane is taken to loop over those. */
    return grid->axis > 0 && seen.block_axes != 0 ? unread & 1U << grid->axis : 0;
}

/* A block lies along a row, as in one dimension. That suits kernels that take their row from blockIdx.y alone, so only
 * short rows share a block, and only if the kernel reads threadIdx.y for more than a rank, which takes z too. */
static void lay_along_rows(const gpx_grid *grid, const gpx_signature *signature, uint32_t most, uint32_t *block) {
    unsigned threads = signature->behaviour.thread_axes;
    bool stacks = (threads & GPX_AXIS_Y) && (!(threads & GPX_AXIS_Z) || signature->scales_block_y);
    if (grid->axis > 0 && grid->extent[0] < most && stacks) {
        block[0] = power_of_two_for(grid->extent[0], most);
        block[1] = power_of_two_for(grid->axis == 1 ? most : grid->extent[1], most / block[0]);
    } else if (grid->axis > 0) {
        block[0] = (uint32_t)gpx_min(gpx_round_up(grid->extent[0], WARP_THREADS), most);
    } else if (stacks) { /* here the rows run along y, if there are any */
        block[1] = power_of_two_for(grid->extent[1], most / (WARP_THREADS / 2));
        block[0] = most / block[1];
    }
}

static gpx_status pick_block(gpx_grid *grid, const gpx_job *job, const gpx_signature *signature, uint32_t most,
                             unsigned walked) {
    gpx_behaviour seen = signature->behaviour;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (axis != grid->axis && grid->extent[axis] > 1 && (walked & seen.thread_axes & 1U << axis))
            return REFUSE(
                "along %c the kernel reads threadIdx and not blockIdx, so it may count on the size of its one "
                "block there: state the `block`",
                (char)('x' + axis));
    uint32_t block[3] = {most, 1};
    lay_along_rows(grid, signature, most, block);
    divide_unguarded_extents(grid, guarded_axes(signature), block);
    /* Threads that cannot tell themselves apart would all do the same. */
    bool has_thread_for_each = grid->axis > 0 || grid->extent[0] == 1;
    if (seen.shows_all_indices && has_thread_for_each && ((walked | seen.block_axes) & ~seen.thread_axes & GPX_AXIS_X))
        block[0] = 1;
    set_block(grid, job, block);
    return GPX_OK;
}

gpx_status gpx_grid_fit(gpx_grid *grid, const gpx_job *job, const gpx_signature *signature, uint32_t most_threads,
                        bool uses_count) {
    gpx_behaviour seen = signature->behaviour;
    unsigned walked = walked_axes(grid, signature, uses_count);
    if (job->block_threads == 0 && signature->block[0] != 0)
        set_block(grid, job, signature->block);
    else if (job->block_threads == 0 && is_stated(job->tile))
        return REFUSE("the job has a `tile`, and its kernel requires no block: state the `block` that covers a tile");
    else if (job->block_threads == 0)
        GPX_TRY(pick_block(grid, job, signature, most_threads, walked));
    for (uint32_t axis = 0; axis < 3; axis++)
        if (walked & 1U << axis)
            grid->tile[axis] = GPX_WHOLE_AXIS;
    for (int axis = 0; axis < 3; axis++)
        grid->cluster[axis] = (uint32_t)gpx_max(signature->cluster[axis], 1);
    grid->binds_cuts |= grid->cluster[grid->axis] > 1;
    grid->is_cooperative = seen.is_cooperative || (job->flags & GPX_JOB_COOPERATIVE);
    grid->unreached_axes = 0;
    for (uint32_t axis = 1; axis < 3 && !seen.reads_grid_size; axis++)
        if (axis != grid->axis && grid->extent[axis] == 1)
            grid->unreached_axes |= seen.block_axes & ~guarded_axes(signature) & 1U << axis;
    return GPX_OK;
}

/* The elements that a cluster covers along the items. */
static uint64_t span_of(const gpx_grid *grid) {
    uint32_t tile = grid->tile[grid->axis];
    return tile == GPX_WHOLE_AXIS ? 1 : (uint64_t)tile * grid->cluster[grid->axis];
}

uint64_t gpx_grid_unit(const gpx_grid *grid) {
    return span_of(grid) / gpx_gcd(span_of(grid), grid->extent[grid->axis]);
}

uint64_t gpx_grid_overhang(const gpx_grid *grid) {
    if (grid->tile[grid->axis] == GPX_WHOLE_AXIS)
        return gpx_divide_up(grid->block[grid->axis] - 1, grid->extent[grid->axis]);
    return gpx_grid_unit(grid) == 1 ? 0 : gpx_divide_up(span_of(grid) - 1, grid->extent[grid->axis]);
}

uint64_t gpx_grid_capacity(const gpx_grid *grid) {
    if (grid->axis == 0 || grid->tile[grid->axis] == GPX_WHOLE_AXIS)
        return UINT64_MAX;
    return MOST_BLOCKS_IN_Y_OR_Z / grid->cluster[grid->axis] * span_of(grid);
}

uint64_t gpx_grid_side(const gpx_grid *grid, uint32_t axis, uint64_t items) {
    uint64_t extent = gpx_multiply(grid->extent[axis], axis == grid->axis ? items : 1);
    uint64_t blocks = grid->tile[axis] == GPX_WHOLE_AXIS ? extent > 0 : gpx_divide_up(extent, grid->tile[axis]);
    return gpx_round_up(blocks, grid->cluster[axis]);
}

uint64_t gpx_grid_blocks(const gpx_grid *grid, uint64_t items) {
    uint64_t blocks = 1;
    for (uint32_t axis = 0; axis < 3; axis++)
        blocks = gpx_multiply(blocks, gpx_grid_side(grid, axis, items));
    return blocks;
}
