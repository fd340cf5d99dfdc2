/* A gate keeps a stream busy until the test opens it, which shows what waits and what does not without timing anything.
 *
 * While it is shut, hardware makes module loads and unloads, frees and unpinning wait, so do those before or after.
 * A call that waits does not hang: the gate gives up after some seconds, and that fails the case. */
#ifndef TEST_GATE_H
#define TEST_GATE_H

#include <gpx/stream.h>

typedef struct test_gate test_gate;

/* The gate keeps the primary context of the stream's GPU alive, but holds no count of its gpx_device. */
test_gate *test_gate_shut(gpx_stream *stream);

void test_gate_open(test_gate *gate);

/* Opens it from another thread a moment later: for a call that is meant to wait. */
void test_gate_open_soon(test_gate *gate);

/* Waits for the device and frees the gate, which must have been opened. */
void test_gate_finish(test_gate *gate);

#endif
