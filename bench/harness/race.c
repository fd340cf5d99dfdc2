#include "harness/race.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double PROGRESS_INTERVAL = 2;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double take_turn(const contender *one) {
    int repeats = one->repeats > 0 ? one->repeats : 1;
    if (one->prepare)
        one->prepare(one->state);
    double start = seconds_now();
    for (int i = 0; i < repeats; i++)
        one->run(one->state);
    double seconds = (seconds_now() - start) / repeats;
    if (!one->check(one->state))
        errx(EXIT_FAILURE, "wrong result from %s", one->name);
    return one->own_seconds ? *one->own_seconds : seconds;
}

void race(contender *all, int count, int rounds, const char *progress) {
    double reported = seconds_now();
    for (int round = 0; round <= rounds; round++) {
        for (int turn = 0; turn < count; turn++) {
            /* Odd rounds run backwards, so that none always inherits the same caches and clocks. */
            contender *one = &all[round % 2 ? count - 1 - turn : turn];
            double seconds = take_turn(one);
            if (round > 0)
                one->seconds[round - 1] = seconds;
            one->rounds = round;
            if (progress && seconds_now() - reported >= PROGRESS_INTERVAL) {
                warnx("%s: %d%% done", progress, 100 * (round * count + turn + 1) / ((rounds + 1) * count));
                reported = seconds_now();
            }
        }
    }
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static spread spread_of(const double *values, int count) {
    double sorted[MAX_ROUNDS];
    memcpy(sorted, values, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, by_value);
    return (spread){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]};
}

spread time_of(const contender *one) {
    return spread_of(one->seconds, one->rounds);
}

spread ratio_of(const contender *over, const contender *under) {
    double ratios[MAX_ROUNDS];
    for (int round = 0; round < over->rounds; round++)
        ratios[round] = over->seconds[round] / under->seconds[round];
    return spread_of(ratios, over->rounds);
}
