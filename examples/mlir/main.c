/* Runs devices.mlir on every GPU: from one thread in turn, and then from a thread each. */
#include "devices.h"

#include <gpx/gpx.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 4096 };

typedef struct worker {
    pthread_t thread;
    int32_t device, result;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    self->result = per_thread(self->device, LENGTH);
    return NULL;
}

int main(void) {
    int count;
    if (gpx_device_count(&count) != GPX_OK) {
        fprintf(stderr, "%s\n", gpx_last_error());
        return EXIT_FAILURE;
    }

    int32_t sum = in_turn(0, count - 1, LENGTH);
    printf("one thread on device 0, then on device %d: %d\n", count - 1, sum);
    int wrong = sum != 84;

    worker *workers = calloc((size_t)count, sizeof *workers);
    int started = 0;
    for (; workers && started < count; started++) {
        workers[started].device = started;
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    for (int i = 0; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        printf("a thread of its own on device %d: %d\n", i, workers[i].result);
        wrong += workers[i].result != 42;
    }
    free(workers);

    if (started < count)
        fprintf(stderr, "cannot start a thread for device %d\n", started);
    return wrong || started < count ? EXIT_FAILURE : EXIT_SUCCESS;
}
