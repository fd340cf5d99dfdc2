/* Random numbers that are the same on every run and every machine. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Any value is a seed: `test_random random = {42};`. */
typedef struct test_random {
    uint64_t state;
} test_random;

/* The variable TEST_SEED, else `usual`. */
uint64_t test_seed(uint64_t usual);

uint64_t test_random_next(test_random *random);

/* From `low` to `high`, both included. */
uint64_t test_random_between(test_random *random, uint64_t low, uint64_t high);

void test_random_fill(test_random *random, void *bytes, size_t size);

#endif
