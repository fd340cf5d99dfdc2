/* Counts what the program takes from the host, and makes that fail on demand. The linker's --wrap sends the calls of
 * the library, which is compiled in, and of the test itself here; those of the driver and of libc stay outside. */
#ifndef GPX_TESTS_RESOURCES_H
#define GPX_TESTS_RESOURCES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum host_resource { HOST_MEMORY, HOST_THREAD } host_resource;

/* Fails the nth request for the resource from now (1: the next), and if `persistently` every one after it. */
void host_fail(host_resource resource, uint64_t nth, bool persistently);
void host_stop_failing(void);

/* The first call that the latest plan failed, or NULL. */
const char *host_first_failed_call(void);

typedef struct host_usage {
    int64_t blocks;
    int64_t mapped_bytes;
    int64_t threads; /* started, and not joined */
} host_usage;

host_usage host_usage_now(void);

/* Whether more is held than was `before`. A thread of the library's pools lasts, and may keep one block. */
bool host_has_leaked_since(host_usage before);

#endif
