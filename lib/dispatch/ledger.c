#include "dispatch/ledger.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <stdlib.h>

/* How far fast devices may run ahead of the oldest chunk, whose followers' results have to be kept. */
#define MOST_KEPT_BYTES (256 * GPX_MIB)
enum { MOST_TICKETS_PER_LANE = 32 };

static bool needs_order(const gpx_plan *plan) {
    return plan->job.done || plan->has_partial || plan->has_variable;
}

static uint64_t ticket_limit(const gpx_plan *plan, uint32_t lanes) {
    /* A territory's results all wait for the territories before it, and holding it back would leave its device idle. */
    if (!needs_order(plan) || (lanes > 1 && gpx_plan_has_territories(plan)))
        return UINT64_MAX;
    uint64_t per_lane = MOST_KEPT_BYTES / lanes / (plan->result_bytes + 1);
    return lanes * gpx_max(gpx_min(per_lane, MOST_TICKETS_PER_LANE), GPX_DEEPEST_QUEUE);
}

gpx_status gpx_ledger_open(gpx_ledger *ledger, const gpx_plan *plan, uint32_t lanes) {
    *ledger = (gpx_ledger){
        .plan = plan,
        .keeps_order = needs_order(plan),
        .most_tickets = ticket_limit(plan, lanes),
        .produced = plan->has_variable ? calloc(plan->job.arg_count, sizeof *ledger->produced) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .hands = calloc(lanes, sizeof *ledger->hands),
        .finished = calloc(lanes, sizeof *ledger->finished),
    };
    if (!ledger->hands || !ledger->finished || (plan->has_variable && !ledger->produced))
        return GPX_OUT_OF_HOST_MEMORY("a job");
    ledger->dealer.hand_count = lanes;
    for (uint32_t i = 0; i < lanes; i++)
        ledger->finished[i].end = &ledger->finished[i].first;
    return GPX_OK;
}

void gpx_ledger_start(gpx_ledger *ledger) {
    gpx_dealer_start(&ledger->dealer, ledger->plan, ledger->hands, ledger->dealer.hand_count);
    ledger->started_at = gpx_now();
}

static void free_tickets(gpx_ticket *ticket) {
    for (gpx_ticket *next; ticket; ticket = next) {
        next = ticket->next;
        free(ticket);
    }
}

void gpx_ledger_close(gpx_ledger *ledger) {
    for (uint32_t i = 0; i < ledger->dealer.hand_count; i++)
        free_tickets(ledger->finished[i].first);
    free_tickets(ledger->spare);
    free(ledger->finished);
    free(ledger->hands);
    free(ledger->produced);
    pthread_mutex_destroy(&ledger->lock);
}

/* With the lock held. */
static gpx_status issue(gpx_ledger *ledger, uint32_t lane, gpx_items items, gpx_ticket **ticket) {
    gpx_ticket *issued = ledger->spare;
    if (issued)
        ledger->spare = issued->next;
    else if (!(issued = malloc(sizeof *issued + ledger->plan->result_bytes)))
        return GPX_OUT_OF_HOST_MEMORY("a chunk's results");
    *issued = (gpx_ticket){NULL, items, lane};
    ledger->tickets_out++;
    *ticket = issued;
    return GPX_OK;
}

gpx_status gpx_ledger_deal(gpx_ledger *ledger, uint32_t lane, gpx_ticket **ticket, bool *has_more) {
    *ticket = NULL;
    pthread_mutex_lock(&ledger->lock);
    gpx_hand *hand = &ledger->hands[lane];
    /* A chunk of the first round is always given out: it may be the one that all the others wait for. */
    bool has_room = ledger->tickets_out < ledger->most_tickets || hand->opening.count > 0;
    gpx_items items = has_room ? gpx_deal(&ledger->dealer, hand) : (gpx_items){0};
    gpx_status status = items.count > 0 ? issue(ledger, lane, items, ticket) : GPX_OK;
    *has_more = gpx_dealer_has_more(&ledger->dealer, hand);
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

gpx_status gpx_ledger_place(gpx_ledger *ledger, gpx_ticket *ticket) {
    if (ledger->placed_items != ticket->items.first)
        return GPX_NOT_READY;
    for (uint32_t i = 0; i < ledger->plan->job.arg_count; i++) {
        const gpx_plan_arg *arg = &ledger->plan->args[i];
        if (arg->spec.kind != GPX_ARG_VARIABLE)
            continue;
        gpx_yield *yield = gpx_ticket_yield(ticket, arg);
        if (yield->excess != 0)
            return GPX_REFUSE_ARGUMENT(i,
                                       "one of the %" PRIu64 " items from %" PRIu64 " has a length of %" PRIu64
                                       ", over the `item_capacity` of %" PRIu64,
                                       ticket->items.count, ticket->items.first, yield->excess,
                                       arg->spec.item_capacity);
        yield->start = ledger->produced[i];
        ledger->produced[i] += yield->produced;
    }
    ledger->placed_items = gpx_items_end(ticket->items);
    return GPX_OK;
}

/* With the lock held. */
static void shelve(gpx_ledger *ledger, gpx_ticket *ticket) {
    ticket->next = ledger->spare;
    ledger->spare = ticket;
    ledger->tickets_out--;
}

void gpx_ledger_finish(gpx_ledger *ledger, gpx_ticket *ticket) {
    uint64_t elapsed = gpx_now() - ledger->started_at;
    pthread_mutex_lock(&ledger->lock);
    gpx_dealer_note_finished(&ledger->dealer, &ledger->hands[ticket->lane], ticket->items, elapsed);
    if (ledger->keeps_order) {
        gpx_ticket_queue *queue = &ledger->finished[ticket->lane];
        *queue->end = ticket;
        queue->end = &ticket->next;
    } else {
        shelve(ledger, ticket);
    }
    pthread_mutex_unlock(&ledger->lock);
}

gpx_ticket *gpx_ledger_next_in_order(gpx_ledger *ledger) {
    if (!ledger->keeps_order)
        return NULL;
    gpx_ticket *next = NULL;
    pthread_mutex_lock(&ledger->lock);
    /* Each lane finishes its chunks in item order, so the next one heads a queue. */
    for (uint32_t i = 0; i < ledger->dealer.hand_count && !next; i++) {
        gpx_ticket_queue *queue = &ledger->finished[i];
        if (queue->first && queue->first->items.first == ledger->delivered_items) {
            next = queue->first;
            queue->first = next->next;
            queue->end = queue->first ? queue->end : &queue->first;
            ledger->delivered_items += next->items.count;
        }
    }
    pthread_mutex_unlock(&ledger->lock);
    return next;
}

void gpx_ledger_recycle(gpx_ledger *ledger, gpx_ticket *ticket) {
    pthread_mutex_lock(&ledger->lock);
    shelve(ledger, ticket);
    pthread_mutex_unlock(&ledger->lock);
}

void gpx_ledger_fail(gpx_ledger *ledger, gpx_status status) {
    pthread_mutex_lock(&ledger->lock);
    if (!ledger->has_failed)
        gpx_error_save(&ledger->failure, status);
    ledger->has_failed = true;
    pthread_mutex_unlock(&ledger->lock);
}
