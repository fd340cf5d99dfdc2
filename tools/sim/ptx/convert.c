/* cvt. */
#include "decode.h"
#include "real.h"

#define NUMBER_TYPES "u8 s8 " INTEGER_TYPES " " FLOAT_TYPES

static uint64_t largest(value_type type) {
    return low_bits(UINT64_MAX, type.bits - (type.kind == KIND_SIGNED ? 1U : 0U));
}

static int64_t smallest(value_type type) {
    return type.kind == KIND_SIGNED ? (int64_t)~largest(type) : 0;
}

static uint64_t integer_to_integer(const instruction *in, uint64_t *slots) {
    return extend(in->type, extend(in->source_type, slots[in->source[0]]));
}

static uint64_t integer_to_clamped(const instruction *in, uint64_t *slots) {
    uint64_t value = extend(in->source_type, slots[in->source[0]]);
    if (in->source_type.kind == KIND_SIGNED && (int64_t)value < 0)
        return (int64_t)value < smallest(in->type) ? (uint64_t)smallest(in->type) : value;
    return value > largest(in->type) ? largest(in->type) : value;
}

/* A 64-bit integer must go straight to a float, or it would be rounded twice. */
static uint64_t integer_to_real(const instruction *in, uint64_t *slots) {
    uint64_t value = extend(in->source_type, slots[in->source[0]]);
    bool is_signed = in->source_type.kind == KIND_SIGNED;
    if (value == 0) /* clang's unsigned conversion gives -0 when rounding down */
        return 0;
    if (in->type.bits == 32)
        return real_result(in, is_signed ? (float)(int64_t)value : (float)value);
    return real_result(in, is_signed ? (double)(int64_t)value : (double)value);
}

static uint64_t real_to_integer(const instruction *in, uint64_t *slots) {
    double value = ptx_round_to_integer(real_source(in, slots, 0), in->rounding);
    if (isnan(value))
        return in->type.bits == 64 || in->source_type.bits == 64 ? extend(in->type, sign_bit(in->type)) : 0;
    if (value >= (double)largest(in->type))
        return largest(in->type);
    if (value <= (double)smallest(in->type))
        return (uint64_t)smallest(in->type);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t real_to_whole(const instruction *in, uint64_t *slots) {
    return real_result(in, ptx_round_to_integer(real_source(in, slots, 0), in->rounding));
}

static uint64_t real_to_real(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0));
}

/* The first source gives the upper half. */
static uint64_t reals_to_pair(const instruction *in, uint64_t *slots) {
    return real_result(in, real_source(in, slots, 0)) << 16 | real_result(in, real_source(in, slots, 1));
}

static void choose_conversion(parser *p, mnemonic *m, instruction *in) {
    bool from_real = is_float(in->source_type), to_real = is_float(in->type);
    int to_whole = from_real ? ptx_take_one_of(m, "rni rzi rmi rpi") : -1;
    if (to_whole >= 0) {
        in->rounding = (uint8_t)to_whole;
        in->compute = to_real ? real_to_whole : real_to_integer;
    } else if (to_real) {
        int mode = ptx_take_one_of(m, ROUNDINGS);
        in->rounding = (uint8_t)(mode < 0 ? ROUND_NEAREST : mode);
        in->compute = from_real ? real_to_real : integer_to_real;
        ptx_apply_rounding(in);
    } else if (from_real) {
        ptx_unsupported(p, m);
    } else {
        in->compute = in->flags & FLAG_SATURATE ? integer_to_clamped : integer_to_integer;
    }
}

void ptx_decode_convert(parser *p, mnemonic *m, instruction *in) {
    int pair = ptx_take_one_of(m, "f16x2 bf16x2");
    if (pair >= 0) {
        in->type = (value_type){pair ? KIND_BRAIN_FLOAT : KIND_FLOAT, 16};
        in->source_type = ptx_require_type(p, m, "f32");
        in->rounding = (uint8_t)ptx_require(p, m, "rn rz");
        in->compute = reals_to_pair;
    } else {
        in->type = ptx_require_type(p, m, NUMBER_TYPES);
        in->source_type = ptx_require_type(p, m, NUMBER_TYPES);
        if (ptx_take(m, "sat"))
            in->flags |= FLAG_SATURATE;
        if (ptx_take(m, "ftz"))
            in->flags |=
                (in->source_type.bits == 32 ? FLAG_FLUSH_INPUT : 0) | (in->type.bits == 32 ? FLAG_FLUSH_RESULT : 0);
        choose_conversion(p, m, in);
    }
    ptx_require_no_more(p, m);
    ptx_parse_operands(p, in, pair >= 0 ? 2 : 1);
}
