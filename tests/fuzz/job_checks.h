/* What must hold for every job that a plan accepts. */
#ifndef TEST_FUZZ_JOB_CHECKS_H
#define TEST_FUZZ_JOB_CHECKS_H

#include "job_text.h"

/* Byte by byte, for the arguments that lie in the scene's memory. */
void expect_no_overlaps(const scene *read, const gpx_plan *plan);

/* Deals the job out to devices of unequal speeds. */
void expect_sound_chunks(const scene *read, const gpx_plan *plan);

#endif
