/* A device in a group, with what the group keeps there from job to job. All of it is under the group's turn, but for
 * the device and the first stream, which never change. */
#ifndef GPX_DISPATCH_MEMBER_H
#define GPX_DISPATCH_MEMBER_H

#include "device/event.h"
#include "device/stream.h"
#include "plan/cut.h"

typedef enum gpx_milestone {
    GPX_PROLOGUE_QUEUED, /* all that a job's kernels have to follow */
    GPX_SHARDS_WRITTEN,
    GPX_HALOS_COPIED,
    GPX_CHUNK_FINISHED, /* one for each stream, from here on */
    GPX_MILESTONES = GPX_CHUNK_FINISHED + GPX_DEEPEST_QUEUE
} gpx_milestone;

typedef struct gpx_member {
    gpx_device *device;
    /* One for each chunk that the device holds. The first also orders all that outlasts a call. */
    gpx_stream *streams[GPX_DEEPEST_QUEUE];
    gpx_event *events[GPX_MILESTONES];
    void *workspace;
    uint64_t workspace_bytes;
    uint64_t refused_bytes, granted_bytes; /* the latest time that the device had less than a job wanted */
    uint32_t trace_process;                /* 0 until the first traced job */
} gpx_member;

/* `device` is set and counted, and the rest zero. Close a member also if it failed to open. */
gpx_status gpx_member_open(gpx_member *member);
void gpx_member_close(gpx_member *member);

typedef struct gpx_memory_bounds {
    uint64_t limit;     /* the group's, or 0; a job that needs more is refused */
    uint64_t allowance; /* gives way to the least that the job needs */
} gpx_memory_bounds;

typedef enum gpx_fit {
    GPX_FITS,
    GPX_SQUEEZED, /* the device refused some of the memory */
    GPX_TOO_FULL, /* the reason for a failure */
} gpx_fit;

/* Fits the sizes to the bounds and to what the device has, and provides their streams and memory. */
gpx_status gpx_member_equip(gpx_member *member, const gpx_plan *plan, gpx_memory_bounds bounds, gpx_sizes *sizes,
                            gpx_fit *fit);

/* Each leaves what it gives up in the device's pools. */
gpx_status gpx_member_return_memory(gpx_member *member);
gpx_status gpx_member_trim(gpx_member *member);

/* Waits for all its streams, whatever has gone wrong. */
void gpx_member_drain(gpx_member *member);

static inline gpx_status gpx_member_record(gpx_member *member, int milestone, gpx_stream *stream) {
    return GPX_QUEUE(stream, cuEventRecord, member->events[milestone]->handle);
}

#endif
