/* The calling thread's error message. */
#ifndef GPX_BASE_ERROR_H
#define GPX_BASE_ERROR_H

#include <gpx/status.h>

#define GPX_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { GPX_ERROR_TEXT_BYTES = 8192 }; /* room for a compiler's log */

/* A failure on its way from one thread to another. */
typedef struct gpx_error {
    gpx_status status;
    int32_t driver_error;
    char text[GPX_ERROR_TEXT_BYTES];
} gpx_error;

/* Both may take gpx_last_error() as an argument. The second keeps the driver's error. */
void gpx_error_set(int32_t driver_error, const char *format, ...) GPX_PRINTF(2) __attribute__((cold));
void gpx_error_reword(const char *format, ...) GPX_PRINTF(1) __attribute__((cold));

/* Changes whenever this thread's message does. */
uint64_t gpx_error_serial(void);

void gpx_error_save(gpx_error *error, gpx_status status);
gpx_status gpx_error_restore(const gpx_error *error);

/* Between these the message stays as it is, so that cleaning up cannot hide the first cause. They nest. */
void gpx_error_mute(void);
void gpx_error_unmute(void);

/* Runs the caller's code in the midst of cleaning up: it gets messages of its own, and leaves ours as it was. */
void gpx_error_call_aside(void (*function)(void *), void *argument);

#define GPX_FAIL(status, ...) (gpx_error_set(0, __VA_ARGS__), (gpx_status)(status))
#define GPX_OUT_OF_HOST_MEMORY(what) GPX_FAIL(GPX_ERROR_NO_MEMORY, "out of host memory for %s", what)

#define GPX_TRY(call)              \
    do {                           \
        gpx_status tried = (call); \
        if (tried != GPX_OK)       \
            return tried;          \
    } while (0)

#define GPX_REQUIRE(pointer)                                                            \
    do {                                                                                \
        if (!(pointer))                                                                 \
            return GPX_FAIL(GPX_ERROR_INVALID, "%s: `%s` is NULL", __func__, #pointer); \
    } while (0)

/* For an output handle, which a failure must leave NULL. */
#define GPX_REQUIRE_AND_CLEAR(output) \
    do {                              \
        GPX_REQUIRE(output);          \
        *(output) = 0;                \
    } while (0)

#define GPX_REQUIRE_FLAGS(flags, known)                                              \
    do {                                                                             \
        if ((flags) & ~(uint64_t)(known))                                            \
            return GPX_FAIL(GPX_ERROR_INVALID, "%s: unknown flags 0x%llx", __func__, \
                            (unsigned long long)((flags) & ~(uint64_t)(known)));     \
    } while (0)

#endif
