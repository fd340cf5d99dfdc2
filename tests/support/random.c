#include "support/random.h"

#include <stdlib.h>
#include <string.h>

uint64_t test_seed(uint64_t usual) {
    const char *chosen = getenv("TEST_SEED");
    return chosen ? strtoull(chosen, NULL, 0) : usual;
}

/* SplitMix64. */
uint64_t test_random_next(test_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

uint64_t test_random_between(test_random *random, uint64_t low, uint64_t high) {
    uint64_t bits = test_random_next(random), choices = high - low + 1;
    return choices ? low + bits % choices : bits;
}

void test_random_fill(test_random *random, void *bytes, size_t size) {
    unsigned char *next = bytes;
    uint64_t bits;
    for (; size >= sizeof bits; size -= sizeof bits, next += sizeof bits) {
        bits = test_random_next(random);
        memcpy(next, &bits, sizeof bits);
    }
    if (size) {
        bits = test_random_next(random);
        memcpy(next, &bits, size);
    }
}
