#ifndef GPX_DISPATCH_PREPARE_H
#define GPX_DISPATCH_PREPARE_H

#include "dispatch/group.h"
#include "plan/dealer.h"

/* Does all that can refuse a job of one item or more, before any of it runs: loads its kernel and checks the arguments
 * against it, sizes each member's hand, and provides the memory. Needs the group's turn. */
gpx_status gpx_prepare(gpx_group *group, gpx_plan *plan, gpx_hand *hands);

#endif
