#include "base/topology.h"

#include "base/error.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_NODES = 1024, LONG_BITS = sizeof(long) * CHAR_BIT };

static uint32_t usable_cpus(void) {
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    /* The main thread's mask, because a runtime may have bound the calling one to a single CPU. */
    if (sched_getaffinity(getpid(), sizeof cpus, cpus) != 0)
        return 1;
    return (uint32_t)CPU_COUNT_S(sizeof cpus, cpus);
}

static gpx_status read_host_threads(uint32_t *threads) {
    const char *text = getenv("GPX_HOST_THREADS");
    if (!text || !*text) {
        *threads = usable_cpus();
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
    static _Atomic uint32_t known;
    *threads = known;
    if (*threads == 0) {
        GPX_TRY(read_host_threads(threads));
        known = *threads;
    }
    return GPX_OK;
}

void gpx_prefer_node(void *pages, size_t size, int node) {
    if (node < 0 || node >= MOST_NODES)
        return;
    unsigned long nodes[MOST_NODES / LONG_BITS] = {0};
    nodes[node / LONG_BITS] = 1UL << (node % LONG_BITS);
    syscall(SYS_mbind, pages, size, MPOL_PREFERRED, nodes, (unsigned long)MOST_NODES + 1, 0U);
}
