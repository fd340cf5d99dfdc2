#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local gpx_error latest;
static _Thread_local uint64_t serial;
static _Thread_local int mute_depth;

static void copy_text(char *to, const char *from) {
    memcpy(to, from, strlen(from) + 1);
}

__attribute__((format(printf, 2, 0))) static void set(int32_t driver_error, const char *format, va_list arguments) {
    static const char cut_mark[] = " [...]";
    if (mute_depth > 0)
        return;
    char text[GPX_ERROR_TEXT_BYTES];
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text)
        copy_text(text + sizeof text - sizeof cut_mark, cut_mark);
    copy_text(latest.text, text);
    latest.driver_error = driver_error;
    serial++;
}

void gpx_error_set(int32_t driver_error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(driver_error, format, arguments);
    va_end(arguments);
}

void gpx_error_reword(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(latest.driver_error, format, arguments);
    va_end(arguments);
}

uint64_t gpx_error_serial(void) {
    return serial;
}

void gpx_error_save(gpx_error *error, gpx_status status) {
    error->status = status;
    error->driver_error = latest.driver_error;
    copy_text(error->text, latest.text);
}

gpx_status gpx_error_restore(const gpx_error *error) {
    gpx_error_set(error->driver_error, "%s", error->text);
    return error->status;
}

void gpx_error_mute(void) {
    mute_depth++;
}

void gpx_error_unmute(void) {
    mute_depth--;
}

void gpx_error_call_aside(void (*function)(void *), void *argument) {
    gpx_error ours = latest;
    uint64_t our_serial = serial;
    int our_depth = mute_depth;
    mute_depth = 0;
    function(argument);
    latest = ours;
    serial = our_serial;
    mute_depth = our_depth;
}

const char *gpx_last_error(void) {
    return latest.text;
}

int32_t gpx_last_driver_error(void) {
    return latest.driver_error;
}

uint32_t gpx_version(void) {
    return GPX_VERSION;
}

const char *gpx_status_name(gpx_status status) {
#define NAME(constant) \
    case constant:     \
        return #constant
    switch (status) {
        NAME(GPX_OK);
        NAME(GPX_NOT_READY);
        NAME(GPX_ERROR_INVALID);
        NAME(GPX_ERROR_NO_DRIVER);
        NAME(GPX_ERROR_NO_DEVICE);
        NAME(GPX_ERROR_BUSY);
        NAME(GPX_ERROR_NO_MEMORY);
        NAME(GPX_ERROR_NOT_FOUND);
        NAME(GPX_ERROR_IMAGE);
        NAME(GPX_ERROR_COMPILE);
        NAME(GPX_ERROR_FAULT);
        NAME(GPX_ERROR_RESET);
        NAME(GPX_ERROR_FORKED);
        NAME(GPX_ERROR_UNSUPPORTED);
        NAME(GPX_ERROR_CANCELLED);
        NAME(GPX_ERROR_DRIVER);
        NAME(GPX_ERROR_OVERFLOW);
    default:
        return "unknown status";
    }
#undef NAME
}
