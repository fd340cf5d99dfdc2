#ifndef EXAMPLE_BLUR_JOB_H
#define EXAMPLE_BLUR_JOB_H

#include <gpx/gpx.h>

/* Blurs an image in host memory on all the devices of a group. It may be larger than their memory. */
gpx_status blur_on_group(gpx_group *gpus, const float *sharp, float *blurred, int width, int height);

#endif
