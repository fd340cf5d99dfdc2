/* Work on several host threads. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include <sched.h>
#include <stddef.h>

enum { MAX_THREADS = 64 };

/* The CPUs that this thread may run on. */
cpu_set_t allowed_cpus(void);
int cpu_count(void);

/* Where share `index` of `count` even shares of `total` starts. Index `count` gives the end. */
size_t share_start(size_t total, int index, int count);

/* Calls `work` once for each index below `count`, all at the same time, and waits. */
void run_threads(int count, void (*work)(void *context, int index), void *context);

/* As run_threads, but they start together. Gives their mean time, without that of starting them. */
double time_threads(int count, void (*work)(void *context, int index), void *context);

/* Shares out the range from 0 to `total` among the CPUs, giving none of them less than `least`. */
void run_shares(size_t total, size_t least, void (*work)(void *context, size_t first, size_t end), void *context);

#endif
