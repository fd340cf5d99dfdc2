/* What a kernel does, apart from its parameters. */
#include "notation.h"

#include <stdio.h>
#include <stdlib.h>

enum { X = GPX_AXIS_X, Y = GPX_AXIS_Y, Z = GPX_AXIS_Z };

/* Its `parameters` are gone. */
static gpx_signature signature_of(const char *kernel, const char *ptx, const char *linked) {
    gpx_ptx_reader *reader;
    gpx_signature signature;
    assert_ok(gpx_ptx_reader_open_linked((const char *[]){ptx, linked}, linked ? 2 : 1, &reader));
    assert_ok(gpx_ptx_reader_signature(reader, kernel, &signature));
    assert_true(signature.is_known);
    gpx_ptx_reader_close(reader);
    return signature;
}

static gpx_behaviour behaviour_of(const char *kernel, const char *ptx, const char *linked) {
    return signature_of(kernel, ptx, linked).behaviour;
}

static gpx_behaviour behaviour_in_file(const char *kernel, const char *file) {
    char *ptx = test_read_file(file, NULL);
    gpx_behaviour found = behaviour_of(kernel, ptx, NULL);
    free(ptx);
    return found;
}

TEST(axes_are_followed_through_calls_and_recursion_but_not_into_other_kernels) {
    const char *ptx = ".func (.param .b32 r) row() { mov.u32 %r, %ctaid.y; call.uni (r), middle, (); }\n"
                      ".func (.param .b32 r) middle() { call.uni (r), row, (); mov.u32 %r, %tid.z; }\n"
                      ".entry flat() { mov.u32 %r, %tid.x; mov.u32 %r, %ntid.y; /* %tid.y */ }\n"
                      ".entry deep() { mov.u32 %r, %ctaid.x; @%p call (r), middle; }\n"
                      ".entry whole() { mov.v4.u32 {%a, %b, %c, %d}, %tid; }";
    gpx_behaviour flat = behaviour_of("flat", ptx, NULL), deep = behaviour_of("deep", ptx, NULL);
    assert_true(flat.thread_axes == X && flat.block_axes == 0);
    assert_true(deep.thread_axes == Z && deep.block_axes == (X | Y) && !deep.may_print);
    assert_int_equal(behaviour_of("whole", ptx, NULL).thread_axes, X | Y | Z);
}

TEST(compilers_kernels_of_one_dimension_read_only_x) {
    const gpx_behaviour found[] = {
        behaviour_in_file("saxpy", "facts/triton-saxpy.ptx.txt"),
        behaviour_in_file("saxpy_and_sum", "facts/numba.ptx.txt"),
    };
    for (size_t i = 0; i < sizeof found / sizeof *found; i++)
        assert_true(found[i].thread_axes == X && found[i].block_axes == X && !found[i].may_print);
}

TEST(printing_and_variables_are_assumed_of_code_that_cannot_be_read) {
    const char *ptx = ".global .align 1 .b8 $str[2] = {65}; .const .align 4 .b8 table[8];\n"
                      ".entry says() { mov.u64 %a, $str; call.uni (r), vprintf, (a, b); }\n"
                      ".entry looks() { ld.const.u32 %r, [table + 4]; call (r), malloc, (a); }\n"
                      ".entry jumps() { call %target, (a), prototype; }\n"
                      ".entry leaves() { call.uni elsewhere; }";
    gpx_behaviour says = behaviour_of("says", ptx, NULL), looks = behaviour_of("looks", ptx, NULL);
    gpx_behaviour jumps = behaviour_of("jumps", ptx, NULL);
    assert_true(says.may_print && !says.may_use_variables);
    assert_true(!looks.may_print && looks.may_use_variables);
    assert_true(jumps.may_print && jumps.may_use_variables);
    assert_true(behaviour_of("leaves", ptx, NULL).may_print);
    gpx_behaviour linked = behaviour_of("leaves", ptx, ".visible .func elsewhere() { mov.u32 %r, %tid.y; }");
    assert_true(!linked.may_print && linked.thread_axes == Y);
}

TEST(a_kernel_may_find_its_place_in_other_ways) {
    const char *ptx = ".entry by_lane() { mov.u32 %r, %laneid; }\n"
                      ".entry by_multiprocessor() { mov.u32 %r, %smid; }\n"
                      ".entry leaves() { call.uni elsewhere; }";
    gpx_behaviour by_lane = behaviour_of("by_lane", ptx, NULL);
    assert_true(by_lane.thread_axes == X && by_lane.shows_all_indices);
    assert_false(behaviour_of("by_multiprocessor", ptx, NULL).shows_all_indices);
    assert_false(behaviour_of("leaves", ptx, NULL).shows_all_indices);
}

TEST(only_a_barrier_for_the_whole_grid_makes_a_kernel_cooperative) {
    assert_true(behaviour_in_file("rotate", "kernels/grid.ptx").is_cooperative);
    assert_false(behaviour_in_file("tell_if_cooperative", "kernels/grid.ptx").is_cooperative);
    assert_false(behaviour_in_file("count_ranks", "kernels/grid.ptx").is_cooperative);
    assert_true(behaviour_of("k", ".entry k() { call.uni (r), cudaCGSynchronize, (a, b); }", NULL).is_cooperative);
}

static unsigned axes_bounded_after(const char *index) {
    char ptx[512];
    snprintf(ptx, sizeof ptx,
             ".entry k(.param .u32 n) { .reg .b32 %%n, %%i, %%j; .reg .pred %%p; ld.param.u32 %%n, [n];\n"
             "mov.u32 %%i, %%ctaid.y; %s; add.s32 %%i, %%i, %%j; setp.lt.s32 %%p, %%i, %%n; ret; }",
             index);
    gpx_ptx_reader *reader;
    gpx_signature signature;
    assert_ok(gpx_ptx_reader_open(ptx, &reader));
    assert_ok(gpx_ptx_reader_signature(reader, "k", &signature));
    unsigned axes = signature.parameters[0].bounds_axes;
    gpx_ptx_reader_close(reader);
    return axes;
}

static bool takes_no_ticket(const char *body) {
    char ptx[256];
    snprintf(ptx, sizeof ptx,
             ".entry k(.param .u64 p) { .reg .b64 %%a; .reg .b32 %%r; ld.param.u64 %%a, [p]; %s; ret; }", body);
    return signature_of("k", ptx, NULL).takes_no_ticket;
}

TEST(a_kernel_may_take_a_ticket_if_it_uses_an_atomics_result_or_makes_a_call_that_is_not_followed) {
    assert_true(takes_no_ticket("atom.global.add.u32 %r, [%a], 1"));
    assert_false(takes_no_ticket("atom.global.add.u32 %r, [%a], 1; st.shared.u32 [kept], %r"));
    assert_false(takes_no_ticket("call.uni (%r), elsewhere, ()"));
}

TEST(a_size_bounds_the_axes_of_its_index_and_any_if_a_part_of_that_cannot_be_followed) {
    assert_int_equal(axes_bounded_after("mov.u32 %j, %tid.x"), Y);
    assert_int_equal(axes_bounded_after("mov.u32 %j, %ctaid.x"), X | Y);
    assert_int_equal(axes_bounded_after("mov.u32 %j, %nctaid.y"), X | Y | Z);
    assert_int_equal(axes_bounded_after("ld.shared.u32 %j, [kept]"), X | Y | Z);
    assert_int_equal(axes_bounded_after("call.uni (%j), elsewhere, ()"), X | Y | Z);
}
