/* Copies from device memory to device memory. None waits on the host, once its pair of GPUs has been tried. */
#ifndef GPX_TRANSFER_PEER_H
#define GPX_TRANSFER_PEER_H

#include "transfer/relay.h"

/* In the order of `stream`, whose context is current. */
gpx_status gpx_copy_between_devices(gpx_stream *stream, const gpx_peer_copy *copy);

/* Makes the device's last release wait for what is now on another device's stream, whose context is current. */
gpx_status gpx_end_no_sooner_than(gpx_device *device, gpx_stream *stream);

#endif
