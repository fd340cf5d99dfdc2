/* Finds out whether direct copies from one GPU to another work. Some machines claim that they do, and lose the data. */
#ifndef GPX_TRANSFER_TRIAL_H
#define GPX_TRANSFER_TRIAL_H

#include "device/device.h"

/* Opens the path if there is one, and waits for nothing but its own copies. */
gpx_status gpx_try_direct_path(gpx_device *sender, gpx_device *receiver, bool *works);

#endif
