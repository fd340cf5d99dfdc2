#ifndef GPX_DISPATCH_HALO_H
#define GPX_DISPATCH_HALO_H

#include "dispatch/group.h"

/* Queues, on the members' first streams, the copies that bring the job's halos up to date. Takes the halos of the
 * arrays that the job may write as stale from now on. After a failure, drain the members. */
gpx_status gpx_refresh_halos(gpx_group *group, const gpx_plan *plan);

#endif
