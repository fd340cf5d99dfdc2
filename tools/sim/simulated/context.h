/* The life of primary contexts, for green contexts to share. */
#ifndef GPX_SIM_CONTEXT_H
#define GPX_SIM_CONTEXT_H

#include "simulated/object.h"

CUresult activate_primary(CUdevice device, context **found);
/* Ends the primary context, unless a retain or a green context holds it. */
void end_primary_if_unused(context *primary);

#endif
