#include "base/topology.h"

#include "base/error.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_NODES = 1024, LONG_BITS = sizeof(long) * CHAR_BIT };

static _Atomic uint32_t default_threads; /* 0 until it is read */

typedef struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} cpu_mask;

/* The main thread's mask, because a runtime may have bound the calling one to a single CPU. */
static bool read_usable_cpus(cpu_mask *mask) {
    return sched_getaffinity(getpid(), sizeof mask->sets, mask->sets) == 0;
}

static uint32_t count_usable_cpus(void) {
    cpu_mask mask;
    return read_usable_cpus(&mask) ? (uint32_t)CPU_COUNT_S(sizeof mask.sets, mask.sets) : 1;
}

static gpx_status read_host_threads(uint32_t *threads) {
    const char *text = getenv("GPX_HOST_THREADS");
    if (!text || !*text) {
        *threads = count_usable_cpus();
        return GPX_OK;
    }
    char *end;
    long value = strtol(text, &end, 10);
    if (value < 1 || value > MOST_CPUS || end[strspn(end, " \t\r\n")] != '\0')
        return GPX_FAIL(GPX_ERROR_INVALID, "GPX_HOST_THREADS is \"%s\", not a number from 1 to %d", text, MOST_CPUS);
    *threads = (uint32_t)value;
    return GPX_OK;
}

gpx_status gpx_default_host_threads(uint32_t *threads) {
    *threads = default_threads;
    if (*threads == 0) {
        GPX_TRY(read_host_threads(threads));
        default_threads = *threads;
    }
    return GPX_OK;
}

void gpx_spread_over_usable_cpus(pthread_t thread) {
    cpu_mask mask;
    if (!read_usable_cpus(&mask))
        return;
    /* Asking for more threads than that is the way out when a runtime has bound the main thread too. */
    if (getenv("GPX_HOST_THREADS") && default_threads > (uint32_t)CPU_COUNT_S(sizeof mask.sets, mask.sets))
        memset(&mask, 0xff, sizeof mask);
    pthread_setaffinity_np(thread, sizeof mask.sets, mask.sets);
}

void gpx_prefer_node(void *pages, size_t size, int node) {
    if (node < 0 || node >= MOST_NODES)
        return;
    unsigned long nodes[MOST_NODES / LONG_BITS] = {0};
    nodes[node / LONG_BITS] = 1UL << (node % LONG_BITS);
    syscall(SYS_mbind, pages, size, MPOL_PREFERRED, nodes, (unsigned long)MOST_NODES + 1, 0U);
}
