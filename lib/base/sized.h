/* Structs that grow at their end, read from and written to callers built against any release. */
#ifndef GPX_BASE_SIZED_H
#define GPX_BASE_SIZED_H

#include <gpx/status.h>

/* What the caller lacks reads as zeros. What we lack must be zeros, or the caller asks for something unknown. */
gpx_status gpx_sized_read(const char *type, void *ours, size_t our_size, const void *theirs, uint64_t their_size);

/* Both start with a uint64_t struct_size. Leaves the caller's as it is, and zeroes the fields that we lack. */
gpx_status gpx_sized_write(const char *type, void *theirs, const void *ours, size_t our_size);

#endif
