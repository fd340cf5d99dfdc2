/* Floating-point values of every width, held as doubles. A double has more than twice the precision of the narrower
 * types, so rounding a sum, product, quotient or root first to it and then to them changes nothing. */
#ifndef GPX_SIM_PTX_REAL_H
#define GPX_SIM_PTX_REAL_H

#include "program.h"

#include <math.h>
#include <string.h>

#define FLOAT_32 ((value_type){KIND_FLOAT, 32})
#define FLOAT_64 ((value_type){KIND_FLOAT, 64})

double ptx_half_value(value_type type, uint64_t bits);
uint64_t ptx_half_bits(value_type type, double value, rounding mode);
double ptx_round_to_integer(double value, rounding mode);
uint64_t ptx_flush_subnormal(value_type type, uint64_t bits);
/* Makes the instruction's `compute` run under its rounding mode. */
void ptx_apply_rounding(instruction *in);

static inline uint64_t sign_bit(value_type type) {
    return UINT64_C(1) << (type.bits - 1);
}

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double real_value(value_type type, uint64_t bits) {
    if (type.bits == 32) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return single;
    }
    if (type.bits == 16)
        return ptx_half_value(type, bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `mode` is for the 16-bit types: the host rounds the others. Below 64 bits the GPU has only one NaN. */
static inline uint64_t real_bits(value_type type, double value, rounding mode) {
    if (type.bits == 64)
        return bits_of_double(value);
    if (isnan(value))
        return sign_bit(type) - 1;
    if (type.bits == 16)
        return ptx_half_bits(type, value, mode);
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    return bits;
}

static inline uint64_t real_source_bits(const instruction *in, const uint64_t *slots, int index) {
    uint64_t bits = slots[in->source[index]];
    return in->flags & FLAG_FLUSH_INPUT ? ptx_flush_subnormal(in->source_type, bits) : bits;
}

static inline double real_source(const instruction *in, const uint64_t *slots, int index) {
    return real_value(in->source_type, real_source_bits(in, slots, index));
}

static inline uint64_t real_result(const instruction *in, double value) {
    if (in->flags & FLAG_SATURATE)
        value = value > 0 ? fmin(value, 1) : 0;
    uint64_t bits = real_bits(in->type, value, in->rounding);
    return in->flags & FLAG_FLUSH_RESULT ? ptx_flush_subnormal(in->type, bits) : bits;
}

#endif
