/* Every call works whatever context is current, and leaves the thread's stack of contexts as it was. */
#include "support/entry_points.h"
#include "support/support.h"

typedef struct stack {
    CUcontext contexts[3]; /* from the bottom up */
    int depth;
} stack;

static void push_all(const stack *before) {
    for (int i = 0; i < before->depth; i++)
        test_push(before->contexts[i]);
}

/* Empties the stack, which is the only way to see all of it. */
static void assert_unchanged_by(const char *culprit, const stack *before) {
    bool same = true;
    int depth = before->depth;
    while (test_current_context()) {
        CUcontext top = test_pop();
        same = same && depth > 0 && top == before->contexts[--depth];
    }
    if (!same || depth != 0)
        test_fail("%s changed a stack of %d contexts", culprit, before->depth);
}

static void *call_everything_under(void *argument) {
    const stack *before = argument;
    push_all(before);
    test_world world = test_world_open(test_open(0));
    assert_unchanged_by("opening", before);
    TEST_FOR_EACH_ENTRY_POINT(entry) {
        push_all(before);
        assert_entry_gives(entry, &world, GPX_OK);
        assert_unchanged_by(entry->name, before);
    }
    push_all(before);
    test_world_close(&world);
    assert_unchanged_by("releasing", before);
    return NULL;
}

TEST(every_call_keeps_an_empty_stack) {
    test_release_devices();
    call_everything_under(&(stack){0});
}

TEST(every_call_keeps_its_own_or_a_foreign_context_current) {
    CUcontext own = gpx_device_context(test_device(0)), created = test_create_context(0);
    call_everything_under(&(stack){{own}, 1});
    call_everything_under(&(stack){{own, created}, 2});
    if (test_device_count() > 1)
        call_everything_under(&(stack){{created, own, gpx_device_context(test_device(1))}, 3});
    assert_cu(test_cu()->cuCtxDestroy(created));
}

typedef struct errand {
    const test_entry_point *entry;
    const test_world *world;
    gpx_status status;
} errand;

static void *run_errand(void *argument) {
    errand *own = argument;
    own->status = own->entry->call(own->world);
    if (own->status != GPX_OK)
        print_message("%s: %s\n", own->entry->name, gpx_last_error());
    assert_null(test_current_context());
    return NULL;
}

TEST(every_call_works_as_the_first_of_a_new_thread) {
    test_world world = test_world_open(test_open(0));
    TEST_FOR_EACH_ENTRY_POINT(entry) {
        errand first = {entry, &world};
        test_join(test_start(run_errand, &first));
        assert_int_equal(first.status, GPX_OK);
    }
    test_world_close(&world);
}

TEST(every_call_keeps_the_stack_whichever_driver_call_fails) {
    const gpx_sim *sim = test_need_simulator();
    test_world world = test_world_open(test_open(0));
    const stack stacks[] = {{{0}, 0}, {{gpx_device_context(test_device(1))}, 1}};
    for (const stack *before = stacks; before < stacks + COUNT_OF(stacks); before++) {
        TEST_FOR_EACH_ENTRY_POINT(entry) {
            for (uint64_t nth = 1; nth == 1 || sim->failures() > 0; nth++) {
                push_all(before);
                sim->start_failing(NULL, nth, CUDA_ERROR_UNKNOWN, GPX_SIM_ONCE);
                entry->call(&world);
                sim->stop_failing();
                assert_unchanged_by(entry->name, before);
            }
            assert_entry_gives(entry, &world, GPX_OK);
        }
    }
    test_world_close(&world);
}
