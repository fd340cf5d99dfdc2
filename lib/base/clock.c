#include "base/clock.h"

#include "base/arithmetic.h"

#include <sched.h>
#include <time.h>

#define YIELD_AFTER (30 * GPX_MICROSECOND)
/* The shortest sleep lasts about 0.1 ms, which is too much to add to a shorter wait than this. */
#define SLEEP_AFTER (2 * GPX_MILLISECOND)
#define LONGEST_SLEEP GPX_MILLISECOND
enum { WAIT_PER_SLEEP = 128 };

uint64_t gpx_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * GPX_SECOND + (uint64_t)now.tv_nsec;
}

void gpx_spin(uint64_t spun_for) {
    if (spun_for > YIELD_AFTER) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void gpx_back_off(uint64_t *waiting_since) {
    uint64_t now = gpx_now();
    if (*waiting_since == 0)
        *waiting_since = now;
    uint64_t waited = now - *waiting_since;
    if (waited < SLEEP_AFTER)
        gpx_spin(waited);
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)gpx_min(waited / WAIT_PER_SLEEP, LONGEST_SLEEP)}, NULL);
}
