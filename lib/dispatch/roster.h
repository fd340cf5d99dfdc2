/* Choosing and opening the devices of a new group. */
#ifndef GPX_DISPATCH_ROSTER_H
#define GPX_DISPATCH_ROSTER_H

#include "dispatch/member.h"

#include <gpx/group.h>

enum { GPX_MOST_DEVICES = 256 };

typedef struct gpx_roster {
    gpx_member *members;
    uint32_t count;
    char *skipped; /* NULL if no device was */
} gpx_roster;

/* Fills a zeroed roster with open members. Close it after a failure too. */
gpx_status gpx_roster_fill(gpx_roster *roster, const gpx_group_options *options);
void gpx_roster_close(const gpx_roster *roster);

#endif
