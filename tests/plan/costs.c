/* Which devices a repeated job gets, from times of the test's own. */
#include "plan/costs.h"
#include "support/asserts.h"

enum { DEVICES = 4, LESSONS = 4 };

typedef struct machine {
    gpx_device_rating ratings[DEVICES];
    double speeds[DEVICES]; /* the true ones */
    double interference;    /* nanoseconds that each of several devices adds to its kernel's time */
    gpx_costs costs;
    double fractions[DEVICES];
    uint32_t timed_runs;
} machine;

static void open_machine(machine *made, bool shares_link) {
    *made = (machine){.costs = {made->ratings, DEVICES}};
    for (int i = 0; i < DEVICES; i++) {
        made->ratings[i] = (gpx_device_rating){1, shares_link ? 0 : i};
        made->speeds[i] = 1;
    }
}

static gpx_plan map_of(uint64_t bytes) {
    return (gpx_plan){{.items = bytes / 4, .item_threads = 1},
                      .item_bytes = 8,
                      .upload_bytes = bytes,
                      .download_bytes = bytes,
                      .total_weight = 2 * bytes};
}

static int devices_in_use(const machine *on) {
    int count = 0;
    for (int i = 0; i < DEVICES; i++)
        count += on->fractions[i] > 0;
    return count;
}

/* `work` is the nanoseconds of its kernels on one device of speed 1. Returns those of the device that ends last. */
static double run(machine *on, gpx_plan plan, double work) {
    gpx_forecast forecast = gpx_costs_forecast(&on->costs, &plan, false);
    gpx_costs_choose_devices(&on->costs, &plan, forecast, on->fractions);
    gpx_timing timings[DEVICES] = {0};
    double longest = 0;
    for (int i = 0; i < DEVICES; i++) {
        double time = work * on->fractions[i] / on->speeds[i] + (devices_in_use(on) > 1 ? on->interference : 0);
        if (on->fractions[i] > 0)
            timings[i] =
                (gpx_timing){(uint64_t)((double)plan.total_weight * on->fractions[i]), 1, (uint64_t)time + 8000};
        longest = time > longest ? time : longest;
    }
    on->timed_runs += forecast.wants_events;
    gpx_costs_learn(&on->costs, &plan, forecast, timings, (uint64_t)longest + plan.upload_bytes / 50);
    return longest;
}

static int devices_once_learnt(bool shares_link, uint64_t bytes, double work) {
    machine on;
    open_machine(&on, shares_link);
    run(&on, map_of(bytes), work);
    assert_int_equal(devices_in_use(&on), DEVICES);
    for (int i = 0; i < LESSONS; i++)
        run(&on, map_of(bytes), work);
    return devices_in_use(&on);
}

static void a_repeated_job_gets_only_the_devices_that_pay(void **state) {
    (void)state;
    assert_int_equal(devices_once_learnt(false, 4 << 10, 2e3), 1);
    assert_int_equal(devices_once_learnt(false, 4 << 10, 5e6), DEVICES);
    assert_int_equal(devices_once_learnt(false, 1 << 30, 1e6), DEVICES);
    assert_int_equal(devices_once_learnt(true, 1 << 30, 1e6), 1);
    assert_int_equal(devices_once_learnt(true, 1 << 30, 25e6), 2);
    assert_int_equal(devices_once_learnt(true, 1 << 30, 1e9), DEVICES);
}

static void devices_that_delay_each_other_do_not_seem_to_pay(void **state) {
    (void)state;
    machine on;
    open_machine(&on, true);
    on.interference = 12e3;
    for (int i = 0; i < 2 * LESSONS; i++)
        run(&on, map_of(256 << 10), 2e3);
    assert_int_equal(devices_in_use(&on), 1);
}

