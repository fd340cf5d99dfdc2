/* The random calls of the stress test. Each checks its results, and ends the program if one is wrong. */
#ifndef GPX_TESTS_STRESS_ACTIONS_H
#define GPX_TESTS_STRESS_ACTIONS_H

#include "support/support.h"

/* Opens what lasts for the whole run, so that what leaks inside it can be seen: a group and a module. */
void stress_begin(void);
void stress_end(void);

/* Any number of threads may do this at once. */
void stress_act(test_random *random);

/* With no thread acting: releases all else, and has the library give back what it keeps for later. */
void stress_settle(test_random *random);

#endif
