/* Random jobs on random groups, against a serial reference. The variable TEST_SEED picks other ones. */
#include "jobs/fixture.h"

static void assert_random_jobs_are_right(int groups, int jobs) {
    test_random random = {test_seed(2026) + (uint64_t)groups};
    for (int g = 0; g < groups; g++) {
        gpx_group_options options = {.host_threads = (uint32_t)test_random_between(&random, 0, 3)};
        if (one_in(&random, 2))
            options.device_memory_limit = RANDOM_JOB_LEAST_MEMORY + random_scale(&random, 100000) - 1;
        gpx_group *group = open_group_with((int)test_random_between(&random, 1, (uint64_t)most_devices()), options);
        for (int j = 0; j < jobs; j++)
            assert_true(random_job_is_right(group, options.device_memory_limit, kernel_named("mix"),
                                            test_random_next(&random)));
        release_early(group);
    }
}

JOB_TEST(random_jobs_match_the_serial_reference) {
    assert_random_jobs_are_right(test_is_simulated() ? 30 : 12, 12);
}

JOB_TEST(random_jobs_match_it_where_peer_copies_write_nothing) {
    test_need_simulator()->set_peers(GPX_SIM_PEERS_DROP_WRITES);
    assert_random_jobs_are_right(8, 12);
}
