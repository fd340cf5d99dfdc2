/* A lock that is granted in order of arrival, and that a job's callback may not wait for: the job may be its holder. */
#ifndef GPX_DISPATCH_TURNS_H
#define GPX_DISPATCH_TURNS_H

#include <gpx/job.h>

#include <pthread.h>

typedef struct gpx_turns {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t advanced;
    uint64_t issued, serving;
} gpx_turns;

#define GPX_TURNS_INITIALIZER \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

/* Must pass before a turn is taken. */
gpx_status gpx_check_may_take_turn(void);

void gpx_turn_take(gpx_turns *turns);
void gpx_turn_end(gpx_turns *turns);

/* Runs a job's `body` or `done`, and gives its refusal to go on a message. */
gpx_status gpx_call_back(gpx_status (*callback)(const gpx_chunk *, void *), const char *name, const gpx_chunk *chunk,
                         void *user);

#endif
