#ifndef GPX_DISPATCH_RUN_H
#define GPX_DISPATCH_RUN_H

#include "dispatch/group.h"

/* Runs a job of one item or more, in the group's turn. */
gpx_status gpx_run(gpx_group *group, gpx_plan *plan);

#endif
