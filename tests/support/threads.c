#include "support/threads.h"

#include "support/asserts.h"

#include <stdlib.h>

typedef struct racer {
    pthread_t thread;
    pthread_barrier_t *start;
    void (*body)(int, void *);
    void *shared;
    int number;
} racer;

pthread_t test_start(void *(*body)(void *), void *argument) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

void test_join(pthread_t thread) {
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void *run_racer(void *argument) {
    racer *self = argument;
    pthread_barrier_wait(self->start);
    self->body(self->number, self->shared);
    return NULL;
}

void test_race(int count, void (*body)(int thread, void *shared), void *shared) {
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, (unsigned)count), 0);
    racer *racers = test_zeros((size_t)count * sizeof *racers);
    for (int i = 0; i < count; i++) {
        racers[i] = (racer){.start = &start, .body = body, .shared = shared, .number = i};
        racers[i].thread = test_start(run_racer, &racers[i]);
    }
    for (int i = 0; i < count; i++)
        test_join(racers[i].thread);
    free(racers);
    pthread_barrier_destroy(&start);
}
