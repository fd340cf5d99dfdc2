/* Decodes the instructions that touch memory or convert addresses. */
#include "decode.h"

#define MEMORY_TYPES "b8 u8 s8 " BIT_TYPES " " INTEGER_TYPES " " FLOAT_TYPES
#define SCOPES "cta cluster gpu sys"

static state_space take_space(mnemonic *m, bool is_written) {
    if (ptx_take(m, is_written ? "global" : "global const"))
        return SPACE_GLOBAL;
    if (ptx_take(m, "shared shared::cta"))
        return SPACE_SHARED;
    if (ptx_take(m, "local"))
        return SPACE_LOCAL;
    return ptx_take(m, "param param::entry param::func") ? SPACE_PARAM : SPACE_GENERIC;
}

static void take_access_modifiers(parser *p, mnemonic *m, instruction *in) {
    in->space = (uint8_t)take_space(m, in->op == OP_STORE);
    in->type = ptx_require_type(p, m, MEMORY_TYPES);
    in->count = (uint8_t)(1 << (ptx_take_one_of(m, "v2 v4") + 1));
    if (ptx_take(m, "volatile relaxed acquire release cv"))
        in->flags |= FLAG_YIELD;
    while (ptx_take(m, SCOPES " weak nc ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first "
                              "L1::evict_last L1::no_allocate L2::64B L2::128B L2::256B"))
        continue;
    ptx_require_no_more(p, m);
}

static void parse_values(parser *p, const mnemonic *m, instruction *in) {
    if (ptx_parse_vector(p, in->values, in->type, in->op == OP_LOAD) != in->count)
        ptx_fail(p, "'%.*s' takes %d values", SPELLING(m->whole), in->count);
}

static bool is_known_param(const function *kernel, const instruction *in) {
    if (in->space != SPACE_PARAM || in->base != SLOT_ZERO || in->count != 1 || !kernel->params.count)
        return false;
    extent last = kernel->params.items[kernel->params.count - 1];
    size_t size = in->type.bits / 8U, end = last.offset + last.size;
    return in->offset % size == 0 && in->offset < end && size <= end - in->offset;
}

void ptx_decode_load(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_LOAD;
    take_access_modifiers(p, m, in);
    parse_values(p, m, in);
    ptx_expect(p, ',');
    ptx_parse_address(p, in);
    if (is_known_param(p->function, in))
        in->op = OP_LOAD_PARAM;
}

void ptx_decode_store(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_STORE;
    take_access_modifiers(p, m, in);
    ptx_parse_address(p, in);
    ptx_expect(p, ',');
    parse_values(p, m, in);
}

/* `compute` is given three slots of its own: the old value and the operands. */
void ptx_decode_atomic(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_ATOMIC;
    in->count = 1;
    in->flags = FLAG_YIELD;
    in->space = (uint8_t)take_space(m, true);
    ptx_take(m, "relaxed acquire release acq_rel");
    ptx_take(m, SCOPES);
    const operation *row = ptx_require_operation(p, m, in);
    ptx_require_no_more(p, m);
    if (is_float(in->type) && in->type.bits == 32 && in->space != SPACE_SHARED)
        in->flags |= FLAG_FLUSH_INPUT | FLAG_FLUSH_RESULT;

    in->result = SLOT_SINK;
    if (ptx_word_index(m->name, "atom") == 0) {
        in->result = ptx_parse_result(p);
        ptx_expect(p, ',');
    }
    ptx_parse_address(p, in);
    for (size_t i = 1; i < row->source_count; i++) {
        ptx_expect(p, ',');
        in->values[i] = ptx_parse_source(p, in->type);
        in->source[i] = (uint32_t)i;
    }
}

static state_space require_space(parser *p, mnemonic *m) {
    state_space space = take_space(m, false);
    if (space == SPACE_GENERIC)
        ptx_unsupported(p, m);
    return space;
}

void ptx_decode_convert_address(parser *p, mnemonic *m, instruction *in) {
    state_space space = require_space(p, m);
    uint64_t window = window_of(space == SPACE_PARAM && !p->in_kernel ? SPACE_LOCAL : space);
    in->op = OP_ADDRESS;
    in->offset = ptx_take(m, "to") ? -window : window;
    in->source_type = ptx_require_type(p, m, "u64");
    ptx_parse_operands(p, in, 1);
    in->base = in->source[0];
}

static uint64_t is_in_space(const instruction *in, uint64_t *slots) {
    return space_of(slots[in->source[0]]) == in->space;
}

void ptx_decode_is_space(parser *p, mnemonic *m, instruction *in) {
    if (ptx_take(m, "const"))
        ptx_unsupported(p, m);
    in->space = (uint8_t)require_space(p, m);
    in->compute = is_in_space;
    ptx_parse_operands(p, in, 1);
}

void ptx_decode_fence(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_FENCE;
    ptx_take(m, "sc acq_rel acquire release");
    ptx_require(p, m, SCOPES " gl");
}
