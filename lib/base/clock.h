/* Time, and waiting for something that can only be polled. */
#ifndef GPX_BASE_CLOCK_H
#define GPX_BASE_CLOCK_H

#include <stdint.h>

#define GPX_MICROSECOND ((uint64_t)1000)
#define GPX_MILLISECOND (1000 * GPX_MICROSECOND)
#define GPX_SECOND (1000 * GPX_MILLISECOND)

/* Monotonic nanoseconds. */
uint64_t gpx_now(void);

/* One step of a spin. Gives the CPU to others once the spin has lasted a while. */
void gpx_spin(uint64_t spun_for);

/* One step of a wait: spins at first, then sleeps for a small fraction of the time waited so far. `*waiting_since` is 0
 * at the start, and the caller sets it to 0 again whenever there is progress. */
void gpx_back_off(uint64_t *waiting_since);

#endif
