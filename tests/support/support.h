/* The harness that every test program uses.
 *
 *     TEST(a_stream_starts_idle) {
 *         gpx_stream *stream;
 *         assert_ok(gpx_stream_acquire(test_device(0), 0, &stream));
 *         assert_ok(gpx_stream_query(stream));
 *         gpx_stream_release(stream);
 *     }
 *
 *     int main(void) {
 *         return test_run_all();
 *     }
 *
 * The variable TEST_FILTER, a pattern with * and ?, picks cases by name. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "support/asserts.h"
#include "support/cases.h"
#include "support/child.h"
#include "support/driver.h"
#include "support/files.h"
#include "support/gate.h"
#include "support/random.h"
#include "support/threads.h"
#include "support/work.h"

#include <gpx/gpx.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#endif
