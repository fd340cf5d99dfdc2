/* Logic, shifts and bit fields. */
#include "integer.h"

static uint64_t mask_of(unsigned bits) {
    return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

uint64_t ptx_copy(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0);
}

uint64_t ptx_pack(const instruction *in, uint64_t *slots) {
    unsigned width = in->type.bits / in->count;
    uint64_t result = 0;
    for (int i = 0; i < in->count; i++)
        result |= low_bits(raw(in, slots, i), width) << ((unsigned)i * width);
    return result;
}

static uint64_t bit_and(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) & raw(in, slots, 1);
}

static uint64_t bit_or(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) | raw(in, slots, 1);
}

static uint64_t bit_xor(const instruction *in, uint64_t *slots) {
    return raw(in, slots, 0) ^ raw(in, slots, 1);
}

uint64_t ptx_not(const instruction *in, uint64_t *slots) {
    return ~raw(in, slots, 0);
}

static uint64_t is_zero(const instruction *in, uint64_t *slots) {
    return unsigned_source(in, slots, 0) == 0;
}

static uint64_t look_up_logic(const instruction *in, uint64_t *slots) {
    uint64_t a = raw(in, slots, 0), b = raw(in, slots, 1), c = raw(in, slots, 2), result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (raw(in, slots, 3) >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static uint64_t shift_left(const instruction *in, uint64_t *slots) {
    uint32_t amount = (uint32_t)raw(in, slots, 1);
    return amount < 64 ? raw(in, slots, 0) << amount : 0;
}

static uint64_t shift_right(const instruction *in, uint64_t *slots) {
    uint32_t amount = (uint32_t)raw(in, slots, 1);
    return (uint64_t)(exact(in, slots, 0) >> (amount < 64 ? amount : 64));
}

static uint64_t joined_words(const instruction *in, const uint64_t *slots) {
    return raw(in, slots, 1) << 32 | (uint32_t)raw(in, slots, 0);
}

static unsigned bit_count(const instruction *in, const uint64_t *slots, int index) {
    uint32_t count = (uint32_t)raw(in, slots, index);
    return in->flags & FLAG_CLAMP && count >= 32 ? 32 : count % 32;
}

static uint64_t funnel_shift(const instruction *in, uint64_t *slots) {
    unsigned amount = bit_count(in, slots, 2);
    return joined_words(in, slots) >> (in->flags & FLAG_HIGH ? 32 - amount : amount);
}

static uint64_t permute_bytes(const instruction *in, uint64_t *slots) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t selector = raw(in, slots, 2) >> (4 * i);
        uint64_t byte = joined_words(in, slots) >> (8 * (selector & 7));
        result |= low_bits(selector & 8 ? sign_extend(byte, 8) >> 8 : byte, 8) << (8 * i);
    }
    return result;
}

static uint64_t count_ones(const instruction *in, uint64_t *slots) {
    return (uint64_t)__builtin_popcountll(unsigned_source(in, slots, 0));
}

