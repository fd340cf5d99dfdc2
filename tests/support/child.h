/* Cases that need a process of their own: the program runs itself again, for one case.
 *
 *     TEST(a_busy_device_is_skipped) {
 *         test_need_simulator();
 *         TEST_IN_CHILD(.sim_options = TEST_LIST("-n", "3", "--busy", "1"));
 *         ...                                    only the child gets here
 *     }
 *
 * In a child, assertions work on any thread, and the case may end the process itself with exit(0). */
#ifndef TEST_CHILD_H
#define TEST_CHILD_H

#include <stdbool.h>
#include <stddef.h>

enum { TEST_EXIT_SKIPPED = 77 };

#define TEST_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct test_child {
    const char *const *sim_options; /* runs it under a new gpx-sim; NULL: on this process's driver */
    const char *const *environment; /* "NAME=value" sets a variable, and "NAME" removes one */
    const char *argument;           /* for test_child_argument() */
    const char *stderr_has;         /* NULL: stderr must stay empty */
    int exit_status;
    unsigned timeout_s; /* 0: two minutes */
} test_child;

/* Use it in the case's own function, with the fields of a test_child or with none. */
#define TEST_IN_CHILD(...)                                        \
    do {                                                          \
        if (!test_in_child()) {                                   \
            test_run_child(__func__, &(test_child){__VA_ARGS__}); \
            return;                                               \
        }                                                         \
    } while (0)

/* Runs the named case in a child. The calling case fails unless the child ends as `child` says, and is skipped if the
 * child skips. */
void test_run_child(const char *case_name, const test_child *child);

/* The same for any command, a list that ends with NULL. */
void test_run_command(const char *const *command, const test_child *child);

bool test_in_child(void);
const char *test_child_case(void);
const char *test_child_argument(void);

#endif
