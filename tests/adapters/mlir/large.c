/* A memref of 10 GB goes to a device, through a kernel and back, and every byte is checked. */
#include "devices.h"
#include "run.h"

#define SIZE UINT64_C(10000000000)

enum { THREADS = 8, WORDS_PER_THREAD = SIZE / sizeof(uint64_t) / THREADS };

static uint64_t word_at(size_t index) {
    return index * UINT64_C(0x9e3779b97f4a7c15);
}

static void fill_share(int thread, void *memory) {
    uint64_t *words = memory;
    for (size_t first = (size_t)thread * WORDS_PER_THREAD, i = first; i < first + WORDS_PER_THREAD; i++)
        words[i] = word_at(i);
}

static void check_share(int thread, void *memory) {
    const uint64_t *words = memory, no_carries = UINT64_C(0xfefefefefefefefe);
    size_t wrong = 0;
    for (size_t first = (size_t)thread * WORDS_PER_THREAD, i = first; i < first + WORDS_PER_THREAD; i++)
        wrong += words[i] != ((word_at(i) << 1) & no_carries);
    assert_int_equal(wrong, 0);
}

static void ten_gigabytes_are_doubled(void **state) {
    (void)state;
    test_need_hardware();
    int last = test_device_count() - 1;
    gpx_device_info info = {.struct_size = sizeof info};
    assert_ok(gpx_device_query(last, &info));
    if (info.memory_bytes < SIZE + GIB)
        test_skip("a GPU with room for 10 GB");

    uint8_t *bytes = test_map_pages(SIZE);
    test_race(THREADS, fill_share, bytes);
    _mlir_ciface_double_on(last, &(byte_memref){bytes, bytes, 0, SIZE, 1});
    test_race(THREADS, check_share, bytes);
    assert_int_equal(test_stats(test_device(last)).bytes_downloaded, SIZE);
    test_unmap_pages(bytes, SIZE);
}

int main(void) {
    const struct CMUnitTest cases[] = {cmocka_unit_test(ten_gigabytes_are_doubled)};
    return run_leaving_devices_open(cases, COUNT_OF(cases));
}
