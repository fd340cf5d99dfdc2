#include "real.h"

#include <fenv.h>

static int fraction_bits(value_type type) {
    if (type.bits == 16)
        return type.kind == KIND_BRAIN_FLOAT ? 7 : 10;
    return type.bits == 32 ? 23 : 52;
}

static uint64_t infinity_bits(value_type type) {
    return sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
}

/* Of the smallest subnormal number. */
static int least_exponent(value_type type) {
    return type.kind == KIND_BRAIN_FLOAT ? -133 : -24;
}

double ptx_half_value(value_type type, uint64_t bits) {
    uint64_t magnitude = low_bits(bits, 15);
    int fraction = fraction_bits(type), exponent = (int)(magnitude >> fraction);
    int steps = exponent ? exponent - 1 : 0;
    double value = ldexp((double)(magnitude - ((uint64_t)steps << fraction)), least_exponent(type) + steps);
    if (magnitude >= infinity_bits(type))
        value = magnitude == infinity_bits(type) ? INFINITY : NAN;
    return bits & sign_bit(type) ? -value : value;
}

uint64_t ptx_half_bits(value_type type, double value, rounding mode) {
    uint64_t sign = signbit(value) ? sign_bit(type) : 0, infinity = infinity_bits(type);
    if (value == 0 || isinf(value))
        return sign | (value == 0 ? 0 : infinity);
    int fraction = fraction_bits(type), last_place = ilogb(value) - fraction;
    if (last_place < least_exponent(type))
        last_place = least_exponent(type);
    /* The leading bit of the units, and any carry from rounding them, add to the exponent. */
    uint64_t units = (uint64_t)fabs(ptx_round_to_integer(ldexp(value, -last_place), mode));
    uint64_t magnitude = ((uint64_t)(last_place - least_exponent(type)) << fraction) + units;
    if (magnitude < infinity)
        return sign | magnitude;
    bool reaches_infinity = mode == ROUND_NEAREST || mode == (sign ? ROUND_DOWN : ROUND_UP);
    return sign | (reaches_infinity ? infinity : infinity - 1);
}

double ptx_round_to_integer(double value, rounding mode) {
    switch (mode) {
    case ROUND_TO_ZERO:
        return trunc(value);
    case ROUND_DOWN:
        return floor(value);
    case ROUND_UP:
        return ceil(value);
    default:
        return nearbyint(value);
    }
}

uint64_t ptx_flush_subnormal(value_type type, uint64_t bits) {
    return bits & infinity_bits(type) ? bits : bits & sign_bit(type);
}

/* The indirect call keeps the compiler from moving the arithmetic across the changes of mode. */
static uint64_t compute_rounded(const instruction *in, uint64_t *slots) {
    static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(host_modes[in->rounding]);
    uint64_t result = in->wrapped(in, slots);
    fesetround(FE_TONEAREST);
    return result;
}

void ptx_apply_rounding(instruction *in) {
    if (in->rounding == ROUND_NEAREST)
        return;
    in->wrapped = in->compute;
    in->compute = compute_rounded;
}
