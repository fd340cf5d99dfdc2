/* Threads for tests. An assertion that fails on one of them ends the whole program. */
#ifndef TEST_THREADS_H
#define TEST_THREADS_H

#include <pthread.h>

/* How long to wait for what must happen, before calling it a hang. */
enum { TEST_PATIENCE_MS = 30 * 1000 };

pthread_t test_start(void *(*body)(void *), void *argument);
void test_join(pthread_t thread);

/* Runs `body` on `count` new threads, which all start at the same moment, and waits for them. */
void test_race(int count, void (*body)(int thread, void *shared), void *shared);

#endif
