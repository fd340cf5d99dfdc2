/* Times the stages of one device's chunks for GPX_TRACE. A NULL timeline does nothing. The context must be current. */
#ifndef GPX_DISPATCH_TIMELINE_H
#define GPX_DISPATCH_TIMELINE_H

#include "dispatch/member.h"
#include "transfer/conveyor.h"

typedef struct gpx_timeline gpx_timeline;

typedef enum gpx_moment { GPX_UPLOAD_END, GPX_KERNEL_START, GPX_KERNEL_END, GPX_DOWNLOAD_END, GPX_MOMENTS } gpx_moment;

/* Close it after a failure too, which needs no context. */
gpx_status gpx_timeline_open(gpx_member *member, const gpx_plan *plan, uint32_t depth, gpx_timeline **timeline);
void gpx_timeline_close(gpx_timeline *timeline);

gpx_stopwatch *gpx_timeline_stopwatch(gpx_timeline *timeline, uint32_t slot, gpx_direction direction);
gpx_status gpx_timeline_mark(gpx_timeline *timeline, uint32_t slot, gpx_moment moment);

/* Writes the slot's chunk, which has finished; or if the job is GPX_JOB_ASYNC, how long it took to queue. */
gpx_status gpx_timeline_write(gpx_timeline *timeline, uint32_t slot, gpx_items items);

#endif
