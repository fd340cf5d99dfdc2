/* gpx-sim --real: the real driver's first GPU, shown as several devices. A device's ordinal is its view's index. */
#ifndef GPX_SIM_VIEW_H
#define GPX_SIM_VIEW_H

#include "common/ledger.h"
#include "common/settings.h"

/* view_cuInit stands before the real cuInit, and so on. forward.c lists those that exist. */
#define VIEW_DECLARE_TRANSLATION(name, version, ...) CUresult view_##name(__VA_ARGS__);
SIM_CALLS(VIEW_DECLARE_TRANSLATION)

enum { REAL_GPU = 0 };

/* Both are set before the first call begins. */
extern call_table real;
extern settings views;

/* Also fails where the real driver has not started, or is in a forked child. */
CUresult check_view(CUdevice device);

static inline bool is_busy(CUdevice device) {
    return views.busy_devices >> device & 1;
}

#endif
