#include "jobs/random_loop.h"

#include "base/error.h"
#include "jobs/reference.h"

/* The solver's arrays, of which those in one run of this list can be swapped. */
enum { GRIDS = 3, SCALARS = GRIDS, SHARDED_SUMS = SCALARS + 3, ARRAYS };
enum { MOST_ITEMS = 150, MOST_STEPS = 5, BLOCK = 4, NONE = -1 };

typedef struct step {
    bool is_swap, gathers_all, has_body;
    int out, near, far, scalars, sums, block_sums; /* a swap is of the first two */
    uint32_t edge;
    uint64_t chunk_items;
} step;

typedef struct solver {
    test_random random;
    gpx_group *group;
    gpx_kernel *blend;
    uint64_t items;
    gpx_array *arrays[ARRAYS];
    step steps[MOST_STEPS];
    size_t step_count;
    gpx_loop *loop;
} solver;

static int roll(solver *all, int count) {
    return (int)(test_random_next(&all->random) % (uint64_t)count);
}

static int maybe(solver *all, int array) {
    return roll(all, 2) ? array : NONE;
}

static step roll_step(solver *all) {
    int out = roll(all, GRIDS), turn = roll(all, 3);
    if (roll(all, 4) == 0) {
        int base = roll(all, 2) * SCALARS;
        return (step){true, .out = base + out, .near = base + (out + 1) % 3};
    }
    const uint32_t edges[] = {GPX_EDGE_CLAMP, GPX_EDGE_ZERO, GPX_EDGE_WRAP, GPX_EDGE_MIRROR, GPX_EDGE_SYMMETRIC};
    step job = {.out = out, .edge = edges[roll(all, sizeof edges / sizeof *edges)]};
    job.gathers_all = roll(all, 3) == 0;
    job.has_body = roll(all, 12) == 0;
    job.chunk_items = roll(all, 5) == 0 ? 3 * BLOCK : 0;
    job.near = maybe(all, (out + 1) % GRIDS);
    job.far = roll(all, 2) ? (out + 2) % GRIDS : NONE;
    job.scalars = roll(all, 3) == 0 ? SHARDED_SUMS : maybe(all, SCALARS + turn);
    job.sums = job.scalars != SHARDED_SUMS && roll(all, 3) == 0 ? SHARDED_SUMS : maybe(all, SCALARS + (turn + 1) % 3);
    job.block_sums = maybe(all, SCALARS + (turn + 2) % 3);
    return job;
}

static uint64_t length_of(const solver *all, int array) {
    return array < GRIDS ? all->items : 3;
}

static gpx_status create(solver *all) {
    all->items = test_random_between(&all->random, 16, MOST_ITEMS);
    all->step_count = test_random_between(&all->random, 1, MOST_STEPS);
    for (size_t i = 0; i < all->step_count; i++)
        all->steps[i] = roll_step(all);
    for (int i = 0; i < ARRAYS; i++) {
        uint32_t contents[MOST_ITEMS];
        test_random_fill(&all->random, contents, sizeof contents);
        gpx_array_layout layout = {sizeof layout, length_of(all, i), sizeof *contents};
        if (i < GRIDS)
            layout = (gpx_array_layout){sizeof layout, all->items, sizeof *contents, 2, 2, .align_items = BLOCK};
        layout.flags = i >= SCALARS && i < SHARDED_SUMS ? GPX_ARRAY_REPLICATED : 0;
        GPX_TRY(gpx_array_create(all->group, &layout, &all->arrays[i]));
        GPX_TRY(gpx_scatter(all->arrays[i], contents));
    }
    return GPX_OK;
}

static gpx_range half_as_far(gpx_range items, void *user) {
    (void)user;
    return (gpx_range){items.first / 2, items.count / 2 + 9};
}

static gpx_status launch_blend(const gpx_chunk *chunk, void *blend) {
    return gpx_launch(chunk->stream, blend, &(gpx_shape){.threads = {chunk->count}, .block = {BLOCK}}, chunk->params);
}

