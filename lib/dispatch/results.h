/* Hands finished chunks to the caller, on its thread and in item order. */
#ifndef GPX_DISPATCH_RESULTS_H
#define GPX_DISPATCH_RESULTS_H

#include "dispatch/ledger.h"

/* Sets the reductions and the variable outputs to what they are for no items. */
void gpx_results_begin(const gpx_plan *plan);

/* `data` is room for a pointer to each argument. */
gpx_status gpx_results_deliver(const gpx_plan *plan, gpx_ticket *ticket, gpx_device *device, void **data);

/* After the last chunk: GPX_ERROR_OVERFLOW if an output was too small. */
gpx_status gpx_results_end(const gpx_ledger *ledger);

#endif
