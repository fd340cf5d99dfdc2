/* Code of any supported LLVM, linked ahead of time. */
#include "device_cases.h"
#include "devices.h"
#include "operations.h"
#include "run.h"

enum { ROWS = 2, COLUMNS = 64 };

static void memory_and_events_cross_devices(void **state) {
    (void)state;
    int last = test_device_count() - 1;
    uint64_t launches = test_stats(test_device(last)).launches;
    int32_t out[ROWS][COLUMNS] = {{0}};
    matrix_memref memref = matrix_at(out, ROWS, COLUMNS);
    _mlir_ciface_across_devices(0, last, &memref);
    for (int i = 0; i < COLUMNS; i++) {
        assert_int_equal(out[0][i], 7);
        assert_int_equal(out[1][i], 8);
    }
    assert_int_equal(test_stats(test_device(last)).launches - launches, 1);
}

static void registered_memory_serves_every_device(void **state) {
    (void)state;
    size_t size = sizeof(int32_t) * ROWS * COLUMNS;
    int32_t *out = test_map_pages(size);
    matrix_memref memref = matrix_at(out, ROWS, COLUMNS);
    _mlir_ciface_number_in_place(0, test_device_count() - 1, &memref);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        assert_int_equal(out[i], i);
    gpx_host_unpin(out);
    test_unmap_pages(out, size);
}

int main(void) {
    run_device_cases(in_turn, per_thread);
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(memory_and_events_cross_devices),
        cmocka_unit_test(registered_memory_serves_every_device),
    };
    return run_leaving_devices_open(cases, COUNT_OF(cases));
}
