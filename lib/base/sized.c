#include "base/sized.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

/* No struct will grow this far, so a larger size is a field that was never set. */
enum { LARGEST_STRUCT = 4096 };

/* No struct is as small as a pointer to it, so that size is a slip. */
static gpx_status check_size(const char *type, uint64_t size) {
    if (size <= sizeof(void *) || size > LARGEST_STRUCT || size % sizeof(uint32_t) != 0)
        return GPX_FAIL(GPX_ERROR_INVALID, "a struct_size or arg_size of %" PRIu64 " is wrong: set it to sizeof(%s)",
                        size, type);
    return GPX_OK;
}

gpx_status gpx_sized_read(const char *type, void *ours, size_t our_size, const void *theirs, uint64_t their_size) {
    GPX_TRY(check_size(type, their_size));
    for (size_t offset = our_size; offset < their_size; offset++)
        if (((const char *)theirs)[offset] != 0)
            return GPX_FAIL(GPX_ERROR_INVALID,
                            "a %s sets a field at byte %zu that this libgpx does not know: use a newer release", type,
                            offset);
    memset(ours, 0, our_size);
    memcpy(ours, theirs, gpx_min(our_size, their_size));
    return GPX_OK;
}

gpx_status gpx_sized_write(const char *type, void *theirs, const void *ours, size_t our_size) {
    uint64_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    GPX_TRY(check_size(type, their_size));
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, gpx_min(our_size, their_size));
    memcpy(theirs, &their_size, sizeof their_size);
    return GPX_OK;
}
