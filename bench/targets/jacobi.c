/* The Jacobi example's kernels on resident arrays, beside a loop of bare launches. */
#include "targets/cases.h"

#include <math.h>
#include <stdio.h>

/* Two rounds of steps, each of which ends with a residual. */
enum { RESIDUALS = 2 };

typedef struct plate {
    gpx_kernel *step, *step_with_residual;
    int side, steps_per_residual;
    float heat;
    size_t cells;
    arrays host; /* x is the first state, and y takes the last */
    float residuals[RESIDUALS], right_residuals[RESIDUALS];
    uint64_t right_digest;
} plate;

/* Each buffer of the lane has a row of zeros at either end. The residual lies after the input's. */
typedef struct bare_solver {
    plate *plate;
    lane on;
} bare_solver;

typedef struct group_solver {
    plate *plate;
    gpx_group *group;
    gpx_array *grids[2];
} group_solver;

static size_t row_bytes(const plate *problem) {
    return (size_t)problem->side * sizeof(float);
}

static size_t padded_bytes(const plate *problem) {
    return (size_t)(problem->side + 2) * row_bytes(problem);
}

static void poison_results(plate *problem) {
    poison(problem->host.y, problem->cells * sizeof(float));
    poison(problem->residuals, sizeof problem->residuals);
}

static bool has_right_results(const plate *problem) {
    for (int i = 0; i < RESIDUALS; i++)
        if (problem->residuals[i] != problem->right_residuals[i])
            return false;
    return digest(problem->host.y, problem->cells) == problem->right_digest;
}

static void prepare_bare(void *state) {
    const bare_solver *solver = state;
    plate *problem = solver->plate;
    set_device_bytes(&solver->on, solver->on.input, 0, padded_bytes(problem));
    set_device_bytes(&solver->on, solver->on.output, 0, padded_bytes(problem));
    upload(&solver->on, solver->on.input + row_bytes(problem), problem->host.x, problem->cells * sizeof(float));
    poison_results(problem);
}

static void run_bare(void *state) {
    const bare_solver *solver = state;
    plate *problem = solver->plate;
    const lane *on = &solver->on;
    CUfunction plain = function_on(on->device, problem->step);
    CUfunction with_residual = function_on(on->device, problem->step_with_residual);
    CUdeviceptr grids[] = {on->input + row_bytes(problem), on->output + row_bytes(problem)};
    CUdeviceptr residual = on->input + padded_bytes(problem);
    enter_lane(on);
    for (int step = 0; step < RESIDUALS * problem->steps_per_residual; step++) {
        bool measured = (step + 1) % problem->steps_per_residual == 0;
        void *params[] = {&problem->side,   &problem->side,       &problem->heat,
                          &grids[step % 2], &grids[1 - step % 2], &residual};
        if (measured)
            DRIVER(cuMemsetD32Async, residual, 0, 1, on->stream);
        launch_plainly(on, measured ? with_residual : plain, problem->cells / 4, params);
        if (measured)
            download(on, &problem->residuals[step / problem->steps_per_residual], residual, sizeof(float));
    }
    leave_lane();
}

static void fetch_bare(const bare_solver *solver) {
    const plate *problem = solver->plate;
    download(&solver->on, problem->host.y, solver->on.input + row_bytes(problem), problem->cells * sizeof(float));
}

static bool check_bare(void *state) {
    const bare_solver *solver = state;
    fetch_bare(solver);
    return has_right_results(solver->plate);
}

static void find_right_results(bare_solver *solver) {
    plate *problem = solver->plate;
    prepare_bare(solver);
    run_bare(solver);
    fetch_bare(solver);
    problem->right_digest = digest_of_written(problem->host.y, problem->cells);
    for (int i = 0; i < RESIDUALS; i++)
        problem->right_residuals[i] = problem->residuals[i];
}

static void prepare_group(void *state) {
    const group_solver *solver = state;
    require(gpx_scatter(solver->grids[0], solver->plate->host.x));
    poison_results(solver->plate);
}

