/* What only code of LLVM 19 and later calls. */
#include "entry_points.h"
#include "operations.h"
#include "run.h"

static void shared_memory_serves_the_host_and_a_kernel(void **state) {
    (void)state;
    assert_int_equal(host_shared(test_device_count() - 1), 42);
}

static void memory_can_be_unregistered(void **state) {
    (void)state;
    size_t size = sizeof(int32_t) * 2 * 64;
    void *out = test_map_pages(size);
    matrix_memref memref = matrix_at(out, 2, 64);
    _mlir_ciface_number_in_place(0, 0, &memref);
    assert_true(test_is_pinned(test_device(0), (char *)out + size - 1));
    _mlir_ciface_unregister(&memref);
    assert_false(test_is_pinned(test_device(0), out));
    test_unmap_pages(out, size);
}

static void use_hopper(void) {
    test_need_hardware();
    int last = test_device_count() - 1;
    gpx_device_info info = {.struct_size = sizeof info};
    assert_ok(gpx_device_query(last, &info));
    if (info.compute_major < 9)
        test_skip("compute capability 9.0");
    mgpuSetDefaultDevice(last);
}

static void blocks_are_launched_in_clusters(void **state) {
    (void)state;
    use_hopper();
    int32_t clusters[8] = {0};
    _mlir_ciface_number_clusters(&(vector_memref){clusters, clusters, 0, 8, 1});
    for (int block = 0; block < 8; block++)
        assert_int_equal(clusters[block], block / 2);
}

static void a_tensor_map_describes_its_memref(void **state) {
    (void)state;
    enum { ROWS = 64, COLUMNS = 128, FLOAT32 = 7 };
    if (test_sim())
        test_skip("the bare driver");
    use_hopper();
    void *matrix = mgpuMemAlloc(sizeof(float) * ROWS * COLUMNS, NULL, 0);
    _Alignas(128) uint64_t expected[16] = {0}, actual[16];
    mgpuTensorMapEncodeTiled(expected, FLOAT32, 2, matrix, (uint64_t[]){COLUMNS, ROWS},
                             (uint64_t[]){COLUMNS * sizeof(float)}, (uint32_t[]){16, 8}, (uint32_t[]){1, 1}, 0, 0, 0,
                             0);

    matrix_memref memref = matrix_at(matrix, ROWS, COLUMNS);
    void *map = _mlir_ciface_describe_tiles(&memref);
    mgpuMemcpy(actual, map, sizeof actual, NULL);
    assert_memory_equal(actual, expected, sizeof expected);
    mgpuMemFree(map, NULL);
    mgpuMemFree(matrix, NULL);
}

int main(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(shared_memory_serves_the_host_and_a_kernel),
        cmocka_unit_test(memory_can_be_unregistered),
        cmocka_unit_test(blocks_are_launched_in_clusters),
        cmocka_unit_test(a_tensor_map_describes_its_memref),
    };
    return run_leaving_devices_open(cases, COUNT_OF(cases));
}