/* Adds the job to the loop, or without one runs it. */
static gpx_status give_job(const solver *all, const step *job, uint32_t pass) {
    static const void *const absent = NULL;
    gpx_array *const *arrays = all->arrays;
    gpx_arg args[] = {GPX_COUNT,
                      GPX_FIRST,
                      GPX_VALUE(pass),
                      GPX_VALUE(absent),
                      GPX_VALUE(absent),
                      GPX_VALUE(absent),
                      GPX_RESIDENT(arrays[job->out]),
                      GPX_VALUE(absent),
                      GPX_VALUE(absent)};
    if (all->loop)
        args[2] = (gpx_arg)GPX_PASS;
    if (job->near != NONE)
        args[3] = (gpx_arg)GPX_RESIDENT_HALO(arrays[job->near], 2, job->edge);
    if (job->far != NONE)
        args[4] = (gpx_arg)GPX_GATHERED_PART(arrays[job->far], job->gathers_all ? NULL : half_as_far, NULL);
    if (job->scalars != NONE)
        args[5] = job->scalars == SHARDED_SUMS ? (gpx_arg)GPX_GATHERED(arrays[job->scalars])
                                               : (gpx_arg)GPX_REPLICATED(arrays[job->scalars]);
    if (job->sums != NONE)
        args[7] = (gpx_arg)GPX_SUM_INTO(arrays[job->sums], GPX_TYPE_UINT32);
    if (job->block_sums != NONE)
        args[8] = (gpx_arg)GPX_BLOCK_SUM_INTO(arrays[job->block_sums], GPX_TYPE_UINT32);
    gpx_job spec = {GPX_JOB(all->items, args),
                    .kernel = job->has_body ? NULL : all->blend,
                    .body = job->has_body ? launch_blend : NULL,
                    .user = all->blend,
                    .chunk_items = job->chunk_items,
                    .flags = pass % 3 ? GPX_JOB_ASYNC : 0,
                    .block_threads = BLOCK};
    return all->loop ? gpx_loop_add(all->loop, &spec) : gpx_scatter_gather(all->group, &spec);
}

static gpx_status give_steps(solver *all, uint32_t pass) {
    for (const step *next = all->steps; next < all->steps + all->step_count; next++) {
        gpx_array **a = &all->arrays[next->out], *was = *a;
        if (!next->is_swap) {
            GPX_TRY(give_job(all, next, pass));
        } else if (all->loop) {
            GPX_TRY(gpx_loop_add_swap(all->loop, *a, all->arrays[next->near]));
        } else {
            *a = all->arrays[next->near];
            all->arrays[next->near] = was;
        }
    }
    return GPX_OK;
}

/* Three runs, with a write from outside after each. */
static gpx_status solve(solver *all, bool as_loop) {
    if (as_loop) {
        GPX_TRY(gpx_loop_create(all->group, &all->loop));
        GPX_TRY(give_steps(all, 0));
    }
    for (uint32_t round = 0, pass = 0; round < 3; round++) {
        uint32_t end = pass + 1 + (uint32_t)roll(all, 6);
        if (as_loop)
            GPX_TRY(gpx_loop_run(all->loop,
                                 &(gpx_loop_options){sizeof(gpx_loop_options), end - pass, .first_pass = pass}, NULL));
        for (; pass < end; pass++)
            GPX_TRY(as_loop ? GPX_OK : give_steps(all, pass));
        int array = roll(all, ARRAYS);
        GPX_TRY(gpx_scatter_range(all->arrays[array], (uint64_t)roll(all, (int)length_of(all, array)), 1, &pass));
    }
    return GPX_OK;
}

static gpx_status run(solver *all, bool as_loop, uint64_t *hash) {
    GPX_TRY(create(all));
    GPX_TRY(solve(all, as_loop));
    *hash = 0;
    for (int i = 0; i < ARRAYS; i++) {
        uint32_t contents[MOST_ITEMS];
        GPX_TRY(gpx_gather(all->arrays[i], contents));
        for (uint64_t k = 0; k < length_of(all, i); k++)
            *hash = *hash * 1099511628211U + contents[k];
    }
    return GPX_OK;
}

gpx_status run_random_solver(gpx_group *group, gpx_kernel *blend, uint64_t seed, bool as_loop, uint64_t *hash) {
    solver all = {{seed}, group, blend};
    gpx_status status = run(&all, as_loop, hash);
    gpx_loop_release(all.loop);
    for (int i = 0; i < ARRAYS; i++)
        gpx_array_release(all.arrays[i]);
    return status;
}