static void run_group(void *state) {
    const group_solver *solver = state;
    plate *problem = solver->plate;
    for (int step = 0; step < RESIDUALS * problem->steps_per_residual; step++) {
        float *residual = &problem->residuals[step / problem->steps_per_residual];
        gpx_arg args[] = {
            GPX_COUNT,
            GPX_VALUE(problem->side),
            GPX_VALUE(problem->heat),
            GPX_RESIDENT_HALO(solver->grids[step % 2], 1, GPX_EDGE_ZERO),
            GPX_RESIDENT(solver->grids[1 - step % 2]),
            GPX_MAX(residual, 1),
        };
        gpx_job job = {GPX_JOB(problem->side, args), .kernel = problem->step_with_residual,
                       .item_threads = (uint64_t)problem->side / 4};
        if ((step + 1) % problem->steps_per_residual != 0) {
            job.kernel = problem->step;
            job.arg_count--;
            job.flags = GPX_JOB_ASYNC;
        }
        require(gpx_scatter_gather(solver->group, &job));
    }
}

static bool check_group(void *state) {
    const group_solver *solver = state;
    require(gpx_gather(solver->grids[0], solver->plate->host.y));
    return has_right_results(solver->plate);
}

static group_solver open_solver(const setup *run, plate *problem, int partitions) {
    group_solver solver = {problem};
    if (partitions == 1) {
        solver.group = open_group(&run->machine, 1);
    } else {
        machine parts;
        partition_machine(&parts, &run->machine, partitions);
        solver.group = open_group(&parts, partitions);
        close_machine(&parts);
    }
    gpx_array_layout layout = {sizeof layout, (uint64_t)problem->side, row_bytes(problem), 1, 1};
    for (int i = 0; i < COUNT_OF(solver.grids); i++)
        require(gpx_array_create(solver.group, &layout, &solver.grids[i]));
    return solver;
}

static void close_solver(const group_solver *solver) {
    for (int i = 0; i < COUNT_OF(solver->grids); i++)
        gpx_array_release(solver->grids[i]);
    gpx_group_release(solver->group);
}

void case_jacobi(setup *run) {
    static const char *const names[] = {"libgpx", "2 partitions", "4 partitions", "8 partitions"};
    enum { GROUPS = COUNT_OF(names), BARE = GROUPS };
    gpx_module *module = module_beside_program("jacobi.ptx");
    plate problem = {kernel_named(module, "jacobi"), kernel_named(module, "jacobi_residual"),
                     .steps_per_residual = is_simulated(run) ? 3 : 100, .heat = 0.01F, .host = shared_pinned(run)};
    problem.side = (int)sqrt((double)problem.host.items) / 4 * 4;
    problem.cells = (size_t)problem.side * (size_t)problem.side;
    printf("%d steps on %d by %d cells, with a residual every %d\n", RESIDUALS * problem.steps_per_residual,
           problem.side, problem.side, problem.steps_per_residual);

    bare_solver bare = {&problem,
                        open_lane(run->device, padded_bytes(&problem) + sizeof(float), padded_bytes(&problem))};
    find_right_results(&bare);
    group_solver solvers[GROUPS];
    contender all[GROUPS + 1] = {[BARE] = {"bare loop", &bare, prepare_bare, run_bare, check_bare}};
    for (int i = 0; i < GROUPS; i++) {
        solvers[i] = open_solver(run, &problem, 1 << i);
        all[i] = (contender){names[i], &solvers[i], prepare_group, run_group, check_group};
    }
    run_race(run, all, COUNT_OF(all));
    for (int i = 0; i < GROUPS; i++) {
        print_ratio(&all[i], &all[BARE], i == 0 ? at_most(run, 1.03) : FOR_INFORMATION);
        close_solver(&solvers[i]);
    }
    close_lane(&bare.on);
    gpx_module_release(module);
}
