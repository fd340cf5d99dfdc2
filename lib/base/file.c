#include "base/file.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static gpx_status too_large(const char *path, size_t limit) {
    return GPX_FAIL(GPX_ERROR_INVALID, "%s is larger than the limit of %zu bytes", path, limit);
}

static gpx_status read_all(FILE *file, const char *path, size_t limit, char **data, size_t *size) {
    struct stat facts;
    size_t expected = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    if (expected > limit)
        return too_large(path, limit);
    for (size_t capacity = gpx_max(expected + 1, 64 * GPX_KIB); !feof(file); capacity *= 2) {
        capacity = gpx_min(capacity, limit + 1);
        char *grown = realloc(*data, capacity);
        if (!grown)
            return GPX_OUT_OF_HOST_MEMORY(path);
        *data = grown;
        *size += fread(*data + *size, 1, capacity - *size, file);
        if (ferror(file))
            return GPX_FAIL(GPX_ERROR_NOT_FOUND, "cannot read %s: %m", path);
        if (*size > limit)
            return too_large(path, limit);
    }
    return GPX_OK;
}

gpx_status gpx_read_file(const char *path, size_t limit, char **data, size_t *size) {
    *data = NULL;
    *size = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return GPX_FAIL(GPX_ERROR_NOT_FOUND, "cannot open %s: %m", path);
    gpx_status status = read_all(file, path, limit, data, size);
    fclose(file);
    if (status != GPX_OK) {
        free(*data);
        *data = NULL;
    }
    return status;
}
