/* A GPU's multiprocessors, divided among green contexts. The driver keeps over a mebibyte of host memory for each green
 * context that was ever made, until the primary context ends. So a split stays with that context, and is used again. */
#ifndef GPX_DEVICE_SPLIT_H
#define GPX_DEVICE_SPLIT_H

#include "device/context.h"

typedef struct gpx_split {
    gpx_attachment attachment;
    struct gpx_split *next;     /* never changes once the split is listed */
    atomic_int users;           /* 0 while it is free to be taken */
    int count, multiprocessors; /* of each part */
    CUgreenCtx parts[];
} gpx_split;

/* Takes the only count of a split into `count` parts. The context is current. */
gpx_status gpx_split_take(gpx_context *context, int count, gpx_split **split);

static inline gpx_split *gpx_split_retain(gpx_split *split) {
    split->users++;
    return split;
}

/* The streams of that user must be gone. */
static inline void gpx_split_give_back(gpx_split *split) {
    split->users--;
}

#endif
