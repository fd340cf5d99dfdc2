#ifndef TEST_MLIR_RUN_H
#define TEST_MLIR_RUN_H

#include "support/support.h"

#include <stdlib.h>

/* Gives main's exit status. TEST_RUN would take the devices that the MLIR runtime keeps open for leaks. */
static inline int run_leaving_devices_open(const struct CMUnitTest *cases, size_t count) {
    int failures = _cmocka_run_group_tests("mlir", cases, count, NULL, NULL);
    return failures || (test_is_simulated() && test_sim()->misuses()) ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
