/* Giving each device of a group the memory and the streams for its part of a job. */
#ifndef GPX_DISPATCH_EQUIP_H
#define GPX_DISPATCH_EQUIP_H

#include "dispatch/group.h"
#include "plan/dealer.h"

/* For a hand that has its territory. Memory is no object yet. */
gpx_sizes gpx_ideal_sizes(const gpx_group *group, const gpx_plan *plan, const gpx_hand *hands, uint32_t position);

/* Shrinks the hands' sizes to what the devices have. One that is too full sits the job out, if others can take its
 * part. */
gpx_status gpx_equip(gpx_group *group, const gpx_plan *plan, gpx_hand *hands);

#endif
