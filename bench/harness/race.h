/* Timing. A shared machine drifts from second to second, so contenders take turns within each round, and they are
 * compared round by round. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stdbool.h>

enum { MAX_ROUNDS = 999 };

/* One way to do a piece of work. Only `run` is timed. */
typedef struct contender {
    const char *name;
    void *state;
    void (*prepare)(void *state); /* poisons the output; may be NULL */
    void (*run)(void *state);
    bool (*check)(void *state); /* whether the result is right */
    const double *own_seconds;  /* if set, where `run` leaves a time that it took itself */
    int repeats;                /* runs per turn, for work that is too short to time alone; 0: one */

    int rounds;
    double seconds[MAX_ROUNDS]; /* of one run, in each round */
} contender;

typedef struct spread {
    double median, least, most;
} spread;

static inline contender renamed(contender one, const char *name) {
    one.name = name;
    return one;
}

double seconds_now(void);

/* Prepares, runs and checks, and gives the time of one run. A wrong result ends the program. */
double take_turn(const contender *one);

/* One round to warm up, then `rounds` that count. With a `progress` label, a long race reports on stderr. */
void race(contender *all, int count, int rounds, const char *progress);

spread time_of(const contender *one);
/* Of the time of `over` divided by that of `under`, in each round. */
spread ratio_of(const contender *over, const contender *under);

#endif
