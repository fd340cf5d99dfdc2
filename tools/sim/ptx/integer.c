/* Integer arithmetic. */
#include "integer.h"

static uint64_t choose(const instruction *in, uint64_t *slots) {
    return raw(in, slots, raw(in, slots, 2) & 1 ? 0 : 1);
}

static uint64_t add(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) + raw(in, slots, 1);
}

static uint64_t subtract(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) - raw(in, slots, 1);
}

static uint64_t saturate_32(wide value) {
    if (value < INT32_MIN)
        return (uint64_t)INT32_MIN;
    return value > INT32_MAX ? INT32_MAX : (uint64_t)value;
}

static uint64_t add_saturating(const instruction *in, uint64_t *slots) {
    return saturate_32(exact(in, slots, 0) + exact(in, slots, 1));
}

static uint64_t subtract_saturating(const instruction *in, uint64_t *slots) {
    return saturate_32(exact(in, slots, 0) - exact(in, slots, 1));
}

/* A plain product has no third source, which then reads as zero. */
static uint64_t multiply_low(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) * raw(in, slots, 1) + raw(in, slots, 2);
}

static uint64_t multiply_wide(const instruction *in, uint64_t *slots) {
    return extended(in, slots, 0) * extended(in, slots, 1) + raw(in, slots, 2);
}

static uint64_t half_of_product(const instruction *in, const uint64_t *slots) {
    unsigned __int128 product = (unsigned __int128)exact(in, slots, 0) * (unsigned __int128)exact(in, slots, 1);
    return low_bits((uint64_t)(in->flags & FLAG_HIGH ? product >> in->type.bits : product), in->type.bits);
}

static uint64_t multiply_high(const instruction *in, uint64_t *slots) {
    return half_of_product(in, slots) + raw(in, slots, 2);
}

static uint64_t multiply_24(const instruction *in, uint64_t *slots) {
    value_type narrow = {in->type.kind, 24};
    uint64_t product = extend(narrow, raw(in, slots, 0)) * extend(narrow, raw(in, slots, 1));
    return (in->flags & FLAG_HIGH ? product >> 16 : product) + raw(in, slots, 2);
}

static uint64_t carry_in(const instruction *in, const uint64_t *slots) {
    return in->flags & FLAG_CARRY_IN ? slots[SLOT_CARRY] : 0;
}

static uint64_t carry_out(const instruction *in, uint64_t *slots, wide result) {
    if (in->flags & FLAG_CARRY_OUT)
        slots[SLOT_CARRY] = (uint64_t)(result >> in->type.bits) & 1;
    return (uint64_t)result;
}

static uint64_t add_carrying(const instruction *in, uint64_t *slots) {
    wide sum = (wide)unsigned_source(in, slots, 0) + unsigned_source(in, slots, 1);
    return carry_out(in, slots, sum + carry_in(in, slots));
}

static uint64_t subtract_borrowing(const instruction *in, uint64_t *slots) {
    wide difference = (wide)unsigned_source(in, slots, 0) - unsigned_source(in, slots, 1);
    return carry_out(in, slots, difference - carry_in(in, slots));
}

static uint64_t multiply_carrying(const instruction *in, uint64_t *slots) {
    wide sum = (wide)half_of_product(in, slots) + unsigned_source(in, slots, 2);
    return carry_out(in, slots, sum + carry_in(in, slots));
}

/* Division by zero does not trap on a GPU, and PTX leaves its result open. */
static uint64_t divide(const instruction *in, uint64_t *slots) {
    wide divisor = exact(in, slots, 1);
    return divisor ? (uint64_t)(exact(in, slots, 0) / divisor) : UINT64_MAX;
}

static uint64_t remainder_of(const instruction *in, uint64_t *slots) {
    wide divisor = exact(in, slots, 1);
    return divisor ? (uint64_t)(exact(in, slots, 0) % divisor) : UINT64_MAX;
}

static uint64_t negate(const instruction *in, uint64_t *slots) {
    return -raw(in, slots, 0);
}

/* Also the absolute value, whose missing sources read as zero. */
static uint64_t add_distance(const instruction *in, uint64_t *slots) {
    wide difference = exact(in, slots, 0) - exact(in, slots, 1);
    return (uint64_t)(difference < 0 ? -difference : difference) + raw(in, slots, 2);
}

static uint64_t minimum(const instruction *in, uint64_t *slots) {
    return raw(in, slots, exact(in, slots, 0) < exact(in, slots, 1) ? 0 : 1);
}

static uint64_t maximum(const instruction *in, uint64_t *slots) {
    return raw(in, slots, exact(in, slots, 0) > exact(in, slots, 1) ? 0 : 1);
}

