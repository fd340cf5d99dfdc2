/* The rules that one argument has to follow by itself. */
#ifndef GPX_PLAN_ARGUMENT_H
#define GPX_PLAN_ARGUMENT_H

#include "plan/plan.h"

/* Fills in the defaults, and follows no pointer. */
gpx_status gpx_argument_check(gpx_arg *arg, const gpx_job *job, const gpx_surroundings *surroundings);

static inline bool gpx_has_halo(const gpx_arg *arg) {
    return arg->halo_before != 0 || arg->halo_after != 0;
}

/* For an argument with `count` items or elements. */
gpx_status gpx_check_scratch_is_meant(const gpx_arg *arg, uint64_t count);

#endif
