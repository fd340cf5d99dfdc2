/* A right use of every call that can fail, for the rules that hold for all of them. Each releases what it makes. */
#ifndef TEST_ENTRY_POINTS_H
#define TEST_ENTRY_POINTS_H

#include "support/world.h"

/* Each includes those before it. */
typedef enum test_reach {
    TEST_REACHES_HOST,    /* only the library's own state */
    TEST_REACHES_DRIVER,  /* none of the world's handles in the driver */
    TEST_REACHES_CONTEXT, /* the context of the world's device */
} test_reach;

typedef struct test_entry_point {
    const char *name;
    gpx_status (*call)(const test_world *world);
    test_reach reach;
} test_entry_point;

/* Ends with one that has no name. */
extern const test_entry_point test_entry_points[];

#define TEST_FOR_EACH_ENTRY_POINT(entry) \
    for (const test_entry_point *entry = test_entry_points; (entry)->name; (entry)++) // NOLINT(*-macro-parentheses)

#define assert_entry_gives(entry, world, expected) \
    test_check_status((entry)->call(world), (expected), (entry)->name, __FILE__, __LINE__)

#endif
