/* A compiler's kernels give what the same computation gives in C. */
#include "formulas.h"
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static void run(void **state, const char *name, trial t) {
    if (run_kernel(*state, name, &t) != PTX_FINISHED)
        fail_msg("%s", t.report);
}

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed ^ *seed >> 29;
}

static void arithmetic_is_exact(void **state) {
    static const uint64_t edges[] = {0, 1, 0xff, INT32_MAX, 1U << 31, UINT32_MAX, INT64_MAX, UINT64_MAX};
    static sample samples[1024];
    uint64_t seed = 1;
    for (size_t i = 0; i < LENGTH(samples); i++) {
        samples[i].a = i < 64 ? edges[i / 8] : next_random(&seed);
        samples[i].b = i < 64 ? edges[i % 8] : next_random(&seed) >> i % 64;
        samples[i].x = ldexp((double)(int64_t)next_random(&seed), -(int)(20 + i % 50));
        samples[i].y = ldexp((double)(int64_t)next_random(&seed), -(int)(40 + i % 31));
    }
    run(state, "arithmetic", (trial){MEMORY(samples), .grid = {8}, .block = {128}});
    for (size_t i = 0; i < LENGTH(samples); i++) {
        const sample *s = &samples[i];
        sample expected = {s->a, s->b, s->x, s->y};
        compute_integers(&expected);
        compute_reals(&expected);
        assert_memory_equal(s->integers, expected.integers, sizeof s->integers);
        assert_memory_equal(s->reals, expected.reals, sizeof s->reals);
        assert_true(fabs(s->sine / sin(s->x) - 1) < 1e-15);
        assert_true(fabs(s->power / pow(fabs(s->x), 1.7) - 1) < 1e-15);
    }
}

static void structs_pass_through_calls(void **state) {
    const record given = {-7, 60000, {1, 20, 300, 4000, 50000}, 0.25};
    record out[9];
    run(state, "calls", (trial){MEMORY(out), .block = {9}, .more_params = &given, .more_param_bytes = sizeof given});
    for (unsigned t = 0; t < LENGTH(out); t++) {
        record expected = given;
        rotate_twice(&expected, t);
        assert_memory_equal(out[t].list, expected.list, sizeof expected.list);
        assert_true(out[t].real == expected.real && out[t].small == expected.small);
    }
}

static void every_thread_of_a_3d_grid_runs(void **state) {
    _Alignas(16) unsigned out[24 * 30][4] = {0};
    run(state, "positions", (trial){MEMORY(out), .grid = {2, 3, 4}, .block = {5, 2, 3}});
    for (unsigned i = 0; i < LENGTH(out); i++)
        assert_memory_equal(out[i], ((unsigned[]){i / 30, i % 30, 4, 32}), sizeof out[i]);
}

static void barriers_order_shared_memory(void **state) {
    enum { THREADS = 77 };
    int values[3][THREADS], expected[3][THREADS];
    for (int block = 0; block < 3; block++) {
        for (int t = 0, sum = 0; t < THREADS; t++) {
            values[block][t] = t * t - 1000 * block;
            sum += values[block][t];
            expected[block][THREADS - 1 - t] = sum;
        }
    }
    run(state, "scan",
        (trial){MEMORY(values), .grid = {3}, .block = {THREADS}, .dynamic_shared_bytes = sizeof *values});
    assert_memory_equal(values, expected, sizeof values);

    const ptx_kernel_info *info = ptx_kernel_describe(ptx_module_kernel(*state, "scan"));
    assert_int_equal(info->static_shared_bytes, 128 * sizeof(int));
    assert_int_equal(info->max_threads, 128);
}

static void lanes_exchange_values(void **state) {
    unsigned out[64][10];
    run(state, "meetings", (trial){MEMORY(out), .block = {64}});
    for (unsigned t = 0; t < LENGTH(out); t++) {
        const unsigned expected[] = {
            t % 8 >= 3 ? t - 3 : t,
            t % 16 < 11 ? t + 5 : t,
            t ^ 9,
            t / 4 * 4 + 2,
            0x11111111,
            t < 32 ? 2 : 1,
            0xffU << (t % 32 / 8 * 8),
            t % 2 ? 0xaaaaaaaa : 0,
            (64 + 2) / 3,
            1,
        };
        assert_memory_equal(out[t], expected, sizeof expected);
    }
}

typedef struct background {
    void **state;
    const char *name;
    trial trial;
    pthread_t thread;
} background;

static void *run_in_background(void *argument) {
    background *b = argument;
    return run_kernel(*b->state, b->name, &b->trial) == PTX_FINISHED ? NULL : b->trial.report;
}

static void start(background *b) {
    assert_int_equal(pthread_create(&b->thread, NULL, run_in_background, b), 0);
}

