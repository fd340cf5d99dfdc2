/* The command line of `scaling`. */
#ifndef BENCH_SCALING_OPTIONS_H
#define BENCH_SCALING_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_SIZES = 4 };

/* An option that was not given is zero, but for `rounds`. */
typedef struct options {
    const char *devices;
    int partitions;
    size_t sizes[MAX_SIZES];
    int size_count;
    bool pinned;
    int rounds;
    const char *kernel_file, *entry;
    bool json;
    const char *plot_file;
} options;

/* Ends the program after --help, or on a mistake. */
options parse_options(int argc, char **argv);

#endif
