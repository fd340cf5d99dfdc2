/* The report of the programs that hold libgpx against its targets. A missed target is printed, and is no failure. */
#ifndef BENCH_VERDICT_H
#define BENCH_VERDICT_H

#include "harness/race.h"

typedef struct target {
    enum { NO_TARGET, AT_LEAST, AT_MOST } relation;
    double value;
    /* Set where the run is not what the target speaks of, such as a smaller size or the simulator. */
    bool unjudged;
} target;

/* One line with the median time of each. */
void print_times(const contender *all, int count);
/* These end the line with the target, and whether it was met. */
void print_spread(spread ratio, target goal);
void print_ratio(const contender *over, const contender *under, target goal);
void print_figure(const char *name, double value, target goal);

#endif
