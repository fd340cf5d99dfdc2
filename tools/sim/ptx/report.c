#include "machine.h"

#include <stdarg.h>
#include <stdio.h>

bool ptx_fault(machine *m, const thread *t, const instruction *in, ptx_outcome outcome, const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(m->report, m->report_size, "PTX line %u, block (%u,%u,%u), thread (%u,%u,%u): %s", in->line, m->block[0],
             m->block[1], m->block[2], t->position[0], t->position[1], t->position[2], cause);
    m->outcome = outcome;
    return false;
}
