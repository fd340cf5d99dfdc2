#include "harness/threads.h"

#include "harness/race.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct worker {
    pthread_t thread;
    void (*work)(void *context, int index);
    void *context;
    int index;
} worker;

typedef struct sharing {
    void (*work)(void *context, size_t first, size_t end);
    void *context;
    size_t total;
    int count;
} sharing;

typedef struct timing {
    void (*work)(void *context, int index);
    void *context;
    pthread_barrier_t start;
    double seconds[MAX_THREADS];
} timing;

cpu_set_t allowed_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    return allowed;
}

int cpu_count(void) {
    cpu_set_t allowed = allowed_cpus();
    return CPU_COUNT(&allowed);
}

size_t share_start(size_t total, int index, int count) {
    return total * (size_t)index / (size_t)count;
}

static void *start_worker(void *argument) {
    const worker *self = argument;
    self->work(self->context, self->index);
    return NULL;
}

void run_threads(int count, void (*work)(void *context, int index), void *context) {
    worker workers[MAX_THREADS];
    for (int i = 1; i < count; i++) {
        workers[i] = (worker){.work = work, .context = context, .index = i};
        errno = pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]);
        if (errno != 0)
            err(EXIT_FAILURE, "cannot start a thread");
    }
    work(context, 0);
    for (int i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

static void time_thread(void *context, int index) {
    timing *timed = context;
    pthread_barrier_wait(&timed->start);
    double start = seconds_now();
    timed->work(timed->context, index);
    timed->seconds[index] = seconds_now() - start;
}

double time_threads(int count, void (*work)(void *context, int index), void *context) {
    timing timed = {work, context};
    errno = pthread_barrier_init(&timed.start, NULL, (unsigned)count);
    if (errno != 0)
        err(EXIT_FAILURE, "pthread_barrier_init");
    run_threads(count, time_thread, &timed);
    pthread_barrier_destroy(&timed.start);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += timed.seconds[i];
    return sum / count;
}

static void run_share(void *context, int index) {
    const sharing *shares = context;
    shares->work(shares->context, share_start(shares->total, index, shares->count),
                 share_start(shares->total, index + 1, shares->count));
}

void run_shares(size_t total, size_t least, void (*work)(void *context, size_t first, size_t end), void *context) {
    int cpus = cpu_count();
    size_t most = (size_t)MIN(cpus, MAX_THREADS);
    sharing shares = {work, context, total, (int)MIN(MAX(total / least, 1), most)};
    run_threads(shares.count, run_share, &shares);
}