static void a_slow_device_never_makes_a_repeated_job_slower(void **state) {
    (void)state;
    static const double slow_speeds[] = {0.5, 0.1, 0.02};
    for (size_t s = 0; s < sizeof slow_speeds / sizeof *slow_speeds; s++) {
        machine on;
        open_machine(&on, false);
        on.speeds[0] = slow_speeds[s];
        for (int i = 0; i < LESSONS; i++)
            run(&on, map_of(1 << 20), 3e7);
        for (int i = 0; i < 1000; i++)
            assert_in_range((uint64_t)run(&on, map_of(1 << 20), 3e7), 0, 1.001e7);
        assert_int_equal(on.timed_runs, 0);
    }
}

static void a_kernel_that_has_become_dear_gets_all_devices_again(void **state) {
    (void)state;
    machine on;
    open_machine(&on, false);
    for (int i = 0; i < 100; i++)
        run(&on, map_of(4 << 10), 2e3);
    assert_in_range(on.timed_runs, LESSONS, 12);
    run(&on, map_of(4 << 10), 5e6);
    for (int i = 0; i < 2 * LESSONS; i++) {
        run(&on, map_of(4 << 10), 5e6);
        assert_int_equal(devices_in_use(&on), DEVICES);
    }
}

static void the_hosts_time_for_many_chunks_is_not_taken_for_the_kernels(void **state) {
    (void)state;
    machine on;
    open_machine(&on, false);
    gpx_plan plan = map_of(4 << 10);
    gpx_timing timings[DEVICES];
    for (int i = 0; i < DEVICES; i++)
        timings[i] = (gpx_timing){plan.total_weight / DEVICES, 32, 2000000};
    gpx_costs_learn(&on.costs, &plan, gpx_costs_forecast(&on.costs, &plan, false), timings, 2000000);
    assert_true(gpx_costs_forecast(&on.costs, &plan, false).wants_events);
}

static void a_task_is_small_unless_its_bytes_or_its_kernels_are_many(void **state) {
    (void)state;
    machine on;
    open_machine(&on, false);
    gpx_plan frame = map_of(8 << 20), file = map_of(64 << 20);
    assert_true(gpx_costs_is_small(&on.costs, &frame, gpx_costs_forecast(&on.costs, &frame, true)));
    assert_false(gpx_costs_is_small(&on.costs, &file, gpx_costs_forecast(&on.costs, &file, true)));
    for (int i = 0; i < LESSONS; i++)
        run(&on, frame, 1e8);
    assert_false(gpx_costs_is_small(&on.costs, &frame, gpx_costs_forecast(&on.costs, &frame, true)));
}

static void a_long_stream_of_uneven_tasks_leaves_the_speeds_as_they_were_in_sum(void **state) {
    (void)state;
    machine on;
    open_machine(&on, false);
    gpx_plan frame = map_of(1 << 20);
    for (uint64_t task = 0; task < 100000; task++) {
        gpx_timing timings[DEVICES] = {0};
        timings[task / 16 % DEVICES] = (gpx_timing){frame.total_weight, 1, 500000 + task * 7919 % 400000};
        gpx_costs_learn(&on.costs, &frame, gpx_costs_forecast(&on.costs, &frame, true), timings, 0);
    }
    double sum = 0;
    for (int i = 0; i < DEVICES; i++) {
        assert_true(on.ratings[i].speed > 0.5);
        sum += on.ratings[i].speed;
    }
    assert_true(sum > DEVICES - 0.01 && sum < DEVICES + 0.01);
}

int main(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(a_repeated_job_gets_only_the_devices_that_pay),
        cmocka_unit_test(devices_that_delay_each_other_do_not_seem_to_pay),
        cmocka_unit_test(a_slow_device_never_makes_a_repeated_job_slower),
        cmocka_unit_test(a_kernel_that_has_become_dear_gets_all_devices_again),
        cmocka_unit_test(the_hosts_time_for_many_chunks_is_not_taken_for_the_kernels),
        cmocka_unit_test(a_task_is_small_unless_its_bytes_or_its_kernels_are_many),
        cmocka_unit_test(a_long_stream_of_uneven_tasks_leaves_the_speeds_as_they_were_in_sum),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
