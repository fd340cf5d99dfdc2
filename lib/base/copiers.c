#include "base/copiers.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/threads.h"

#include <pthread.h>

#include "base/knob.h"
#define LONGEST_SOLO_COPY (KNOB(SOLO, 128) * GPX_KIB) /* takes about as long as waking a thread */
#define SHORTEST_SLICE (KNOB(MINSLICE, 64) * GPX_KIB)
#define SPIN_TIME (KNOB(SPIN, 300) * GPX_MICROSECOND)
#define SLICES_PER_TASK KNOB(SLICES, 8)
enum { MOST_THREADS = 31 /* more than these add no memory bandwidth */ };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    gpx_copy_task *first, **end;     /* under `lock`: tasks with slices that nobody has claimed */
    uint32_t threads, asleep, woken; /* under `lock`; `woken` have been signalled but do not run yet */
    uint32_t starting;               /* under `lock`: threads that are being created */
    _Atomic uint32_t spinning;
    _Atomic uint64_t waiting_slices;
} pool = {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, PTHREAD_COND_INITIALIZER, NULL, &pool.first};

typedef struct slice {
    gpx_copy_task *task;
    gpx_row_copy copy;
} slice;

static bool has_room_for_helper(const gpx_crew *crew) {
    return crew->busy_helpers < crew->most_helpers;
}

/* With the lock held, claims a slice of `own` crew, or for a pool thread (NULL) of any crew that can use one. */
static bool claim(gpx_crew *own, slice *claimed) {
    gpx_copy_task **link = &pool.first;
    while (*link && (own ? (*link)->crew != own : !has_room_for_helper((*link)->crew)))
        link = &(*link)->next;
    gpx_copy_task *task = *link;
    if (!task)
        return false;

    *claimed = (slice){task, task->copy};
    claimed->copy.offset += task->claimed;
    claimed->copy.packed += task->claimed;
    claimed->copy.size = gpx_min(task->slice_bytes, task->copy.size - task->claimed);
    task->claimed += claimed->copy.size;
    pool.waiting_slices--;
    if (task->claimed == task->copy.size) {
        *link = task->next;
        if (!task->next)
            pool.end = link;
    }
    return true;
}

/* Releases the lock, and calls in one more thread if the crew can use it. That one does the same, so a poster pays for
 * one wake-up at most. */
static void unlock_and_recruit(const gpx_crew *crew);

/* Returns with the lock held, and whether there was a sign of work before the spin ran out. */
static bool spin_for_work(void) {
    uint64_t start = gpx_now();
    bool found = false;
    pool.spinning++;
    for (uint64_t spun = 0; !found && spun < SPIN_TIME; spun = gpx_now() - start) {
        found = pool.waiting_slices > 0 && pthread_mutex_trylock(&pool.lock) == 0;
        if (!found)
            gpx_spin(spun);
    }
    pool.spinning--;
    if (!found)
        pthread_mutex_lock(&pool.lock);
    return found;
}

static void sleep_until_woken(void) {
    pool.asleep++;
    while (pool.woken == 0)
        pthread_cond_wait(&pool.wake, &pool.lock);
    pool.woken--;
}

static void *serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&pool.lock);
    pool.starting--;
    for (bool worth_spinning = true;;) {
        slice own;
        if (claim(NULL, &own)) {
            gpx_crew *crew = own.task->crew;
            crew->busy_helpers++;
            unlock_and_recruit(crew);
            gpx_copy_rows(&own.copy);
            /* In this order: once the task is done, its owner may free both it and the crew. */
            crew->busy_helpers--;
            own.task->unfinished -= own.copy.size;
            pthread_mutex_lock(&pool.lock);
            worth_spinning = true;
        } else if (worth_spinning && !pool.first) {
            pthread_mutex_unlock(&pool.lock);
            worth_spinning = spin_for_work();
        } else {
            sleep_until_woken();
            worth_spinning = true;
        }
    }
    return NULL;
}

static void unlock_and_recruit(const gpx_crew *crew) {
    uint32_t on_their_way = pool.spinning + pool.woken + pool.starting;
    bool wanted = pool.waiting_slices > on_their_way && crew->busy_helpers + on_their_way < crew->most_helpers;
    bool wake = wanted && pool.asleep > 0;
    bool start = wanted && !wake && pool.threads < gpx_min(crew->most_helpers, MOST_THREADS);
    pool.asleep -= wake;
    pool.woken += wake;
    pool.threads += start;
    pool.starting += start;
    pthread_mutex_unlock(&pool.lock);

    if (wake)
        pthread_cond_signal(&pool.wake);
    if (start && !gpx_thread_start("gpx-copy", serve, NULL)) {
        pthread_mutex_lock(&pool.lock);
        pool.threads--;
        pool.starting--;
        pthread_mutex_unlock(&pool.lock);
    }
}

void gpx_copiers_post(gpx_copy_task *task, const gpx_row_copy *copy, gpx_crew *crew) {
    if (copy->size <= LONGEST_SOLO_COPY) {
        gpx_copy_rows(copy);
        task->unfinished = 0;
        return;
    }
    task->copy = *copy;
    task->crew = crew;
    task->slice_bytes = gpx_round_up(copy->size / SLICES_PER_TASK, SHORTEST_SLICE);
    task->claimed = 0;
    task->next = NULL;
    task->unfinished = copy->size;

    pthread_mutex_lock(&pool.lock);
    *pool.end = task;
    pool.end = &task->next;
    pool.waiting_slices += gpx_divide_up(copy->size, task->slice_bytes);
    unlock_and_recruit(crew);
}

static bool help(gpx_crew *crew) {
    if (pool.waiting_slices == 0)
        return false;
    slice own;
    pthread_mutex_lock(&pool.lock);
    bool claimed = claim(crew, &own);
    pthread_mutex_unlock(&pool.lock);
    if (claimed) {
        gpx_copy_rows(&own.copy);
        own.task->unfinished -= own.copy.size;
    }
    return claimed;
}

void gpx_copiers_help_or_back_off(gpx_crew *crew, uint64_t *waiting_since) {
    if (help(crew))
        *waiting_since = 0;
    else
        gpx_back_off(waiting_since);
}
