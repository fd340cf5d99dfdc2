/* Single instructions, at the edges that compiled C does not reach. */
#include "harness.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The code leaves its result in %h0, %r0, %d0 or %p0. */
typedef struct example {
    const char *code;
    uint64_t expected;
} example;

static uint64_t single(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t twin(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void check(const example *examples, size_t count) {
    for (const example *e = examples; e < examples + count; e++) {
        const char *store = "selp.u32 %r0, 1, 0, %p0; st.b32 [%data], %r0;";
        if (strstr(e->code, "%d0"))
            store = "st.b64 [%data], %d0;";
        else if (strstr(e->code, "%r0"))
            store = "st.b32 [%data], %r0;";
        else if (strstr(e->code, "%h0"))
            store = "st.b16 [%data], %h0;";
        char body[1024];
        snprintf(body, sizeof body, "%s; %s", e->code, store);
        uint64_t result = 0;
        trial t = {MEMORY(result)};
        if (run_body("", body, &t) != PTX_FINISHED || result != e->expected)
            fail_msg("%s gave %#" PRIx64 ", not %#" PRIx64 " %s", e->code, result, e->expected, t.report);
    }
}

static void integers(void **state) {
    (void)state;
    const example examples[] = {
        {"add.sat.s32 %r0, 2147483647, 5", INT32_MAX},
        {"sub.sat.s32 %r0, -2147483647, 5", (uint32_t)INT32_MIN},
        {"mul.hi.s16 %h0, -300, 400", (uint16_t)(-300 * 400 >> 16)},
        {"mad.wide.s32 %d0, -2000000000, 3, 7", (uint64_t)(INT64_C(-2000000000) * 3 + 7)},
        {"mul24.lo.s32 %r0, 0x7fffffff, 5", (uint32_t)-5},
        {"mad24.hi.u32 %r0, 0xffffff, 0xabcdef, 1", (UINT64_C(0xffffff) * 0xabcdef >> 16) + 1},
        {"add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 5, 5", 11},
        {"sub.cc.u64 %d1, 0, 1; subc.u64 %d0, 9, 2", 6},
        {"mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", UINT32_MAX},
        {"div.s64 %d0, 0x8000000000000000, -1", (uint64_t)INT64_MIN},
        {"div.u32 %r0, 1, 0", UINT32_MAX},
        {"rem.s32 %r0, -7, 3", (uint32_t)(-7 % 3)},
        {"abs.s16 %h0, -9", 9},
        {"sad.u32 %r0, 3, 10, 100", 107},
        {"dp4a.s32.u32 %r0, 0x01ff0203, 0xff040506, 1", 255 - 4 + 2 * 5 + 3 * 6 + 1},
        {"dp2a.hi.u32.s32 %r0, 0x00020100, 0xff030000, 0", 256 * 3 - 2},
        {"setp.lo.u32 %p0, -1, 1", 0},
        {"setp.ne.s32 %p2, 1, 1; setp.lt.and.s32 %p1|%p0, 2, 1, !%p2", 1},
        {"set.lt.u32.s16 %r0, -1, 1", UINT32_MAX},
        {"cvt.sat.u8.s32 %r0, -5", 0},
        {"cvt.sat.s16.u32 %h0, 0x80000000", INT16_MAX},
        {"cvt.s32.s8 %r0, 0x180", (uint32_t)INT8_MIN},
    };
    check(examples, LENGTH(examples));
}

static void bits(void **state) {
    (void)state;
    const example examples[] = {
        {"shl.b32 %r0, 1, 64", 0},
        {"shr.s32 %r0, -8, 200", UINT32_MAX},
        {"shr.u16 %h0, -1, 15", 1},
        {"shf.l.wrap.b32 %r0, 0xabcdef01, 0x12345678, 40", 0x345678ab},
        {"shf.r.clamp.b32 %r0, 0xabcdef01, 0x12345678, 40", 0x12345678},
        {"prmt.b32 %r0, 0x83221100, 0x77665544, 0xb714", 0xff771144},
        {"lop3.b32 %r0, 0x1234, 0x5678, 0x9abc, 0x6a", (0x1234 & 0x5678) ^ 0x9abc},
        {"popc.b32 %r0, -2", 31},
        {"clz.b64 %r0, 0", 64},
        {"brev.b32 %r0, 6", 0x60000000},
        {"bfind.s32 %r0, -9", 3},
        {"bfind.shiftamt.u32 %r0, 9", 28},
        {"bfind.u64 %r0, 0", UINT32_MAX},
        {"bfe.s32 %r0, 0xf80, 4, 8", (uint32_t)-8},
        {"bfe.u32 %r0, -1, 28, 8", 15},
        {"bmsk.clamp.b32 %r0, 4, 40", UINT32_MAX << 4},
        {"szext.wrap.s32 %r0, 0x1c, 36", (uint32_t)-4},
        {"fns.b32 %r0, 0xaaaaaaaa, 2, 2", 5},
        {"fns.b32 %r0, 0xaaaaaaaa, 2, -2", UINT32_MAX},
        {"bfi.b64 %d0, -1, 5, 60, 20", UINT64_C(0xf000000000000005)},
        {"mov.b64 %d1, {1, 2}; mov.b64 {%h0, %h1, %h2, _}, %d1; mov.b32 %r0, {%h2, %h0}", 0x10002},
        {"st.v2.u8 [%data], {1, 0x80}; ld.global.nc.s8 %r0, [%data+1]", (uint32_t)INT8_MIN},
        {"st.u32 [%data], 0; red.global.dec.u32 [%data], 9; atom.xor.b32 %r0, [%data], 1", 9},
        {"mov.u32 %r0, 0; { L: add.u32 %r0, %r0, 1; { bra L; add.u32 %r0, %r0, 8; L: } } { bra L; L: } neg.s32 %r1, 0",
         1},
    };
    check(examples, LENGTH(examples));
}

static void reals(void **state) {
    (void)state;
    const example examples[] = {
        {"add.rp.f32 %r0, 1.0, 1e-30", single(nextafterf(1, 2))},
        {"sub.rz.f64 %d0, 1.0, 1e-300", twin(nextafter(1, 0))},
        {"mul.rm.f32 %r0, 1e30, 1e30", single(FLT_MAX)},
        {"div.rz.f32 %r0, 1.0, 3.0", single(nextafterf(1.0F / 3, 0))},
        {"fma.rn.f32 %r0, 0f3f800800, 0f3f800800, 1e-30", single(fmaf(0x1.001p0F, 0x1.001p0F, 1e-30F))},
        {"fma.rn.sat.f32 %r0, 2.0, 3.0, -1.0", single(1)},
        {"mul.f32 %r0, 1e-20, 1e-20", single(1e-20F * 1e-20F)},
        {"mul.ftz.f32 %r0, -1e-20, 1e-20", single(-0.0F)},
        {"sqrt.rn.f32 %r0, -1.0", INT32_MAX},
        {"rsqrt.approx.f32 %r0, 0.25", single(2)},
        {"ex2.approx.ftz.f32 %r1, 3.0; lg2.approx.f32 %r0, %r1", single(3)},
        {"sin.approx.f32 %r1, 1.0; cos.approx.f32 %r0, %r1", single((float)cos((double)(float)sin(1)))},
        {"min.f32 %r0, 0.0, -0.0", single(-0.0F)},
        {"max.f64 %d0, 0d7ff8000000000000, -2.0", twin(-2)},
        {"max.NaN.f32 %r0, 0f7fc00000, 1.0", INT32_MAX},
        {"copysign.f32 %r0, -1.0, 5.0", single(-5)},
        {"testp.subnormal.f32 %p0, 1e-40", 1},
        {"testp.finite.f64 %p0, 0d7ff0000000000000", 0},
        {"setp.ne.f32 %p0, 0f7fc00000, 1.0", 0},
        {"setp.geu.f32 %p0, 0f7fc00000, 1.0", 1},
        {"set.eq.f32.f64 %r0, 0.0, -0.0", single(1)},
        {"mov.b32 %r1, 0x40003e00; fma.rn.f16x2 %r0, %r1, %r1, %r1", 0x46004380},
        {"mov.b32 %r1, 0x40003fc0; fma.rn.bf16x2 %r0, %r1, %r1, %r1", 0x40c04070},
        {"mov.b16 %h1, 0x3f81; mul.bf16 %h0, %h1, %h1", 0x3f82},
    };
    check(examples, LENGTH(examples));
}

static void conversions(void **state) {
    (void)state;
    const example examples[] = {
        {"cvt.rni.s32.f32 %r0, 2.5", 2},
        {"cvt.rmi.s64.f64 %d0, -2.5", (uint64_t)-3},
        {"cvt.rpi.f32.f32 %r0, -0.5", single(-0.0F)},
        {"cvt.rzi.s32.f32 %r0, 3e9", INT32_MAX},
        {"cvt.rzi.u64.f64 %d0, 1e30", UINT64_MAX},
        {"cvt.rzi.u16.f32 %h0, -4.0", 0},
        {"cvt.rzi.s32.f32 %r0, 0f7fc00000", 0},
        {"cvt.rzi.s32.f64 %r0, 0d7ff8000000000000", (uint32_t)INT32_MIN},
        {"cvt.rz.f32.u32 %r0, -1", single(nextafterf(0x1p32F, 0))},
        {"cvt.rn.f32.s64 %r0, 0x4000004000000001", single((float)INT64_C(0x4000004000000001))},
        {"cvt.rp.f32.f64 %r0, 1e-300", single(FLT_TRUE_MIN)},
        {"cvt.sat.f32.f32 %r0, 0f7fc00000", 0},
        {"cvt.rn.f16.f32 %h0, 65520.0", 0x7c00},
        {"cvt.rz.f16.f32 %h0, -1e9", 0xfbff},
        {"cvt.rn.f16.f32 %h1, 1e-7; cvt.f32.f16 %r0, %h1", single(0x1p-23F)},
        {"cvt.rn.f16.s32 %h1, 2051; cvt.f32.f16 %r0, %h1", single(2052)},
        {"cvt.rn.bf16x2.f32 %r0, 1.5, -2.0", single(1.5F) | single(-2) >> 16},
    };
    check(examples, LENGTH(examples));
}

static void the_callers_rounding_is_ignored_and_kept(void **state) {
    (void)state;
    const example sum = {"add.f32 %r0, 1.0, 0f00800000", single(1)};
    fesetround(FE_UPWARD);
    check(&sum, 1);
    int after = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(after, FE_UPWARD);
}

static void a_partial_warp_meets_without_those_that_left(void **state) {
    (void)state;
    uint32_t sum = 0;
    trial t = {MEMORY(sum), .block = {45}};
    const char *body = "mov.u32 %r1, %tid.x; setp.lt.u32 %p0, %r1, 35; @%p0 exit; bar.sync 0;"
                       "mov.u32 %r2, %laneid; redux.sync.add.u32 %r0, %r2, -1; st.u32 [%data], %r0;";
    assert_int_equal(run_body("", body, &t), PTX_FINISHED);
    assert_int_equal(sum, (3 + 12) * 10 / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(bits),
        cmocka_unit_test(reals),
        cmocka_unit_test(conversions),
        cmocka_unit_test(the_callers_rounding_is_ignored_and_kept),
        cmocka_unit_test(a_partial_warp_meets_without_those_that_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
