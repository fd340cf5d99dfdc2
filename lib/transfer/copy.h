#ifndef GPX_TRANSFER_COPY_H
#define GPX_TRANSFER_COPY_H

#include "base/copiers.h"

#include <gpx/memory.h>

/* gpx_copy, with a say in how many threads help. */
gpx_status gpx_copy_with_crew(gpx_stream *stream, void *to, const void *from, size_t size, gpx_crew *crew);

#endif
