/* The element-wise job on poorer hosts: one with two CPUs to copy with, and one whose memory is busy. */
#include "targets/cases.h"

#include "harness/threads.h"

#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_affinity(const cpu_set_t *cpus) {
    if (sched_setaffinity(0, sizeof *cpus, cpus) != 0)
        err(EXIT_FAILURE, "sched_setaffinity");
}

static void confine_thread(int skipped, int count) {
    cpu_set_t allowed = allowed_cpus(), kept;
    CPU_ZERO(&kept);
    for (size_t cpu = 0; CPU_COUNT(&kept) < count; cpu++)
        if (CPU_ISSET(cpu, &allowed) && skipped-- <= 0)
            CPU_SET(cpu, &kept);
    set_affinity(&kept);
}

/* libgpx counts the CPUs once, at its first use, so fewer of them need a new process. */
static void rerun_on_cpus(const setup *run, char *name, int count) {
    char size[32], rounds[32];
    snprintf(size, sizeof size, "--size=%zu", run->size);
    snprintf(rounds, sizeof rounds, "--rounds=%d", run->rounds);
    cpu_set_t allowed = allowed_cpus();
    confine_thread(0, count);
    pid_t child;
    errno = posix_spawn(&child, "/proc/self/exe", NULL, NULL,
                        (char *[]){program_invocation_name, size, rounds, name, NULL}, environ);
    int status;
    if (errno != 0 || waitpid(child, &status, 0) < 0)
        err(EXIT_FAILURE, "cannot run a process on %d CPUs", count);
    if (status != 0)
        errx(EXIT_FAILURE, "the process on %d CPUs failed", count);
    set_affinity(&allowed);
}

void case_two_cpus(setup *run) {
    if (cpu_count() > 2) {
        puts("in a new process");
        rerun_on_cpus(run, (char[]){"two-cpus"}, 2);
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

typedef struct busy_host {
    const setup *run;
    int neighbours;
    atomic_bool is_over;
} busy_host;

/* In pieces, since a long memcpy would go past the shared cache, which is what tenants fight for. */
static void churn_memory(const busy_host *host) {
    size_t bytes = host->run->size / 4, piece = MIN(bytes, 64 * KIB);
    char *memory = memset(allocate(2 * bytes), 1, 2 * bytes);
    for (size_t at = 0; !host->is_over; at = at + 2 * piece > bytes ? 0 : at + piece) {
        memcpy(memory + bytes + at, memory + at, piece);
        __asm__ volatile("" : : "r"(memory) : "memory"); /* or the compiler drops a copy that nobody reads */
    }
    free(memory);
}

static void play_tenant(void *state, int index) {
    busy_host *host = state;
    int cpus = cpu_count();
    if (index == 0) {
        rerun_on_cpus(host->run, (char[]){"staging"}, MAX(cpus - host->neighbours, 1));
        host->is_over = true;
    } else {
        confine_thread(cpus - index, 1);
        churn_memory(host);
    }
}

void case_busy(setup *run) {
    int cpus = cpu_count();
    busy_host host = {run, MIN(MAX(cpus / 4, 1), MAX_THREADS - 1)};
    printf("in a new process, while %d of %d CPUs copy memory without rest\n", host.neighbours, cpus);
    run_threads(1 + host.neighbours, play_tenant, &host);
}
