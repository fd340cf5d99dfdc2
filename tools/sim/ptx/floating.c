/* Floating-point arithmetic. The approximate instructions give the nearest value, which is within their bounds. */
#include "decode.h"
#include "real.h"

static uint64_t add(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0) + real_source(in, slots, 1));
}

static uint64_t subtract(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0) - real_source(in, slots, 1));
}

static uint64_t multiply(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0) * real_source(in, slots, 1));
}

static uint64_t divide(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0) / real_source(in, slots, 1));
}

/* Unlike the other operations, this one would be rounded wrongly on its way through a double to a float. */
static uint64_t multiply_add(const instruction *in, uint64_t *slots) {
    double a = real_source(in, slots, 0), b = real_source(in, slots, 1), c = real_source(in, slots, 2);
    return real_result(in, in->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c));
}

static uint64_t negate(const instruction *in, uint64_t *slots) {
    return real_source_bits(in, slots, 0) ^ sign_bit(in->type);
}

static uint64_t absolute(const instruction *in, uint64_t *slots) {
    return real_source_bits(in, slots, 0) & ~sign_bit(in->type);
}

static uint64_t copy_sign(const instruction *in, uint64_t *slots) {
    uint64_t sign = sign_bit(in->type);
    return (slots[in->source[0]] & sign) | (slots[in->source[1]] & ~sign);
}

/* Unlike C, PTX orders -0 before +0. */
static uint64_t extreme(const instruction *in, uint64_t *slots) {
    double a = real_source(in, slots, 0), b = real_source(in, slots, 1);
    if (isnan(a) || isnan(b))
        return real_result(in, in->flags & FLAG_KEEP_NAN ? NAN : isnan(a) ? b : a);
    bool a_is_less = a < b || (a == b && signbit(a));
    return real_result(in, a_is_less == !(in->flags & FLAG_HIGH) ? a : b);
}

static double reciprocal(double value) {
    return 1 / value;
}

static double reciprocal_root(double value) {
    return 1 / sqrt(value);
}

enum { RECIPROCAL, ROOT, RECIPROCAL_ROOT, POWER_OF_2, LOGARITHM, SINE, COSINE, HYPERBOLIC_TANGENT };

static uint64_t apply_function(const instruction *in, uint64_t *slots) {
    static double (*const functions[])(double) = {reciprocal, sqrt, reciprocal_root, exp2, log2, sin, cos, tanh};
    return real_result(in, functions[in->mode](real_source(in, slots, 0)));
}

enum { IS_ZERO = 1, IS_SUBNORMAL = 2, IS_NORMAL = 4, IS_INFINITE = 8, IS_NAN = 16 };

static uint64_t test_class(const instruction *in, uint64_t *slots) {
    uint64_t bits = slots[in->source[0]];
    double value = real_value(in->type, bits);
    if (!isfinite(value))
        return (in->mode & (isnan(value) ? IS_NAN : IS_INFINITE)) != 0;
    if (value == 0)
        return (in->mode & IS_ZERO) != 0;
    return (in->mode & (ptx_flush_subnormal(in->type, bits) == bits ? IS_NORMAL : IS_SUBNORMAL)) != 0;
}

const operation ptx_float_operations[] = {
    {"add", "", FLOAT_TYPES, 2, add},
    {"sub", "", FLOAT_TYPES, 2, subtract},
    {"mul", "", FLOAT_TYPES, 2, multiply},
    {"fma mad", "", FLOAT_TYPES, 3, multiply_add},
    {"div", "approx", "f32", 2, divide},
    {"div", "full", "f32", 2, divide},
    {"div", "", "f32 f64", 2, divide},
    {"neg", "", FLOAT_TYPES, 1, negate},
    {"abs", "", FLOAT_TYPES, 1, absolute},
    {"copysign", "", "f32 f64", 2, copy_sign},
    {"min", "NaN", "f16 bf16 f32", 2, extreme, FLAG_KEEP_NAN},
    {"min", "", FLOAT_TYPES, 2, extreme},
    {"max", "NaN", "f16 bf16 f32", 2, extreme, FLAG_HIGH | FLAG_KEEP_NAN},
    {"max", "", FLOAT_TYPES, 2, extreme, FLAG_HIGH},
    {"rcp", "approx", "f32 f64", 1, apply_function, .mode = RECIPROCAL},
    {"rcp", "", "f32 f64", 1, apply_function, .mode = RECIPROCAL},
    {"sqrt", "approx", "f32", 1, apply_function, .mode = ROOT},
    {"sqrt", "", "f32 f64", 1, apply_function, .mode = ROOT},
    {"rsqrt", "approx", "f32 f64", 1, apply_function, .mode = RECIPROCAL_ROOT},
    {"ex2", "approx", "f16 bf16 f32", 1, apply_function, .mode = POWER_OF_2},
    {"lg2", "approx", "f32", 1, apply_function, .mode = LOGARITHM},
    {"sin", "approx", "f32", 1, apply_function, .mode = SINE},
    {"cos", "approx", "f32", 1, apply_function, .mode = COSINE},
    {"tanh", "approx", "f16 bf16 f32", 1, apply_function, .mode = HYPERBOLIC_TANGENT},
    {"testp", "finite", "f32 f64", 1, test_class, .mode = IS_ZERO | IS_SUBNORMAL | IS_NORMAL},
    {"testp", "infinite", "f32 f64", 1, test_class, .mode = IS_INFINITE},
    {"testp", "number", "f32 f64", 1, test_class, .mode = IS_ZERO | IS_SUBNORMAL | IS_NORMAL | IS_INFINITE},
    {"testp", "notanumber", "f32 f64", 1, test_class, .mode = IS_NAN},
    {"testp", "normal", "f32 f64", 1, test_class, .mode = IS_ZERO | IS_NORMAL},
    {"testp", "subnormal", "f32 f64", 1, test_class, .mode = IS_SUBNORMAL},
    {"atom red", "add noftz", "f16 bf16", 2, add},
    {"atom red", "add", "f32 f64", 2, add},
    {0},
};
