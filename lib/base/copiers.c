#include "base/copiers.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/threads.h"
#include "base/topology.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>

#define LONGEST_SOLO_COPY (128 * GPX_KIB) /* takes about as long as waking a thread */
#define SHORTEST_SLICE (64 * GPX_KIB)
#define SPIN_TIME (300 * GPX_MICROSECOND)

enum {
    SLICES_PER_TASK = 8,
    MOST_THREADS = 31, /* more than these add no memory bandwidth */
    /* The link slows to half on memory that is in a core's own cache, and more cores could hold a whole ring there. */
    MOST_THREADS_PER_DEVICE = 16,
    THREADS_THAT_SATURATE_MEMORY = 12,
    ENOUGH_HELPERS = 8, /* with these at work, the poster does better to stay free for the next piece */
};

/* The lock only spins. It is held for a few instructions at a time, and a thread that slept on it would take longer to
 * wake than a piece takes to travel. */
static struct {
    alignas(GPX_CACHE_LINE_PAIR) atomic_bool is_locked;
    gpx_copy_task *first, **end;   /* under the lock: tasks with slices that nobody has claimed */
    uint32_t threads, asleep;      /* under the lock */
    _Atomic uint32_t on_their_way; /* threads that are starting, waking or spinning */
    alignas(GPX_CACHE_LINE_PAIR) _Atomic uint64_t waiting_slices;
    pthread_once_t once;
    sem_t wake;
} pool = {.end = &pool.first, .once = PTHREAD_ONCE_INIT};

static bool try_lock(void) {
    return !atomic_load_explicit(&pool.is_locked, memory_order_relaxed) &&
           !atomic_exchange_explicit(&pool.is_locked, true, memory_order_acquire);
}

static void lock(void) {
    for (uint64_t waiting_since = 0; !try_lock();)
        gpx_back_off(&waiting_since);
}

static void unlock(void) {
    atomic_store_explicit(&pool.is_locked, false, memory_order_release);
}

typedef struct slice {
    gpx_copy_task *task;
    gpx_row_copy copy;
} slice;

gpx_crew gpx_crew_of(uint32_t threads, uint32_t posters, uint32_t devices) {
    uint64_t useful = gpx_min(threads, (uint64_t)devices * MOST_THREADS_PER_DEVICE);
    return (gpx_crew){.most_helpers = (uint32_t)(useful - gpx_min(posters, useful)),
                      .saturates_memory = useful / devices >= THREADS_THAT_SATURATE_MEMORY};
}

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
    for (uint64_t spun = 0; spun < SPIN_TIME; spun = gpx_now() - start) {
        if (pool.waiting_slices > 0 && try_lock())
            return true;
        gpx_spin(spun);
    }
    lock();
    return false;
}

static void copy_as_helper(const slice *own) {
    gpx_crew *crew = own->task->crew;
    crew->busy_helpers++;
    pool.on_their_way--;
    unlock_and_recruit(crew);
    gpx_copy_rows(&own->copy);
    pool.on_their_way++;
    /* In this order: once the task is done, its owner may free both it and the crew. */
    crew->busy_helpers--;
    own->task->unfinished -= own->copy.size;
}

static void sleep_until_woken(void) {
    pool.on_their_way--;
    pool.asleep++;
    unlock();
    while (sem_wait(&pool.wake) != 0)
        continue;
}

static void *serve(void *unused) {
    (void)unused;
    for (;;) {
        bool saw_work = spin_for_work();
        slice own;
        if (claim(NULL, &own))
            copy_as_helper(&own);
        else if (saw_work && !pool.first)
            unlock();
        else
            sleep_until_woken();
    }
    return NULL;
}

static void create_semaphore(void) {
    sem_init(&pool.wake, 0, 0);
}

static void start_thread(void) {
    pthread_once(&pool.once, create_semaphore);
    if (gpx_thread_start("gpx-copy", serve, NULL))
        return;
    lock();
    pool.threads--;
    pool.on_their_way--;
    unlock();
}

static void unlock_and_recruit(const gpx_crew *crew) {
    uint32_t on_their_way = pool.on_their_way;
    bool wanted = pool.waiting_slices > on_their_way && crew->busy_helpers + on_their_way < crew->most_helpers;
    bool wake = wanted && pool.asleep > 0;
    bool start = wanted && !wake && pool.threads < gpx_min(crew->most_helpers, MOST_THREADS);
    pool.asleep -= wake;
    pool.threads += start;
    if (wake || start)
        pool.on_their_way++;
    unlock();

    if (wake)
        sem_post(&pool.wake);
    if (start)
        start_thread();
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

    lock();
    *pool.end = task;
    pool.end = &task->next;
    pool.waiting_slices += gpx_divide_up(copy->size, task->slice_bytes);
    unlock_and_recruit(crew);
}

static bool help(gpx_crew *crew) {
    if (pool.waiting_slices == 0)
        return false;
    slice own;
    lock();
    bool claimed = claim(crew, &own);
    unlock();
    if (claimed) {
        gpx_copy_rows(&own.copy);
        own.task->unfinished -= own.copy.size;
    }
    return claimed;
}

void gpx_copiers_help_or_back_off(gpx_crew *crew, uint64_t *waiting_since) {
    if (crew->busy_helpers < ENOUGH_HELPERS && help(crew))
        *waiting_since = 0;
    else
        gpx_back_off(waiting_since);
}
