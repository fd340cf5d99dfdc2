#include "support/gate.h"

#include "support/asserts.h"
#include "support/files.h"
#include "support/threads.h"
#include "support/work.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { OPEN, GAVE_UP, FLAG_COUNT };
enum { HOST_ALLOC_PORTABLE_AND_MAPPED = 3 };

struct test_gate {
    int index;
    CUcontext context;
    gpx_module *module;
    atomic_uint *flags;
    pthread_t opener;
    bool has_opener;
};

test_gate *test_gate_shut(gpx_stream *stream) {
    test_gate *gate = test_zeros(sizeof *gate);
    gate->index = gpx_device_index(gpx_stream_device(stream));
    gate->context = test_retain_primary(gate->index);
    gate->module = test_module("kernels/gate.ptx");
    void *flags;
    test_push(gate->context);
    assert_cu(test_cu()->cuMemHostAlloc(&flags, FLAG_COUNT * sizeof *gate->flags, HOST_ALLOC_PORTABLE_AND_MAPPED));
    test_pop();
    gate->flags = flags;

    atomic_uint *open = &gate->flags[OPEN], *gave_up = &gate->flags[GAVE_UP];
    atomic_init(open, 0);
    atomic_init(gave_up, 0);
    uint64_t patience_ns = (test_is_simulated() ? 30 : 3) * UINT64_C(1000000000);
    assert_ok(gpx_launch(stream, test_kernel(gate->module, "gate"), &(gpx_shape){.grid = {1}, .block = {1}},
                         (void *[]){&open, &gave_up, &patience_ns}));
    return gate;
}

void test_gate_open(test_gate *gate) {
    atomic_store(&gate->flags[OPEN], 1);
}

static void *open_after_a_moment(void *gate) {
    nanosleep(&(struct timespec){.tv_nsec = 30 * 1000 * 1000}, NULL);
    test_gate_open(gate);
    return NULL;
}

void test_gate_open_soon(test_gate *gate) {
    gate->opener = test_start(open_after_a_moment, gate);
    gate->has_opener = true;
}

void test_gate_finish(test_gate *gate) {
    if (gate->has_opener)
        test_join(gate->opener);
    test_push(gate->context);
    assert_cu(test_cu()->cuCtxSynchronize());
    bool gave_up = atomic_load(&gate->flags[GAVE_UP]);
    assert_cu(test_cu()->cuMemFreeHost(gate->flags));
    test_pop();
    gpx_module_release(gate->module);
    test_release_primary(gate->index);
    free(gate);
    if (gave_up)
        test_fail("a call waited for a stream that was held busy");
}
