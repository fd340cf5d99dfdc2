/* What every call passes through: counting, holding and injected failures. control.h describes these controls. */
#ifndef GPX_SIM_GATE_H
#define GPX_SIM_GATE_H

#include "control.h"

void gate_start_failing(const char *name, uint64_t nth, int result, gpx_sim_repeat repeat);
uint64_t gate_failures(void);
const char *gate_first_failed_call(void);
void gate_stop_failing(void);

void gate_hold(const char *name, int device);
bool gate_await_held(unsigned threads, unsigned timeout_ms);
void gate_release_held(void);

#endif
