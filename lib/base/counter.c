#include "base/counter.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HAS_SLEEPERS = 1 };

void gpx_counter_advance(gpx_counter *counter) {
    uint32_t word = counter->word;
    while (!atomic_compare_exchange_weak(&counter->word, &word, (word | HAS_SLEEPERS) + 1))
        continue;
    if (word & HAS_SLEEPERS)
        syscall(SYS_futex, &counter->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void gpx_counter_await(gpx_counter *counter, uint32_t seen, uint64_t spin) {
    uint64_t start = gpx_now();
    for (uint64_t spun = 0; spun < spin && gpx_counter_read(counter) == seen; spun = gpx_now() - start)
        gpx_spin(spun);
    for (uint32_t word; (word = counter->word) / 2 == seen;)
        if (atomic_compare_exchange_weak(&counter->word, &word, word | HAS_SLEEPERS))
            syscall(SYS_futex, &counter->word, FUTEX_WAIT_PRIVATE, word | HAS_SLEEPERS, NULL, NULL, 0);
}
