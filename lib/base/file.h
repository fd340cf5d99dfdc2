#ifndef GPX_BASE_FILE_H
#define GPX_BASE_FILE_H

#include <gpx/status.h>

/* Reads a file or a pipe into memory that the caller frees. Refuses one of more than `limit` bytes. */
gpx_status gpx_read_file(const char *path, size_t limit, char **data, size_t *size);

#endif
