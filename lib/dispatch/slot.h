/* A chunk on a device: where its arguments are, and the transfers that bring them there and back. */
#ifndef GPX_DISPATCH_SLOT_H
#define GPX_DISPATCH_SLOT_H

#include "dispatch/ledger.h"
#include "transfer/conveyor.h"

typedef struct gpx_slot {
    const gpx_plan *plan;
    CUdeviceptr memory;       /* its own */
    CUdeviceptr whole_memory; /* the device's */
    void **data;              /* the chunk's, to write */
    gpx_chunk chunk;          /* as `body` gets it */

    gpx_ticket *ticket;
    bool brings_wholes; /* it is the device's first chunk */
    uint64_t mark;      /* of the conveyor that it is waiting for */
    bool awaits_event;
    void **isolated; /* each argument's own memory, under GPX_ISOLATE_ARGS; else NULL */
} gpx_slot;

/* Which of a chunk's transfers to go through. */
typedef enum gpx_batch { GPX_INPUTS, GPX_YIELDS, GPX_OUTPUTS, GPX_VARIABLE_OUTPUTS } gpx_batch;

/* Starts as zeros, but for the batch. */
typedef struct gpx_cursor {
    gpx_batch batch;
    uint32_t argument;
    uint64_t progress; /* within that argument */
} gpx_cursor;

void gpx_slot_assign(gpx_slot *slot, gpx_ticket *ticket);

/* Gives the batch's next transfer, or one of no bytes at its end. Queues what only needs clearing by itself, so the
 * context must be current. */
gpx_status gpx_slot_next_transfer(const gpx_slot *slot, gpx_cursor *cursor, gpx_transfer *transfer);

#endif
