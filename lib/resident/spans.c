#include "resident/spans.h"

#include "base/clock.h"

#include <stdio.h>

enum { FIRST_TRACK = 100 /* past those of the host pipeline */ };

static void add_tracks(gpx_member *member) {
    member->has_resident_tracks = true;
    for (uint32_t stream = 0; stream < GPX_DEEPEST_QUEUE; stream++) {
        char name[32];
        snprintf(name, sizeof name, "resident %" PRIu32, stream);
        gpx_trace_add_track(member->trace_process, FIRST_TRACK + stream, name);
    }
}

gpx_status gpx_span_begin(gpx_spans *spans, gpx_member *member, uint32_t stream, const char *name, const char *category,
                          gpx_range items) {
    if (!spans)
        return GPX_OK;
    if (!member->has_resident_tracks)
        add_tracks(member);
    gpx_open_span *added = GPX_APPEND(&spans->all);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("a trace");
    *added = (gpx_open_span){{name, spans->is_waited_for ? category : "queued", member->trace_process,
                              FIRST_TRACK + stream, gpx_now(), 0, items.first, items.count},
                             member->streams[stream]};
    return spans->is_waited_for ? gpx_stream_record(added->stream, true, &added->start) : GPX_OK;
}

gpx_status gpx_span_end(gpx_spans *spans) {
    if (!spans)
        return GPX_OK;
    gpx_open_span *latest = &spans->all.items[spans->all.count - 1];
    latest->span.end = gpx_now();
    return spans->is_waited_for ? gpx_stream_record(latest->stream, true, &latest->end) : GPX_OK;
}

/* Puts the spans of one stream, which is idle, on the host's clock, by way of an event whose time on both is known. */
static gpx_status read_times(gpx_spans *spans, gpx_stream *stream, gpx_event **present) {
    GPX_ENTER(stream->device->context);
    GPX_TRY(gpx_stream_record(stream, true, present));
    GPX_TRY(gpx_stream_finish(stream));
    uint64_t now = gpx_now();
    GPX_EACH (open, &spans->all) {
        if (open->stream != stream)
            continue;
        uint64_t since_start, since_end;
        GPX_TRY(gpx_event_interval(open->start, *present, &since_start));
        GPX_TRY(gpx_event_interval(open->end, *present, &since_end));
        open->span.start = now - since_start;
        open->span.end = now - since_end;
        open->stream = NULL;
    }
    return GPX_OK;
}

gpx_status gpx_spans_write(gpx_spans *spans, gpx_status outcome) {
    if (!spans)
        return outcome;
    GPX_EACH (open, &spans->all) {
        gpx_event *present = NULL;
        if (outcome == GPX_OK && spans->is_waited_for && open->stream)
            outcome = read_times(spans, open->stream, &present);
        if (outcome == GPX_OK)
            gpx_trace_add_span(&open->span);
        gpx_event_give_back(present);
        gpx_event_give_back(open->start);
        gpx_event_give_back(open->end);
    }
    free(spans->all.items);
    *spans = (gpx_spans){spans->is_waited_for};
    return outcome;
}
