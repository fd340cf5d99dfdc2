#include "base/trace.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_WRITE(path) GPX_FAIL(GPX_ERROR_INVALID, "GPX_TRACE: cannot write %s: %m", path)

static const char closing[] = "\n]\n";

static struct {
    pthread_mutex_t lock; /* guards the rest */
    FILE *file;
    uint64_t origin;
    uint32_t processes;
    bool has_events;
} trace = {PTHREAD_MUTEX_INITIALIZER};

/* Ends the array, and steps back so that the next event overwrites the ending. */
static bool complete(FILE *file) {
    return fputs(closing, file) >= 0 && fflush(file) == 0 && fseek(file, -(long)(sizeof closing - 1), SEEK_CUR) == 0;
}

/* Puts the process's id for the first "%p". */
static bool expand(const char *pattern, char path[PATH_MAX]) {
    const char *mark = strstr(pattern, "%p");
    int length = mark ? snprintf(path, PATH_MAX, "%.*s%d%s", (int)(mark - pattern), pattern, getpid(), mark + 2)
                      : snprintf(path, PATH_MAX, "%s", pattern);
    return length < PATH_MAX;
}

/* Takes and empties a file, unless another process is writing it. A device such as /dev/null is anyone's. */
static gpx_status claim(int descriptor, const char *path) {
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && !S_ISREG(facts.st_mode))
        return GPX_OK;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "GPX_TRACE: another process is writing %s: put %%p in the name, for each one's id", path);
    return ftruncate(descriptor, 0) == 0 ? GPX_OK : CANNOT_WRITE(path);
}

static gpx_status create(const char *pattern) {
    char path[PATH_MAX];
    if (!expand(pattern, path))
        return GPX_FAIL(GPX_ERROR_INVALID, "GPX_TRACE: the path is too long");
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    gpx_status status = file ? claim(descriptor, path) : CANNOT_WRITE(path);
    if (status == GPX_OK && (fputc('[', file) == EOF || !complete(file)))
        status = CANNOT_WRITE(path);
    if (status == GPX_OK) {
        trace.file = file;
        trace.origin = gpx_now();
    } else if (file) {
        fclose(file);
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    return status;
}

gpx_status gpx_trace_open(bool *tracing) {
    const char *path = secure_getenv("GPX_TRACE");
    *tracing = path && *path;
    if (!*tracing)
        return GPX_OK;
    pthread_mutex_lock(&trace.lock);
    gpx_status status = trace.file ? GPX_OK : create(path);
    pthread_mutex_unlock(&trace.lock);
    return status;
}

static void begin_event(char phase, const char *name, uint32_t process, uint32_t track) {
    fprintf(trace.file,
            "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":", trace.has_events ? "," : "", phase,
            process, track);
    gpx_json_write_string(trace.file, name);
    trace.has_events = true;
}

static void write_label(const char *kind, uint32_t process, uint32_t track, const char *name) {
    begin_event('M', kind, process, track);
    fputs(",\"args\":{\"name\":", trace.file);
    gpx_json_write_string(trace.file, name);
    fputs("}}", trace.file);
}

/* From integers, because %f would follow the application's locale. */
static void write_microseconds(const char *key, uint64_t nanoseconds) {
    fprintf(trace.file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / GPX_MICROSECOND,
            nanoseconds % GPX_MICROSECOND);
}

uint32_t gpx_trace_add_process(const char *name) {
    pthread_mutex_lock(&trace.lock);
    uint32_t process = ++trace.processes;
    write_label("process_name", process, 0, name);
    pthread_mutex_unlock(&trace.lock);
    return process;
}

void gpx_trace_add_track(uint32_t process, uint32_t track, const char *name) {
    pthread_mutex_lock(&trace.lock);
    write_label("thread_name", process, track, name);
    pthread_mutex_unlock(&trace.lock);
}

void gpx_trace_add_span(const gpx_span *span) {
    pthread_mutex_lock(&trace.lock);
    begin_event('X', span->name, span->process, span->track);
    write_microseconds("ts", span->start > trace.origin ? span->start - trace.origin : 0);
    write_microseconds("dur", span->end > span->start ? span->end - span->start : 0);
    fprintf(trace.file, ",\"cat\":\"%s\",\"args\":{\"first\":%" PRIu64 ",\"count\":%" PRIu64 "}}", span->category,
            span->first_item, span->item_count);
    pthread_mutex_unlock(&trace.lock);
}

void gpx_trace_flush(void) {
    pthread_mutex_lock(&trace.lock);
    complete(trace.file);
    pthread_mutex_unlock(&trace.lock);
}
