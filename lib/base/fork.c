#include "base/fork.h"

#include <pthread.h>
#include <stdatomic.h>

bool gpx_forked;

static void mark_child(void) {
    gpx_forked = true;
}

gpx_status gpx_watch_for_fork(void) {
    /* Racing threads may each register the handler, which is harmless and needs no lock. */
    static atomic_bool watching;
    if (watching)
        return GPX_OK;
    if (pthread_atfork(NULL, NULL, mark_child) != 0)
        return GPX_OUT_OF_HOST_MEMORY("a fork handler");
    watching = true;
    return GPX_OK;
}
