/* What the devices of a running job share: who gets which chunk, the order of the results, and the first failure. */
#ifndef GPX_DISPATCH_LEDGER_H
#define GPX_DISPATCH_LEDGER_H

#include "plan/dealer.h"
#include "plan/layout.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

/* A chunk, from when it is dealt until `done` has seen it. */
typedef struct gpx_ticket {
    struct gpx_ticket *next;
    gpx_items items;
    uint32_t lane;
    alignas(max_align_t) char results[]; /* partials and yields, at their arguments' offsets */
} gpx_ticket;

static inline gpx_yield *gpx_ticket_yield(gpx_ticket *ticket, const gpx_plan_arg *arg) {
    return (void *)(ticket->results + arg->offset);
}

typedef struct gpx_ticket_queue {
    gpx_ticket *first, **end;
} gpx_ticket_queue;

typedef struct gpx_ledger {
    const gpx_plan *plan;
    bool keeps_order;
    uint64_t most_tickets, started_at;

    /* Only the lane whose chunk starts at `placed_items` touches the totals. */
    _Atomic uint64_t placed_items;
    uint64_t *produced; /* for each argument */

    atomic_bool has_failed;
    pthread_mutex_t lock; /* guards the rest */
    gpx_hand *hands;      /* one for each lane, which fills in its territory and sizes before the start */
    gpx_dealer dealer;
    gpx_ticket_queue *finished; /* for each lane */
    gpx_ticket *spare;
    uint64_t tickets_out, delivered_items;
    gpx_error failure;
} gpx_ledger;

/* Close it after a failure too, once every ticket is back. */
gpx_status gpx_ledger_open(gpx_ledger *ledger, const gpx_plan *plan, uint32_t lanes);
void gpx_ledger_start(gpx_ledger *ledger);
void gpx_ledger_close(gpx_ledger *ledger);

/* Leaves `*ticket` NULL if the lane gets no chunk now, and clears `*has_more` if it never will. */
gpx_status gpx_ledger_deal(gpx_ledger *ledger, uint32_t lane, gpx_ticket **ticket, bool *has_more);

/* Sets where the chunk's variable output starts, from its yields. GPX_NOT_READY until all earlier chunks are placed. */
gpx_status gpx_ledger_place(gpx_ledger *ledger, gpx_ticket *ticket);

/* Takes back a chunk whose results are on the host. */
void gpx_ledger_finish(gpx_ledger *ledger, gpx_ticket *ticket);

/* The next finished chunk in item order, or NULL. Recycle it afterwards, as well as any that will never finish. */
gpx_ticket *gpx_ledger_next_in_order(gpx_ledger *ledger);
void gpx_ledger_recycle(gpx_ledger *ledger, gpx_ticket *ticket);

/* Stops the job. The first failure is kept, with this thread's message. */
void gpx_ledger_fail(gpx_ledger *ledger, gpx_status status);

#endif
