#include "dispatch/results.h"

#include "base/arithmetic.h"
#include "dispatch/turns.h"
#include "plan/numbers.h"

void gpx_results_begin(const gpx_plan *plan) {
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_arg *arg = &plan->args[i].spec;
        if (arg->combine)
            gpx_write_identity(arg, arg->to);
        if (arg->produced)
            *arg->produced = 0;
    }
}

static void *place_on_host(const gpx_plan_arg *planned, gpx_ticket *ticket) {
    const gpx_arg *arg = &planned->spec;
    if (arg->kind == GPX_ARG_PARTIAL)
        return ticket->results + planned->offset;
    if (arg->kind == GPX_ARG_COUNT || arg->kind == GPX_ARG_FIRST)
        return arg->kind == GPX_ARG_COUNT ? &ticket->items.count : &ticket->items.first;
    char *base = arg->to ? arg->to : (char *)arg->from;
    if (!base)
        return NULL;
    switch (arg->kind) {
    case GPX_ARG_SPLIT:
    case GPX_ARG_LENGTHS:
        return base + (int64_t)ticket->items.first * arg->stride;
    case GPX_ARG_RAGGED:
        return base + gpx_offset_at(arg, ticket->items.first) * arg->size;
    case GPX_ARG_VARIABLE:
        return base + gpx_min(gpx_ticket_yield(ticket, planned)->start, arg->capacity) * arg->size;
    default:
        return base;
    }
}

gpx_status gpx_results_deliver(const gpx_plan *plan, gpx_ticket *ticket, gpx_device *device, void **data) {
    for (uint32_t i = 0; i < plan->job.arg_count; i++) {
        const gpx_plan_arg *planned = &plan->args[i];
        const gpx_arg *arg = &planned->spec;
        data[i] = place_on_host(planned, ticket);
        if (arg->combine)
            gpx_combine(arg, arg->to, data[i]);
        if (arg->produced)
            *arg->produced = gpx_ticket_yield(ticket, planned)->start + gpx_ticket_yield(ticket, planned)->produced;
    }
    if (!plan->job.done)
        return GPX_OK;
    gpx_chunk chunk = {sizeof chunk, ticket->items.first, ticket->items.count,
                       device,       .data = data,        .position = ticket->lane};
    return gpx_call_back(plan->job.done, "done", &chunk, plan->job.user);
}

gpx_status gpx_results_end(const gpx_ledger *ledger) {
    const gpx_plan *plan = ledger->plan;
    for (uint32_t i = 0; plan->has_variable && i < plan->job.arg_count; i++) {
        if (ledger->produced[i] > plan->args[i].spec.capacity) {
            gpx_error_set(0, "it needs room for %" PRIu64 " elements, and its `capacity` is %" PRIu64,
                          ledger->produced[i], plan->args[i].spec.capacity);
            return gpx_blame_argument(i, GPX_ERROR_OVERFLOW);
        }
    }
    return GPX_OK;
}
