/* Jobs whose counts and sizes do not fit 32 bits, with every byte checked. */
#include "jobs/fixture.h"

#include <stdatomic.h>

enum { THREADS = 16, START_PERIOD = 241, STAMP_PERIOD = 251, PERIOD = START_PERIOD * STAMP_PERIOD };

/* Byte i starts as i % START_PERIOD, so the bytes repeat after any number of stamps, and whole periods can be compared.
 */
typedef struct expanse {
    uint8_t *bytes;
    uint64_t size;
    uint8_t period[PERIOD];
    bool filling;
    _Atomic uint64_t wrong_periods;
} expanse;

static void visit(int thread, void *shared) {
    expanse *e = shared;
    uint64_t share = (e->size / THREADS / PERIOD + 1) * PERIOD, start = (uint64_t)thread * share;
    for (uint64_t at = start; at < start + share && at < e->size; at += PERIOD) {
        size_t size = e->size - at < PERIOD ? e->size - at : PERIOD;
        if (e->filling)
            memcpy(e->bytes + at, e->period, size);
        else if (memcmp(e->bytes + at, e->period, size) != 0)
            e->wrong_periods++;
    }
}

static expanse *make_expanse(uint64_t size) {
    test_need_hardware();
    expanse *e = zeros(sizeof *e);
    e->bytes = test_map_pages(size + 1);
    e->size = size;
    for (size_t i = 0; i < PERIOD; i++)
        e->period[i] = (uint8_t)(i % START_PERIOD);
    e->filling = true;
    test_race(THREADS, visit, e);
    e->filling = false;
    return e;
}

static void assert_stamped_once_more(expanse *e) {
    for (size_t i = 0; i < PERIOD; i++)
        e->period[i] = (uint8_t)(3 * e->period[i] + i % STAMP_PERIOD);
    test_race(THREADS, visit, e);
    assert_int_equal(e->wrong_periods, 0);
    assert_int_equal(e->bytes[e->size], 0);
}

static void stamp(gpx_group *group, uint64_t items, gpx_arg bytes, uint64_t chunk_items) {
    gpx_arg args[] = {{GPX_ARG_COUNT, .size = 8}, {GPX_ARG_FIRST, .size = 8}, bytes};
    gpx_job job = {GPX_JOB(items, args), .kernel = kernel_named("stamp"), .chunk_items = chunk_items};
    assert_ok(gpx_scatter_gather(group, &job));
}

JOB_TEST(a_job_of_just_over_2_to_the_31_items) {
    expanse *e = make_expanse(2 * GIB + 7);
    stamp(open_group(4), e->size, (gpx_arg)GPX_INOUT(e->bytes), 0);
    assert_stamped_once_more(e);
    test_unmap_pages(e->bytes, e->size + 1);
}

JOB_TEST(over_2_to_the_32_items_in_many_chunks_in_one_and_resident) {
    expanse *e = make_expanse(4 * GIB + 3 * MIB + 7);
    gpx_group *group = open_default_group();
    stamp(group, e->size, (gpx_arg)GPX_INOUT(e->bytes), 0);
    assert_stamped_once_more(e);

    stamp(group, e->size, (gpx_arg)GPX_INOUT(e->bytes), e->size);
    assert_stamped_once_more(e);
    for (int i = 0; i < gpx_group_size(group); i++)
        assert_true(test_stats(gpx_group_device(group, i)).staging_bytes <= 128 * MIB);
    assert_ok(gpx_group_trim(group));

    gpx_array *array = make_array(group, e->size, 1, 0, e->bytes);
    stamp(group, e->size, (gpx_arg)GPX_RESIDENT(array), 0);
    assert_ok(gpx_gather(array, e->bytes));
    assert_stamped_once_more(e);
    test_unmap_pages(e->bytes, e->size + 1);
}
