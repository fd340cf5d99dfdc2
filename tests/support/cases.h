/* Running and skipping cases, and the checks that follow each one. */
#ifndef TEST_CASES_H
#define TEST_CASES_H

#include "sim/control.h"
#include "support/asserts.h"

/* A case that, on the simulator, must neither misuse the driver nor leave anything alive in it. A program that keeps
 * handles of its own from case to case lists plain cmocka_unit_test entries instead. */
#define TEST_CASE(function) cmocka_unit_test_setup_teardown(function, test_setup, test_teardown)

/* Runs the cases and gives main's exit status. Under gpx-sim, with --real too, nothing may be alive in the driver at
 * the end. The fixtures are cmocka's group setup and teardown; a child process does not run them. */
#define TEST_RUN(cases) TEST_RUN_WITH(cases, NULL, NULL)
#define TEST_RUN_WITH(cases, setup, teardown) test_run((cases), sizeof(cases) / sizeof((cases)[0]), (setup), (teardown))

int test_run(const struct CMUnitTest *cases, size_t count, CMFixtureFunction setup, CMFixtureFunction teardown);

/* Defines a TEST_CASE and lists it for test_run_all, in any file of the program: `TEST(name) { ... }`. */
#define TEST(name) TEST_WITH(name, test_teardown)
#define TEST_WITH(name, teardown)                                                      \
    static void name(void);                                                            \
    static void run_##name(void **state) {                                             \
        (void)state;                                                                   \
        name();                                                                        \
    }                                                                                  \
    __attribute__((constructor)) static void list_##name(void) {                       \
        test_list_case(&(struct CMUnitTest){#name, run_##name, test_setup, teardown}); \
    }                                                                                  \
    static void name(void)

void test_list_case(const struct CMUnitTest *entry);
int test_run_all(void);

int test_setup(void **state);

/* Also undoes the simulator's failure plan, hold, pauses, retain results, peer mode and quiet. */
int test_teardown(void **state);

/* Such as "pinned bytes". */
const char *test_resource_name(gpx_sim_resource kind);

/* Ends the case as skipped, and says what it needs. Unlike skip(), it also works in a child process. */
_Noreturn void test_skip(const char *needs);

/* Keeps the simulator's reports so far from failing the case: for one that provokes a kernel fault. */
void test_forgive_misuses(void);

/* Keeps what has died with its context so far from counting as leaked: for a child process that resets a device. */
void test_forgive_abandoned(void);

#endif
