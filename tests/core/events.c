/* Events, and ordering streams by them. */
#include "support/support.h"

#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

TEST(an_event_completes_with_the_work_before_it_and_no_later_work) {
    gpx_stream *stream = test_stream(test_device(0));
    gpx_event *before = test_event(stream, 0);
    test_gate *gate = test_gate_shut(stream);
    gpx_event *after = test_event(stream, 0);
    assert_ok(gpx_event_sync(before));
    assert_ok(gpx_event_query(before));
    assert_status(gpx_event_query(after), GPX_NOT_READY);
    test_gate_open_soon(gate);
    assert_ok(gpx_event_sync(after));
    assert_ok(gpx_event_query(after));
    test_gate_finish(gate);
    gpx_event_release(before);
    gpx_event_release(after);
    gpx_stream_release(stream);
}

static void assert_wait_orders(gpx_device *first, gpx_device *second) {
    test_rig writer = test_rig_open(first), reader = test_rig_open(second);
    unsigned *from = test_pinned_memory(first, 2 * sizeof *from), *to = from + 1;
    assert_ok(test_store(&writer, from, 1));
    assert_ok(gpx_stream_sync(writer.stream));
    assert_ok(test_launch(&reader, "fetch", (void *[]){&to, &from}));
    assert_ok(gpx_stream_sync(reader.stream));

    test_gate *gate = test_gate_shut(writer.stream);
    assert_ok(test_store(&writer, from, 2));
    gpx_event *written = test_event(writer.stream, 0);
    assert_ok(gpx_stream_wait(reader.stream, written));
    gpx_event_release(written);
    /* The pool gives the same event out again, which must not change what is waited for. */
    gpx_stream *idle = test_stream(first);
    gpx_event_release(test_event(idle, 0));
    assert_ok(test_launch(&reader, "fetch", (void *[]){&to, &from}));
    assert_status(gpx_stream_query(reader.stream), GPX_NOT_READY);
    test_gate_open_soon(gate);
    assert_ok(gpx_stream_sync(reader.stream));
    assert_int_equal(*to, 2);

    test_gate_finish(gate);
    gpx_stream_release(idle);
    gpx_host_free(from);
    test_rig_close(&reader);
    test_rig_close(&writer);
}

TEST(a_stream_waits_for_an_event_of_its_device_that_is_released_at_once) {
    assert_wait_orders(test_device(0), test_device(0));
}

TEST(a_stream_waits_for_an_event_of_another_device) {
    test_need_devices(2);
    assert_wait_orders(test_device(1), test_device(0));
}

TEST(elapsed_time_is_in_seconds_and_needs_both_events_complete) {
    const struct timespec pause = {.tv_nsec = 20 * 1000 * 1000};
    gpx_stream *stream = test_stream(test_device(0));
    gpx_event_release(test_event(stream, 0));
    double began = now(), seconds;
    gpx_event *start = test_event(stream, GPX_EVENT_TIMED);
    assert_ok(gpx_event_sync(start));
    test_gate *gate = test_gate_shut(stream);
    gpx_event *end = test_event(stream, GPX_EVENT_TIMED);
    assert_status(gpx_event_elapsed(start, end, &seconds), GPX_NOT_READY);
    nanosleep(&pause, NULL);
    test_gate_open(gate);
    assert_ok(gpx_event_sync(end));
    assert_ok(gpx_event_elapsed(start, end, &seconds));
    assert_true(seconds > 0.015 && seconds < 1.1 * (now() - began));
    test_gate_finish(gate);
    gpx_event_release(start);
    gpx_event_release(end);
    gpx_stream_release(stream);
}

TEST(elapsed_time_needs_timed_events) {
    gpx_stream *stream = test_stream(test_device(0));
    gpx_event *timed = test_event(stream, GPX_EVENT_TIMED), *untimed = test_event(stream, 0);
    assert_fails(gpx_event_elapsed(timed, untimed, &(double){0}), GPX_ERROR_INVALID, "GPX_EVENT_TIMED");
    assert_fails(gpx_event_elapsed(untimed, timed, &(double){0}), GPX_ERROR_INVALID, "GPX_EVENT_TIMED");
    gpx_event_release(timed);
    gpx_event_release(untimed);
    gpx_stream_release(stream);
}

TEST(elapsed_time_needs_events_of_one_context) {
    test_need_devices(2);
    gpx_stream *one = test_stream(test_device(0)), *other = test_stream(test_device(1));
    gpx_event *start = test_event(one, GPX_EVENT_TIMED), *end = test_event(other, GPX_EVENT_TIMED);
    assert_status(gpx_event_elapsed(start, end, &(double){0}), GPX_ERROR_INVALID);
    gpx_event_release(start);
    gpx_event_release(end);
    gpx_stream_release(one);
    gpx_stream_release(other);
}

TEST(released_events_are_used_again) {
    const gpx_sim *sim = test_need_counters();
    gpx_stream *stream = test_stream(test_device(0));
    uint64_t created = sim->calls("cuEventCreate", GPX_SIM_ALL);
    for (int round = 0; round < 100; round++)
        gpx_event_release(test_event(stream, round % 2 ? GPX_EVENT_TIMED : 0));
    assert_in_range(sim->calls("cuEventCreate", GPX_SIM_ALL) - created, 0, 2);
    gpx_stream_release(stream);
}
