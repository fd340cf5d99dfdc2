#include "dispatch/turns.h"

#include "base/fork.h"
#include "device/device.h"

#include <inttypes.h>

static _Thread_local bool in_callback;

gpx_status gpx_check_may_take_turn(void) {
    GPX_TRY(gpx_check_not_forked());
    if (in_callback)
        return GPX_FAIL(GPX_ERROR_BUSY, "a job's callback cannot make calls on a group: make them after the job");
    return GPX_OK;
}

void gpx_turn_take(gpx_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    for (uint64_t own = turns->issued++; turns->serving != own;)
        pthread_cond_wait(&turns->advanced, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void gpx_turn_end(gpx_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    turns->serving++;
    pthread_cond_broadcast(&turns->advanced);
    pthread_mutex_unlock(&turns->lock);
}

gpx_status gpx_call_back(gpx_status (*callback)(const gpx_chunk *, void *), const char *name, const gpx_chunk *chunk,
                         void *user) {
    uint64_t error_serial = gpx_error_serial();
    in_callback = true;
    gpx_status status = callback(chunk, user);
    in_callback = false;
    if (status == GPX_OK)
        return GPX_OK;
    /* If one of our calls failed inside, that is likely the cause. */
    bool has_cause = gpx_error_serial() != error_serial;
    gpx_error_set(has_cause ? gpx_last_driver_error() : 0,
                  "the job's `%s` returned %" PRId32 " (%s) for %" PRIu64 " items from %" PRIu64 " on %s%s%s", name,
                  status, gpx_status_name(status), chunk->count, chunk->first, chunk->device->name,
                  has_cause ? ", after: " : "", has_cause ? gpx_last_error() : "");
    return status;
}
