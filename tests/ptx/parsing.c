/* What loads, and how the rest is refused. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL(body) ".entry k() { .reg .b32 %r<2>; " body " }"

static void the_header_is_read_alone(void **state) {
    (void)state;
    ptx_header header;
    assert_true(ptx_read_header("// note\r\n.version 8.2\r\n.target sm_90a, debug\r\nnonsense", &header));
    assert_int_equal(header.version, 82);
    assert_int_equal(header.target, 90);
    assert_false(ptx_read_header("", &header));
    assert_false(ptx_read_header("\177ELF", &header));
    assert_false(ptx_read_header(".version 8.2\n.entry k() {}", &header));
}

static void annotations_and_crlf_are_accepted(void **state) {
    (void)state;
    ptx_module *module = parse_or_fail(
        PREAMBLE ".file 1 \"C:\\a {b}.cu\", 1, 2\r\n"
                 ".visible .entry k(.param .u8 a, .param .u64 .ptr.global.align 1 b, .param .align 16 .b8 c[20])\r\n"
                 ".reqntid 4, 8 .minnctapersm 2\r\n"
                 "{ /* a\r\n comment */ .loc 1 2 3, function_name $name, inlined_at 1 5 6\r\n"
                 ".pragma \"nounroll\";\r\n ret;\r\n }\r\n"
                 ".section .debug_str { $name: .b8 107, 0\r\n .b32 .debug_abbrev+4 }\r\n");
    const ptx_kernel_info *info = ptx_kernel_describe(ptx_module_kernel(module, "k"));
    assert_int_equal(info->param_count, 3);
    assert_memory_equal(info->param_offsets, ((size_t[]){0, 8, 16}), 3 * sizeof(size_t));
    assert_memory_equal(info->param_sizes, ((size_t[]){1, 8, 20}), 3 * sizeof(size_t));
    assert_int_equal(info->param_bytes, 36);
    assert_int_equal(info->max_threads, 32);
    assert_null(ptx_module_kernel(module, "other"));
    ptx_module_free(module);
}

static void a_refusal_gives_the_line_and_the_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {KERNEL("tex.1d.v4.f32.s32 {%r0}, [t, {%r1}];"), "'tex.1d.v4.f32.s32' is not supported"},
        {KERNEL("add.sideways.s32 %r0, %r1, 1;"), "'add.sideways.s32'"},
        {KERNEL("cvt.s32.f32 %r0, %r1;"), "'cvt.s32.f32'"},
        {KERNEL("mov.u32 %r0, %clusterid.x;"), "'%clusterid'"},
        {KERNEL("mov.u32 %r2, 0;"), "'%r2'"},
        {KERNEL("mov.u32 %r0, 99999999999999999999;"), "not a valid number"},
        {KERNEL("ld.v4.u32 {%r0, %r1}, [0];"), "takes 4 values"},
        {KERNEL("{ inner: } bra inner;"), "no label 'inner'"},
        {KERNEL(".shared .u32 s; ld.local.u32 %r0, [s];"), "another state space"},
        {KERNEL(".shared .u8 s[49153]; ld.u8 %r0, [s];"), "static shared memory"},
        {KERNEL(".local .u64 big[65537];"), "'big'"},
        {KERNEL("call %r0;"), "indirect calls"},
        {KERNEL("") KERNEL(""), "'k' is already declared"},
        {".extern .func malloc();" KERNEL("call malloc;"), "'malloc'"},
        {".func f() { call f; }" KERNEL("call f;"), "recursive call of 'f'"},
        {".func f(.param .u32 a) {}" KERNEL("call f;"), "parameters of 'f'"},
        {".extern .global .u32 elsewhere;", "'elsewhere'"},
        {".global .texref image;", "'.texref'"},
        {".global .u32 pair[2] = {1, 2, 3};", "too many"},
        {".global .align 3 .u8 odd;", "power of two"},
        {".global .u8 vast[1000000][1000000];", "'vast'"},
        {".entry k() {", "the text ends"},
        {"/* open", "not closed"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[512], log[512];
        snprintf(text, sizeof text, PREAMBLE "%s", cases[i][0]);
        assert_null(ptx_module_parse(text, log, sizeof log));
        assert_mentions(log, "line 4: ");
        assert_mentions(log, cases[i][1]);
    }
}

static void deep_nesting_is_refused(void **state) {
    (void)state;
    static char text[1 << 20] = PREAMBLE ".entry k()";
    char log[512];
    memset(text + strlen(text), '{', sizeof text - strlen(text) - 1);
    assert_null(ptx_module_parse(text, log, sizeof log));
    assert_mentions(log, "nested");
}

static void damaged_text_loads_or_is_refused(void **state) {
    (void)state;
    static const char replacements[] = "{}[](),;.%\"-9x@\xff";
    char *text = read_compiled_kernels();
    size_t length = strlen(text), refusals = 0;
    for (size_t at = 0; at < length; at += length / 200) {
        char log[512], original = text[at];
        text[at] = replacements[at % sizeof replacements];
        ptx_module *module = ptx_module_parse(text, log, sizeof log);
        if (!module)
            assert_mentions(log, "line ");
        refusals += !module;
        ptx_module_free(module);
        text[at] = original;
    }
    assert_true(refusals > 100);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_is_read_alone),
        cmocka_unit_test(annotations_and_crlf_are_accepted),
        cmocka_unit_test(a_refusal_gives_the_line_and_the_name),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(damaged_text_loads_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