static void finish(const background *b) {
    void *report = NULL;
    assert_int_equal(pthread_join(b->thread, &report), 0);
    if (report)
        fail_msg("%s", (char *)report);
}

static void atomics_hold_across_launches(void **state) {
    enum { LAUNCHES = 4, BLOCKS = 301, THREADS = BLOCKS * 64 };
    struct {
        uint64_t sum;
        double real_sum;
        float count;
        int least;
        unsigned wrapped, lock, guarded;
    } totals = {0};
    background launches[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++) {
        launches[i] = (background){state, "atomics", {MEMORY(totals), .grid = {BLOCKS}, .block = {64}}};
        start(&launches[i]);
    }
    for (int i = 0; i < LAUNCHES; i++)
        finish(&launches[i]);
    uint64_t sum = (uint64_t)LAUNCHES * THREADS * (THREADS - 1) / 2;
    assert_int_equal(totals.sum, sum);
    assert_true(totals.real_sum == (double)sum / 2 && totals.count == LAUNCHES * THREADS);
    assert_int_equal(totals.least, 1 - THREADS);
    assert_int_equal(totals.wrapped, LAUNCHES * THREADS % 1000);
    assert_int_equal(totals.guarded, LAUNCHES * BLOCKS);
}

static void threads_may_poll_the_host_and_each_other(void **state) {
    unsigned flags[4] = {0};
    background launch = {state, "relay", {MEMORY(flags), .block = {40}}};
    start(&launch);
    while (!__atomic_load_n(&flags[0], __ATOMIC_RELAXED))
        sched_yield();
    __atomic_store_n(&flags[1], 40, __ATOMIC_RELAXED);
    finish(&launch);
    assert_int_equal(flags[3], 42);
}

static void a_block_spins_on_the_clock_together(void **state) {
    int64_t times[64][2];
    run(state, "spin", (trial){MEMORY(times), .block = {64}});
    assert_true(times[0][1] - times[0][0] >= 1000000);
    assert_true(times[63][0] <= times[0][1]);
}

static void variables_start_initialised(void **state) {
    int out[4];
    run(state, "variables", (trial){MEMORY(out), .block = {4}});
    assert_memory_equal(out, ((int[]){-3 * 200, 5 * 200, 7 * 200, 0}), sizeof out);

    size_t count = 0;
    const ptx_variable *variables = ptx_module_variables(*state, &count);
    assert_true(count >= 3);
    assert_string_equal(variables[1].name, "history");
    assert_int_equal(variables[1].size, 2 * sizeof(int));
    assert_memory_equal(variables[1].data, ((int[]){1, 200}), variables[1].size);
}

static void a_failed_assertion_is_quoted(void **state) {
    int value = 6;
    trial t = {MEMORY(value)};
    assert_int_equal(run_kernel(*state, "insist", &t), PTX_FINISHED);
    value = 7;
    assert_int_equal(run_kernel(*state, "insist", &t), PTX_ASSERTED);
    assert_mentions(t.report, "'*value != 7' failed at ");
    assert_mentions(t.report, "kernels.cu:");
}

static void printf_writes_to_standard_output(void **state) {
    char text[256] = "";
    FILE *capture = fmemopen(text, sizeof text, "w"), *before = stdout;
    int value = 6, negative = -1;
    trial twice = {MEMORY(value), .block = {2}}, unsupported = {MEMORY(negative)};
    stdout = capture;
    ptx_outcome first = run_kernel(*state, "speak", &twice), second = run_kernel(*state, "speak", &unsupported);
    stdout = before;
    fclose(capture);
    assert_int_equal(first, PTX_FINISHED);
    assert_mentions(text, "0: +006% 0.75 z 10000000000   end\n1: +006%");
    assert_int_equal(second, PTX_TRAPPED);
    assert_mentions(unsupported.report, "'%n'");
}

static int load(void **state) {
    char *text = read_compiled_kernels();
    *state = parse_or_fail(text);
    free(text);
    return 0;
}

static int unload(void **state) {
    ptx_module_free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_exact),
        cmocka_unit_test(structs_pass_through_calls),
        cmocka_unit_test(every_thread_of_a_3d_grid_runs),
        cmocka_unit_test(barriers_order_shared_memory),
        cmocka_unit_test(lanes_exchange_values),
        cmocka_unit_test(atomics_hold_across_launches),
        cmocka_unit_test(threads_may_poll_the_host_and_each_other),
        cmocka_unit_test(a_block_spins_on_the_clock_together),
        cmocka_unit_test(variables_start_initialised),
        cmocka_unit_test(a_failed_assertion_is_quoted),
        cmocka_unit_test(printf_writes_to_standard_output),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
