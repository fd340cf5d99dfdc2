/* The host's CPUs and memory nodes. */
#ifndef GPX_BASE_TOPOLOGY_H
#define GPX_BASE_TOPOLOGY_H

#include <gpx/status.h>

#include <pthread.h>

enum { GPX_CACHE_LINE_PAIR = 128 /* CPUs fetch lines in pairs */ };

/* How many threads may copy for one caller, the caller included: GPX_HOST_THREADS, else the CPUs that the process may
 * use. Both are read at the first call that succeeds. */
gpx_status gpx_default_host_threads(uint32_t *threads);

/* Frees a new thread from the binding that it inherited from its creator. */
void gpx_spread_over_usable_cpus(pthread_t thread);

/* Asks that untouched pages come from a NUMA node. A refusal costs only speed, so it is not reported. */
void gpx_prefer_node(void *pages, size_t size, int node);

#endif
