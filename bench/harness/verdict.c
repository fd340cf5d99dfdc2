#include "harness/verdict.h"

#include "harness/text.h"

#include <stdio.h>

enum { NAME_WIDTH = 44 };

static void print_target(double value, target goal) {
    if (goal.relation != NO_TARGET) {
        bool met = goal.relation == AT_LEAST ? value >= goal.value : value <= goal.value;
        const char *verdict = met ? "met" : "MISSED";
        printf("  target %s %g: %s", goal.relation == AT_LEAST ? ">=" : "<=", goal.value,
               goal.unjudged ? "not judged" : verdict);
    }
    putchar('\n');
}

void print_times(const contender *all, int count) {
    for (int i = 0; i < count; i++)
        printf("%s%s %s", i == 0 ? "  " : " | ", all[i].name, seconds_text(time_of(&all[i]).median).text);
    putchar('\n');
}

void print_spread(spread ratio, target goal) {
    printf("%6.2f (%.2f to %.2f)", ratio.median, ratio.least, ratio.most);
    print_target(ratio.median, goal);
}

void print_ratio(const contender *over, const contender *under, target goal) {
    char name[128];
    snprintf(name, sizeof name, "%s / %s", over->name, under->name);
    printf("  %-*s ", NAME_WIDTH, name);
    print_spread(ratio_of(over, under), goal);
}

void print_figure(const char *name, double value, target goal) {
    printf("  %-*s %6.4g", NAME_WIDTH, name, value);
    print_target(value, goal);
}
