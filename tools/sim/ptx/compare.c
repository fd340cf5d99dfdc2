/* setp and set. An instruction's `mode` is the set of orders for which its comparison holds. */
#include "decode.h"
#include "real.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { JOIN_AND, JOIN_OR, JOIN_XOR };

static uint64_t compare_integers(const instruction *in, uint64_t *slots) {
    uint64_t bias = in->source_type.kind == KIND_SIGNED ? UINT64_C(1) << 63 : 0;
    uint64_t a = extend(in->source_type, slots[in->source[0]]) ^ bias;
    uint64_t b = extend(in->source_type, slots[in->source[1]]) ^ bias;
    return in->mode >> ((a >= b) + (a > b)) & 1;
}

static uint64_t compare_reals(const instruction *in, uint64_t *slots) {
    double a = real_source(in, slots, 0), b = real_source(in, slots, 1);
    return in->mode >> (isunordered(a, b) ? 3 : (a >= b) + (a > b)) & 1;
}

static bool join(unsigned how, bool a, bool b) {
    if (how == JOIN_XOR)
        return a != b;
    return how == JOIN_AND ? a && b : a || b;
}

/* The general form: joined with a third source as `count` says, and with the opposite result in `values[0]`. */
static uint64_t compare_and_join(const instruction *in, uint64_t *slots) {
    bool holds = in->wrapped(in, slots), other = slots[in->source[2]] & 1;
    slots[in->values[0]] = join(in->count, !holds, other);
    if (!join(in->count, holds, other))
        return 0;
    return is_float(in->type) ? real_bits(in->type, 1, ROUND_NEAREST) : UINT64_MAX;
}

static uint8_t require_comparison(parser *p, mnemonic *m, value_type type) {
    static const uint8_t orders[] = {EQUAL, LESS | GREATER, LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
    int index = ptx_take_one_of(m, "eq ne lt le gt ge");
    if (index >= 0)
        return orders[index];
    if (!is_float(type))
        return orders[2 + ptx_require(p, m, "lo ls hi hs")];
    index = ptx_take_one_of(m, "equ neu ltu leu gtu geu");
    if (index >= 0)
        return orders[index] | UNORDERED;
    return ptx_require(p, m, "num nan") ? UNORDERED : LESS | EQUAL | GREATER;
}

void ptx_decode_compare(parser *p, mnemonic *m, instruction *in) {
    bool gives_number = ptx_word_index(m->name, "set") == 0;
    if (gives_number)
        in->type = ptx_require_type(p, m, "u16 s16 u32 s32 f16 f32");
    in->source_type = ptx_require_type(p, m, BIT_TYPES " " INTEGER_TYPES " " FLOAT_TYPES);
    in->mode = require_comparison(p, m, in->source_type);
    in->compute = is_float(in->source_type) ? compare_reals : compare_integers;
    if (ptx_take(m, "ftz"))
        in->flags |= FLAG_FLUSH_INPUT;
    int how = ptx_take_one_of(m, "and or xor");
    ptx_require_no_more(p, m);

    in->result = ptx_parse_result(p);
    in->values[0] = ptx_accept(p, '|') ? ptx_parse_result(p) : SLOT_SINK;
    for (int i = 0; i < (how < 0 ? 2 : 3); i++) {
        ptx_expect(p, ',');
        in->source[i] = i < 2 ? ptx_parse_source(p, in->source_type) : ptx_parse_predicate(p);
    }
    if (gives_number || how >= 0 || in->values[0] != SLOT_SINK) {
        in->count = (uint8_t)(how < 0 ? JOIN_OR : how);
        in->wrapped = in->compute;
        in->compute = compare_and_join;
    }
}
