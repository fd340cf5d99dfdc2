#include "dispatch/timeline.h"

#include "base/clock.h"
#include "base/trace.h"
#include "kernel/function.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum stage { STAGING_IN, UPLOAD, KERNEL, DOWNLOAD, STAGING_OUT, STAGES } stage;

static const char *const stage_names[STAGES] = {"staging in", "upload", "kernel", "download", "staging out"};
static const char *const stage_categories[STAGES] = {"staging", "upload", "kernel", "download", "staging"};

typedef struct slot_clock {
    gpx_event *moments[GPX_MOMENTS];
    gpx_event *link_starts[2];
    gpx_stopwatch stopwatches[2];
    uint64_t queued_at;
} slot_clock;

struct gpx_timeline {
    gpx_member *member;
    const char *kernel_name;
    bool is_async; /* nobody waits for the device, so its times cannot be had */
    gpx_event *origin;
    uint64_t origin_time; /* the same moment on the host's clock */
    slot_clock slots[GPX_DEEPEST_QUEUE];
};

/* The spans of one track must not overlap, so each slot has its own for each stage. */
static uint32_t track_of(stage which, uint32_t slot) {
    return which * GPX_DEEPEST_QUEUE + slot + 1;
}

static void add_tracks(gpx_member *member) {
    member->trace_process = gpx_trace_add_process(member->device->name);
    for (stage which = STAGING_IN; which < STAGES; which++) {
        for (uint32_t slot = 0; slot < GPX_DEEPEST_QUEUE; slot++) {
            char name[32];
            snprintf(name, sizeof name, "%s %" PRIu32, stage_names[which], slot);
            gpx_trace_add_track(member->trace_process, track_of(which, slot), name);
        }
    }
}

static gpx_status take_events(gpx_context *context, slot_clock *clock) {
    for (int i = 0; i < GPX_MOMENTS; i++)
        GPX_TRY(gpx_event_take(context, true, &clock->moments[i]));
    for (int i = 0; i < 2; i++) {
        GPX_TRY(gpx_event_take(context, true, &clock->link_starts[i]));
        clock->stopwatches[i].link_start = clock->link_starts[i]->handle;
    }
    return GPX_OK;
}

gpx_status gpx_timeline_open(gpx_member *member, const gpx_plan *plan, uint32_t depth, gpx_timeline **timeline) {
    gpx_timeline *made = *timeline = calloc(1, sizeof *made);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("a timeline");
    made->member = member;
    made->kernel_name = plan->job.kernel ? plan->job.kernel->name : "body";
    made->is_async = (plan->job.flags & GPX_JOB_ASYNC) != 0;
    if (member->trace_process == 0)
        add_tracks(member);
    if (made->is_async)
        return GPX_OK;

    gpx_context *context = member->device->context;
    for (uint32_t slot = 0; slot < depth; slot++)
        GPX_TRY(take_events(context, &made->slots[slot]));
    GPX_TRY(gpx_event_take(context, true, &made->origin));
    GPX_TRY(GPX_QUEUE(member->streams[0], cuEventRecord, made->origin->handle));
    GPX_TRY(gpx_stream_finish(member->streams[0]));
    made->origin_time = gpx_now();
    return GPX_OK;
}

void gpx_timeline_close(gpx_timeline *timeline) {
    if (!timeline)
        return;
    for (slot_clock *clock = timeline->slots; clock < timeline->slots + GPX_DEEPEST_QUEUE; clock++) {
        for (int i = 0; i < GPX_MOMENTS; i++)
            gpx_event_give_back(clock->moments[i]);
        gpx_event_give_back(clock->link_starts[GPX_UPLOAD]);
        gpx_event_give_back(clock->link_starts[GPX_DOWNLOAD]);
    }
    gpx_event_give_back(timeline->origin);
    free(timeline);
}

gpx_stopwatch *gpx_timeline_stopwatch(gpx_timeline *timeline, uint32_t slot, gpx_direction direction) {
    return timeline ? &timeline->slots[slot].stopwatches[direction] : NULL;
}

gpx_status gpx_timeline_mark(gpx_timeline *timeline, uint32_t slot, gpx_moment moment) {
    if (!timeline)
        return GPX_OK;
    slot_clock *clock = &timeline->slots[slot];
    if (moment == GPX_KERNEL_START)
        clock->queued_at = gpx_now();
    return timeline->is_async
               ? GPX_OK
               : GPX_QUEUE(timeline->member->streams[slot], cuEventRecord, clock->moments[moment]->handle);
}

static gpx_span span_of(const gpx_timeline *timeline, stage which, uint32_t slot, gpx_items items) {
    return (gpx_span){.name = which == KERNEL ? timeline->kernel_name : stage_names[which],
                      .category = stage_categories[which],
                      .process = timeline->member->trace_process,
                      .track = track_of(which, slot),
                      .first_item = items.first,
                      .item_count = items.count};
}

static gpx_status read_time(const gpx_timeline *timeline, const gpx_event *event, uint64_t *time) {
    float milliseconds;
    GPX_TRY(GPX_DRIVER_CALL(timeline->member->device->name, cuEventElapsedTime, &milliseconds, timeline->origin->handle,
                            event->handle));
    *time = timeline->origin_time + (milliseconds > 0 ? (uint64_t)(milliseconds * (double)GPX_MILLISECOND) : 0);
    return GPX_OK;
}

static gpx_status write_device_span(const gpx_timeline *timeline, gpx_span span, const gpx_event *start,
                                    const gpx_event *end) {
    GPX_TRY(read_time(timeline, start, &span.start));
    GPX_TRY(read_time(timeline, end, &span.end));
    gpx_trace_add_span(&span);
    return GPX_OK;
}

static gpx_status write_transfers(gpx_timeline *timeline, uint32_t slot, gpx_items items, gpx_direction direction) {
    slot_clock *clock = &timeline->slots[slot];
    bool uploads = direction == GPX_UPLOAD;
    gpx_stopwatch watch = clock->stopwatches[direction];
    clock->stopwatches[direction] = (gpx_stopwatch){watch.link_start};
    if (watch.host_start != 0) {
        gpx_span staging = span_of(timeline, uploads ? STAGING_IN : STAGING_OUT, slot, items);
        staging.start = watch.host_start;
        staging.end = watch.host_end;
        gpx_trace_add_span(&staging);
    }
    if (!watch.link_started)
        return GPX_OK;
    return write_device_span(timeline, span_of(timeline, uploads ? UPLOAD : DOWNLOAD, slot, items),
                             clock->link_starts[direction],
                             clock->moments[uploads ? GPX_UPLOAD_END : GPX_DOWNLOAD_END]);
}

gpx_status gpx_timeline_write(gpx_timeline *timeline, uint32_t slot, gpx_items items) {
    if (!timeline)
        return GPX_OK;
    const slot_clock *clock = &timeline->slots[slot];
    gpx_span kernel = span_of(timeline, KERNEL, slot, items);
    if (timeline->is_async) {
        kernel.category = "queued";
        kernel.start = clock->queued_at;
        kernel.end = gpx_now();
        gpx_trace_add_span(&kernel);
        return GPX_OK;
    }
    GPX_TRY(write_transfers(timeline, slot, items, GPX_UPLOAD));
    GPX_TRY(write_device_span(timeline, kernel, clock->moments[GPX_KERNEL_START], clock->moments[GPX_KERNEL_END]));
    return write_transfers(timeline, slot, items, GPX_DOWNLOAD);
}
