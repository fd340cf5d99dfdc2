#include "base/threads.h"

#include "base/error.h"
#include "base/topology.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct gpx_errand {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*run)(void *); /* under `lock`; NULL while the thread is idle */
    void *argument;
    gpx_errand *next_idle; /* under `idle_lock` */
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static gpx_errand *idle_errands;

bool gpx_thread_start(const char *name, void *(*run)(void *), void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    /* These answer the thread's own instructions, and the application's handlers must still see them. */
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&blocked, synchronous[i]);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        gpx_spread_over_usable_cpus(thread);
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

static void *run_errands(void *argument) {
    gpx_errand *errand = argument;
    pthread_mutex_lock(&errand->lock);
    for (;;) {
        while (!errand->run)
            pthread_cond_wait(&errand->changed, &errand->lock);
        pthread_mutex_unlock(&errand->lock);
        errand->run(errand->argument);
        pthread_mutex_lock(&errand->lock);
        errand->run = NULL;
        pthread_cond_signal(&errand->changed);
    }
    return NULL;
}

static gpx_errand *take_errand(void) {
    pthread_mutex_lock(&idle_lock);
    gpx_errand *errand = idle_errands;
    if (errand)
        idle_errands = errand->next_idle;
    pthread_mutex_unlock(&idle_lock);
    if (errand)
        return errand;

    errand = malloc(sizeof *errand);
    if (!errand)
        return NULL;
    *errand = (gpx_errand){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (gpx_thread_start("gpx-device", run_errands, errand))
        return errand;
    free(errand);
    return NULL;
}

gpx_errand *gpx_errand_start(void (*run)(void *), void *argument) {
    gpx_errand *errand = take_errand();
    if (!errand)
        return NULL;
    pthread_mutex_lock(&errand->lock);
    errand->run = run;
    errand->argument = argument;
    pthread_cond_signal(&errand->changed);
    pthread_mutex_unlock(&errand->lock);
    return errand;
}

void gpx_errand_join(gpx_errand *errand) {
    pthread_mutex_lock(&errand->lock);
    while (errand->run)
        pthread_cond_wait(&errand->changed, &errand->lock);
    pthread_mutex_unlock(&errand->lock);

    pthread_mutex_lock(&idle_lock);
    errand->next_idle = idle_errands;
    idle_errands = errand;
    pthread_mutex_unlock(&idle_lock);
}

typedef struct share {
    gpx_status (*run)(void *shared, size_t index);
    void *shared;
    size_t index;
    gpx_errand *errand;
    gpx_error outcome;
} share;

static void run_share(void *argument) {
    share *own = argument;
    gpx_error_save(&own->outcome, own->run(own->shared, own->index));
}

gpx_status gpx_for_each(size_t count, bool in_parallel, gpx_status (*run)(void *shared, size_t index), void *shared) {
    if (!in_parallel || count < 2) {
        for (size_t i = 0; i < count; i++)
            GPX_TRY(run(shared, i));
        return GPX_OK;
    }
    share *shares = calloc(count, sizeof *shares);
    if (!shares)
        return GPX_OUT_OF_HOST_MEMORY("work on several devices");
    for (size_t i = 0; i < count; i++) {
        shares[i].run = run;
        shares[i].shared = shared;
        shares[i].index = i;
        shares[i].errand = i > 0 ? gpx_errand_start(run_share, &shares[i]) : NULL;
    }
    gpx_status status = GPX_OK;
    for (size_t i = 0; i < count; i++) {
        if (shares[i].errand)
            gpx_errand_join(shares[i].errand);
        else if (status == GPX_OK)
            run_share(&shares[i]);
        if (status == GPX_OK && shares[i].outcome.status != GPX_OK)
            status = gpx_error_restore(&shares[i].outcome);
    }
    free(shares);
    return status;
}
