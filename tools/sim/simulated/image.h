/* Finding the PTX in what a program loads. */
#ifndef GPX_SIM_IMAGE_H
#define GPX_SIM_IMAGE_H

#include "common/api.h"

/* `capability` is 90 for sm_90. On failure the log says why. */
CUresult image_find_ptx(const void *image, int capability, int driver_version, const char **ptx, char *log,
                        size_t log_size);

#endif
