/* The element-wise job in a process that has only two CPUs to copy with. */
#include "targets/cases.h"

#include "harness/threads.h"

#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_affinity(const cpu_set_t *cpus) {
    if (sched_setaffinity(0, sizeof *cpus, cpus) != 0)
        err(EXIT_FAILURE, "sched_setaffinity");
}

/* libgpx counts the CPUs once, at its first use, so fewer of them need a new process. */
static void rerun_on_two_cpus(const setup *run) {
    cpu_set_t allowed, two;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    CPU_ZERO(&two);
    for (size_t cpu = 0; CPU_COUNT(&two) < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &two);

    char size[32], rounds[32], name[] = "two-cpus";
    snprintf(size, sizeof size, "--size=%zu", run->size);
    snprintf(rounds, sizeof rounds, "--rounds=%d", run->rounds);
    pid_t child;
    set_affinity(&two);
    errno = posix_spawn(&child, "/proc/self/exe", NULL, NULL,
                        (char *[]){program_invocation_name, size, rounds, name, NULL}, environ);
    int status;
    if (errno != 0 || waitpid(child, &status, 0) < 0)
        err(EXIT_FAILURE, "cannot run a process on two CPUs");
    if (status != 0)
        errx(EXIT_FAILURE, "the process on two CPUs failed");
    set_affinity(&allowed);
}

void case_two_cpus(setup *run) {
    if (cpu_count() > 2) {
        puts("in a new process");
        rerun_on_two_cpus(run);
        return;
    }
    printf("the job over %s of malloc memory; CPUs: %d\n", bytes_text(run->size).text, cpu_count());
    lane plain = open_lane(run->device, run->size, run->size);
    map job = scale_job(run, shared_pageable(run, run->size), run->size, &plain);
    contender all[] = {map_with_libgpx(&job), map_with_plain_calls(&job)};
    run_race(run, all, COUNT_OF(all));
    print_ratio(&all[1], &all[0], at_least(run, 1.6));
    close_lane(&plain);
}
