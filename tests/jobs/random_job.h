/* Random jobs with every kind of argument, each compared with a serial reference. Safe on any thread. */
#ifndef GPX_TESTS_RANDOM_JOB_H
#define GPX_TESTS_RANDOM_JOB_H

#include <gpx/gpx.h>

#include <stdbool.h>

/* The smallest chunk of every random job fits in a device_memory_limit of this size. */
enum { RANDOM_JOB_LEAST_MEMORY = 16 << 10 };

/* Runs the job that `seed` stands for with the kernel `mix`. `memory_limit` is the group's. Returns false, and prints
 * the seed and the job, if anything is wrong. */
bool random_job_is_right(gpx_group *group, uint64_t memory_limit, gpx_kernel *mix, uint64_t seed);

#endif
