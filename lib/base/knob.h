/* The default of a tuning constant. */
#ifndef KNOB
#define KNOB(name, value) ((uint64_t)(value))
#endif