static uint64_t bit_length(uint64_t value) {
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

static uint64_t count_leading_zeros(const instruction *in, uint64_t *slots) {
    return in->type.bits - bit_length(unsigned_source(in, slots, 0));
}

static uint64_t find_top_bit(const instruction *in, uint64_t *slots) {
    wide value = exact(in, slots, 0);
    uint64_t length = bit_length((uint64_t)(value < 0 ? ~value : value));
    return length && in->flags & FLAG_HIGH ? in->type.bits - length : length - 1;
}

static uint64_t reverse_bits(const instruction *in, uint64_t *slots) {
    uint64_t result = 0;
    for (unsigned i = 0; i < in->type.bits; i++)
        result = result << 1 | (raw(in, slots, 0) >> i & 1);
    return result;
}

static uint64_t extract_field(const instruction *in, uint64_t *slots) {
    uint8_t position = (uint8_t)raw(in, slots, 1), length = (uint8_t)raw(in, slots, 2);
    uint64_t field = (uint64_t)(exact(in, slots, 0) >> (position < 64 ? position : 64));
    return length ? extend((value_type){in->type.kind, length < 64 ? length : 64}, field) : 0;
}

static uint64_t insert_field(const instruction *in, uint64_t *slots) {
    uint8_t position = (uint8_t)raw(in, slots, 2), length = (uint8_t)raw(in, slots, 3);
    if (position >= 64)
        return raw(in, slots, 1);
    uint64_t field = mask_of(length) << position;
    return (raw(in, slots, 1) & ~field) | (raw(in, slots, 0) << position & field);
}

static uint64_t make_mask(const instruction *in, uint64_t *slots) {
    return mask_of(bit_count(in, slots, 1)) << bit_count(in, slots, 0);
}

static uint64_t extend_field(const instruction *in, uint64_t *slots) {
    unsigned length = bit_count(in, slots, 1);
    return length ? extend((value_type){in->type.kind, (uint8_t)length}, raw(in, slots, 0)) : 0;
}

/* Counts set bits from a base: upwards for a positive count, downwards for a negative one. */
static uint64_t find_nth_bit(const instruction *in, uint64_t *slots) {
    uint32_t mask = (uint32_t)raw(in, slots, 0), position = (uint32_t)raw(in, slots, 1);
    int64_t count = (int32_t)raw(in, slots, 2), step = count < 0 ? -1 : 1;
    if (count == 0)
        return position < 32 && mask >> position & 1 ? position : UINT32_MAX;
    for (; position < 32; position += (uint32_t)step) {
        count -= mask >> position & 1 ? step : 0;
        if (count == 0)
            return position;
    }
    return UINT32_MAX;
}

#define LOGIC_TYPES "pred " BIT_TYPES

const operation ptx_bit_operations[] = {
    {"and", "", LOGIC_TYPES, 2, bit_and},
    {"or", "", LOGIC_TYPES, 2, bit_or},
    {"xor", "", LOGIC_TYPES, 2, bit_xor},
    {"not", "", LOGIC_TYPES, 1, ptx_not},
    {"cnot", "", BIT_TYPES, 1, is_zero},
    {"lop3", "", "b32", 4, look_up_logic},
    {"shl", "", BIT_TYPES, 2, shift_left},
    {"shr", "", BIT_TYPES " " INTEGER_TYPES, 2, shift_right},
    {"shf", "l wrap", "b32", 3, funnel_shift, FLAG_HIGH},
    {"shf", "l clamp", "b32", 3, funnel_shift, FLAG_HIGH | FLAG_CLAMP},
    {"shf", "r wrap", "b32", 3, funnel_shift},
    {"shf", "r clamp", "b32", 3, funnel_shift, FLAG_CLAMP},
    {"prmt", "", "b32", 3, permute_bytes},
    {"popc", "", "b32 b64", 1, count_ones},
    {"clz", "", "b32 b64", 1, count_leading_zeros},
    {"bfind", "shiftamt", WORD_TYPES, 1, find_top_bit, FLAG_HIGH},
    {"bfind", "", WORD_TYPES, 1, find_top_bit},
    {"brev", "", "b32 b64", 1, reverse_bits},
    {"bfe", "", WORD_TYPES, 3, extract_field},
    {"bfi", "", "b32 b64", 4, insert_field},
    {"bmsk", "wrap", "b32", 2, make_mask},
    {"bmsk", "clamp", "b32", 2, make_mask, FLAG_CLAMP},
    {"szext", "wrap", "u32 s32", 2, extend_field},
    {"szext", "clamp", "u32 s32", 2, extend_field, FLAG_CLAMP},
    {"fns", "", "b32", 3, find_nth_bit},
    {COMBINERS, "and", "b32 b64", 2, bit_and},
    {COMBINERS, "or", "b32 b64", 2, bit_or},
    {COMBINERS, "xor", "b32 b64", 2, bit_xor},
    {0},
};