uint64_t ptx_dot_product(const instruction *in, uint64_t *slots) {
    value_type left = {in->type.kind, (uint8_t)(32 / in->count)}, right = {in->source_type.kind, 8};
    uint64_t a = raw(in, slots, 0), b = raw(in, slots, 1) >> (in->flags & FLAG_HIGH ? 16 : 0), sum = raw(in, slots, 2);
    for (int i = 0; i < in->count; i++)
        sum += extend(left, a >> (i * left.bits)) * extend(right, b >> (i * right.bits));
    return sum;
}

static uint64_t exchange(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 1);
}

static uint64_t exchange_if_equal(const instruction *in, uint64_t *slots) {
    return raw(in, slots, extended(in, slots, 0) == extended(in, slots, 1) ? 2 : 0);
}

static uint64_t increment_wrapping(const instruction *in, uint64_t *slots) {
    return extended(in, slots, 0) >= extended(in, slots, 1) ? 0 : raw(in, slots, 0) + 1;
}

static uint64_t decrement_wrapping(const instruction *in, uint64_t *slots) {
    uint64_t old = extended(in, slots, 0), limit = extended(in, slots, 1);
    return old == 0 || old > limit ? limit : old - 1;
}

#define CARRIES (FLAG_CARRY_IN | FLAG_CARRY_OUT)

const operation ptx_integer_operations[] = {
    {"add", "sat", "s32", 2, add_saturating},
    {"add", "cc", WORD_TYPES, 2, add_carrying, FLAG_CARRY_OUT},
    {"add", "", INTEGER_TYPES, 2, add},
    {"addc", "cc", WORD_TYPES, 2, add_carrying, CARRIES},
    {"addc", "", WORD_TYPES, 2, add_carrying, FLAG_CARRY_IN},
    {"sub", "sat", "s32", 2, subtract_saturating},
    {"sub", "cc", WORD_TYPES, 2, subtract_borrowing, FLAG_CARRY_OUT},
    {"sub", "", INTEGER_TYPES, 2, subtract},
    {"subc", "cc", WORD_TYPES, 2, subtract_borrowing, CARRIES},
    {"subc", "", WORD_TYPES, 2, subtract_borrowing, FLAG_CARRY_IN},
    {"mul", "lo", INTEGER_TYPES, 2, multiply_low},
    {"mul", "hi", INTEGER_TYPES, 2, multiply_high, FLAG_HIGH},
    {"mul", "wide", "u16 u32 s16 s32", 2, multiply_wide},
    {"mad", "lo cc", WORD_TYPES, 3, multiply_carrying, FLAG_CARRY_OUT},
    {"mad", "hi cc", WORD_TYPES, 3, multiply_carrying, FLAG_CARRY_OUT | FLAG_HIGH},
    {"mad", "lo", INTEGER_TYPES, 3, multiply_low},
    {"mad", "hi", INTEGER_TYPES, 3, multiply_high, FLAG_HIGH},
    {"mad", "wide", "u16 u32 s16 s32", 3, multiply_wide},
    {"madc", "lo cc", WORD_TYPES, 3, multiply_carrying, CARRIES},
    {"madc", "hi cc", WORD_TYPES, 3, multiply_carrying, CARRIES | FLAG_HIGH},
    {"madc", "lo", WORD_TYPES, 3, multiply_carrying, FLAG_CARRY_IN},
    {"madc", "hi", WORD_TYPES, 3, multiply_carrying, FLAG_CARRY_IN | FLAG_HIGH},
    {"mul24", "lo", "u32 s32", 2, multiply_24},
    {"mul24", "hi", "u32 s32", 2, multiply_24, FLAG_HIGH},
    {"mad24", "lo", "u32 s32", 3, multiply_24},
    {"mad24", "hi", "u32 s32", 3, multiply_24, FLAG_HIGH},
    {"div", "", INTEGER_TYPES, 2, divide},
    {"rem", "", INTEGER_TYPES, 2, remainder_of},
    {"neg", "", "s16 s32 s64", 1, negate},
    {"abs", "", "s16 s32 s64", 1, add_distance},
    {"sad", "", INTEGER_TYPES, 3, add_distance},
    {"min", "", INTEGER_TYPES, 2, minimum},
    {"max", "", INTEGER_TYPES, 2, maximum},
    {"selp", "", BIT_TYPES " " INTEGER_TYPES " f32 f64", 3, choose},
    {COMBINERS, "add", WORD_TYPES, 2, add},
    {COMBINERS, "min", WORD_TYPES, 2, minimum},
    {COMBINERS, "max", WORD_TYPES, 2, maximum},
    {"atom red", "inc", "u32", 2, increment_wrapping},
    {"atom red", "dec", "u32", 2, decrement_wrapping},
    {"atom", "exch", "b32 b64", 2, exchange},
    {"atom", "cas", BIT_TYPES, 3, exchange_if_equal},
    {0},
};
