#include "pipeline/timer.h"

#include "base/arithmetic.h"

enum { START, STOP, PAIRS = GPX_DEEPEST_QUEUE + 1 };

gpx_status gpx_timer_start(gpx_timer *timer, uint64_t chunk, gpx_stream *stream) {
    return gpx_stream_record(stream, true, &timer->events[chunk % PAIRS][START]);
}

gpx_status gpx_timer_stop(gpx_timer *timer, uint64_t chunk, gpx_stream *stream) {
    return gpx_stream_record(stream, true, &timer->events[chunk % PAIRS][STOP]);
}

gpx_status gpx_timer_add(const gpx_timer *timer, uint64_t chunk, bool follows_another, uint64_t *nanoseconds) {
    gpx_event *const *own = timer->events[chunk % PAIRS];
    uint64_t since_start, since_previous = UINT64_MAX;
    GPX_TRY(gpx_event_interval(own[START], own[STOP], &since_start));
    if (follows_another)
        GPX_TRY(gpx_event_interval(timer->events[(chunk - 1) % PAIRS][STOP], own[STOP], &since_previous));
    *nanoseconds += gpx_min(since_start, since_previous);
    return GPX_OK;
}

void gpx_timer_close(gpx_timer *timer) {
    for (int i = 0; i < PAIRS; i++) {
        gpx_event_give_back(timer->events[i][START]);
        gpx_event_give_back(timer->events[i][STOP]);
    }
    *timer = (gpx_timer){0};
}
