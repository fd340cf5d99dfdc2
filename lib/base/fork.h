/* A child forked after first use has neither CUDA nor our threads, and its locks may be held for ever. */
#ifndef GPX_BASE_FORK_H
#define GPX_BASE_FORK_H

#include "base/error.h"

#include <stdbool.h>

/* Written only in a new child, which has one thread. */
extern bool gpx_forked;

/* From now on, children count as forked. */
gpx_status gpx_watch_for_fork(void);

static inline gpx_status gpx_check_not_forked(void) {
    if (gpx_forked)
        return GPX_FAIL(GPX_ERROR_FORKED, "this process was forked after its parent had used CUDA, which does not "
                                          "survive a fork: fork before the first use, or exec");
    return GPX_OK;
}

#endif
