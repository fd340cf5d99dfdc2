/* What a kernel may not do is caught, and the report says where. */
#include "harness.h"

static void a_report_names_the_place(void **state) {
    (void)state;
    uint32_t words[8] = {0};
    trial t = {.data = words, .size = 7 * sizeof *words, .grid = {2}, .block = {4}};
    const char *body = "mov.u32 %r1, %ctaid.x; mov.u32 %r2, %tid.x; mad.lo.u32 %r0, %r1, 4, %r2;\n"
                       "mad.wide.u32 %d0, %r0, 4, %data; st.global.u32 [%d0], %r0;";
    assert_int_equal(run_body("", body, &t), PTX_ILLEGAL_ADDRESS);
    assert_string_equal(t.report, "PTX line 11, block (1,0,0), thread (3,0,0): "
                                  "4-byte write at global address 0x100000001c: not the test's memory");
    assert_int_equal(words[6], 6);
    assert_int_equal(words[7], 0);
}

static void each_fault_has_its_outcome(void **state) {
    (void)state;
    static const char declarations[] =
        ".const .u32 fixed = 1; .global .u32 counter; .shared .u32 tile[4]; .extern .shared .u32 rest[];"
        ".func (.param .u64 out) leak() { .local .u64 own; .reg .u64 a; cvta.local.u64 a, own; st.param.u64 [out], a; "
        "}";
    static const struct {
        const char *body;
        ptx_outcome outcome;
        const char *cause;
    } cases[] = {
        {"ld.u32 %r0, [0];", PTX_ILLEGAL_ADDRESS, "read at global address 0x0"},
        {"ld.u32 %r0, [%data+-4];", PTX_ILLEGAL_ADDRESS, "not the test's memory"},
        {"ld.v2.u64 {%d0, %d1}, [%data+16];", PTX_ILLEGAL_ADDRESS, "out of bounds of the 24 bytes"},
        {"ld.u32 %r0, [%data+2];", PTX_MISALIGNED_ADDRESS, "misaligned"},
        {"st.v2.u32 [%data+4], {0, 0};", PTX_MISALIGNED_ADDRESS, "8-byte write"},
        {"atom.add.u32 %r0, [counter+4], 1;", PTX_ILLEGAL_ADDRESS, "atomic update"},
        {"cvta.const.u64 %d0, fixed; st.u32 [%d0], 2;", PTX_ILLEGAL_ADDRESS, "read-only"},
        {"st.param.u64 [data], 0;", PTX_ILLEGAL_ADDRESS, "read-only"},
        {"ld.param.u32 %r0, [data+8];", PTX_ILLEGAL_ADDRESS, "parameter address 0x8"},
        {"st.shared.u32 [tile], 0; st.shared.u32 [rest+4], 0;", PTX_FINISHED, ""},
        {"st.shared.u32 [tile], 0; st.shared.u32 [rest+8], 0;", PTX_ILLEGAL_ADDRESS, "shared address 0x18"},
        {"cvta.shared.u64 %d0, tile; ld.global.u32 %r0, [%d0];", PTX_ILLEGAL_ADDRESS, "global address"},
        {".local .u32 own[2]; ld.local.u32 %r0, [own+8];", PTX_ILLEGAL_ADDRESS, "local address 0x8"},
        {".param .u64 r; call (r), leak; ld.param.u64 %d0, [r]; ld.u64 %d0, [%d0];", PTX_ILLEGAL_ADDRESS, "local"},
        {"trap;", PTX_TRAPPED, "trap"},
        {"mov.u32 %r0, %warpid; bar.sync %r0;", PTX_TRAPPED, "barrier can never complete"},
        {"mov.u32 %r0, %warpid; bar.sync %r0, 32;", PTX_FINISHED, ""},
        {"bar.sync 16;", PTX_TRAPPED, "no barrier 16"},
        {"bar.warp.sync 1;", PTX_TRAPPED, "thread (1,0,0): the mask 0x00000001"},
        {"setp.eq.u32 %p0, %laneid, 0; @%p0 bar.warp.sync 3; bar.sync 0;", PTX_TRAPPED, "warp operation can never"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint64_t words[3] = {0};
        trial t = {MEMORY(words), .block = {64}, .dynamic_shared_bytes = 8};
        if (run_body(declarations, cases[i].body, &t) != cases[i].outcome)
            fail_msg("%s: wrong outcome, with report \"%s\"", cases[i].body, t.report);
        assert_mentions(t.report, cases[i].cause);
    }
}

static void a_read_only_region_is_not_written(void **state) {
    (void)state;
    uint32_t word = 5;
    trial t = {MEMORY(word), .read_only = true};
    assert_int_equal(run_body("", "ld.u32 %r0, [%data];\nred.add.u32 [%data], 1;", &t), PTX_ILLEGAL_ADDRESS);
    assert_mentions(t.report, "line 11");
    assert_int_equal(word, 5);
}

static void fresh_memory_is_poisoned_for_each_block(void **state) {
    (void)state;
    _Alignas(8) uint32_t seen[2] = {0};
    trial t = {MEMORY(seen), .grid = {2}};
    const char *body = ".shared .u32 common; .local .u32 own; ld.shared.u32 %r0, [common]; ld.local.u32 %r1, [own];"
                       "st.shared.u32 [common], 0; st.local.u32 [own], 0; st.v2.u32 [%data], {%r0, %r1};";
    assert_int_equal(run_body("", body, &t), PTX_FINISHED);
    assert_true(seen[0] > INT32_MAX && seen[1] > INT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_names_the_place),
        cmocka_unit_test(each_fault_has_its_outcome),
        cmocka_unit_test(a_read_only_region_is_not_written),
        cmocka_unit_test(fresh_memory_is_poisoned_for_each_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
