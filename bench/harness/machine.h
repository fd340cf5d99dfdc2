/* The devices that a benchmark runs on, and what they really are. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <gpx/gpx.h>

#include <stdbool.h>

enum { MAX_DEVICES = 64 };

typedef enum platform { ON_GPUS, ON_VIEWS, ON_SIMULATOR } platform;

typedef struct machine {
    gpx_device *devices[MAX_DEVICES];
    int count;
    platform platform;
    bool partitioned;
    char kind[96];     /* such as "8 partitions of one GPU" */
    char details[512]; /* the devices' names, the driver and the CPUs */
} machine;

/* Opens the first `most` devices of a list for gpx_device_select, and loads the driver table. All of them must open. */
void open_machine(machine *opened, const char *list, int most);
/* Divides the first device of `whole`. */
void partition_machine(machine *parts, const machine *whole, int count);
void close_machine(machine *opened);

void print_machine(const machine *opened);

/* A group of the first `count` devices. */
gpx_group *open_group(const machine *opened, int count);

#endif
