/* Chooses an instruction's decoder, and decodes moves and arithmetic. */
#include "decode.h"
#include "real.h"

static uint64_t compute_pair(const instruction *in, uint64_t *slots) {
    instruction half = *in;
    uint64_t sources[3], result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        for (uint32_t i = 0; i < 3; i++) {
            half.source[i] = i;
            sources[i] = slots[in->source[i]] >> shift;
        }
        result |= low_bits(in->wrapped(&half, sources), 16) << shift;
    }
    return result;
}

/* Leaves a pair of halves looking like one. */
static bool take_pair(mnemonic *m) {
    token *last = m->modifier_count ? &m->modifiers[m->modifier_count - 1] : NULL;
    if (!last || ptx_word_index(*last, "f16x2 bf16x2") < 0)
        return false;
    last->length -= strlen("x2");
    return true;
}

static void take_float_modifiers(mnemonic *m, instruction *in) {
    int mode = ptx_take_one_of(m, in->type.bits == 16 ? "rn" : ROUNDINGS);
    in->rounding = (uint8_t)(mode < 0 ? ROUND_NEAREST : mode);
    if (ptx_take(m, "ftz"))
        in->flags |= FLAG_FLUSH_INPUT | FLAG_FLUSH_RESULT;
    if (ptx_take(m, "sat"))
        in->flags |= FLAG_SATURATE;
    ptx_apply_rounding(in);
}

static void decode_arithmetic(parser *p, mnemonic *m, instruction *in) {
    bool is_pair = take_pair(m);
    const operation *row = ptx_require_operation(p, m, in);
    if (is_float(in->type))
        take_float_modifiers(m, in);
    if (is_pair) {
        in->wrapped = in->compute;
        in->compute = compute_pair;
    }
    ptx_require_no_more(p, m);
    ptx_parse_operands(p, in, row->source_count);
}

static void decode_dot_product(parser *p, mnemonic *m, instruction *in) {
    in->count = ptx_word_index(m->name, "dp4a") == 0 ? 4 : 2;
    if (in->count == 2 && ptx_require(p, m, "lo hi"))
        in->flags |= FLAG_HIGH;
    in->type = ptx_require_type(p, m, "u32 s32");
    in->source_type = ptx_require_type(p, m, "u32 s32");
    in->compute = ptx_dot_product;
    ptx_parse_operands(p, in, 3);
}

static void decode_move(parser *p, mnemonic *m, instruction *in) {
    in->type = ptx_require_type(p, m, "pred " BIT_TYPES " " INTEGER_TYPES " f32 f64");
    size_t code_count = p->function->code_count;
    uint8_t results = ptx_parse_vector(p, in->values, in->type, true);
    ptx_expect(p, ',');
    uint8_t sources = ptx_parse_vector(p, in->source, in->type, false);
    in->result = in->values[0];
    in->count = (uint8_t)(results * sources);
    if ((results > 1 && sources > 1) || in->type.bits % in->count)
        ptx_fail(p, "the vectors of '%.*s' do not fit its type", SPELLING(m->whole));
    in->op = results > 1 ? OP_UNPACK : OP_COMPUTE;
    in->compute = sources > 1 ? ptx_pack : ptx_copy;

    /* Every thread starts by moving special registers, so write them straight to where they go. */
    if (in->count == 1 && in->guard == SLOT_ZERO && p->function->code_count > code_count) {
        uint32_t result = in->result;
        *in = p->function->code[--p->function->code_count];
        in->result = result;
    }
}

static decoder *decoder_for(token name) {
    static const struct {
        const char *names;
        decoder *decode;
    } decoders[] = {
        {"mov", decode_move},
        {"ld ldu", ptx_decode_load},
        {"st", ptx_decode_store},
        {"setp set", ptx_decode_compare},
        {"cvt", ptx_decode_convert},
        {"cvta", ptx_decode_convert_address},
        {"isspacep", ptx_decode_is_space},
        {"atom red", ptx_decode_atomic},
        {"membar fence", ptx_decode_fence},
        {"dp4a dp2a", decode_dot_product},
        {"bra", ptx_decode_branch},
        {"call", ptx_decode_call},
        {"ret exit trap", ptx_decode_stop},
        {"nanosleep", ptx_decode_sleep},
        {"bar barrier", ptx_decode_barrier},
        {"shfl", ptx_decode_shuffle},
        {"vote", ptx_decode_vote},
        {"activemask", ptx_decode_active_mask},
        {"match", ptx_decode_match},
        {"redux", ptx_decode_reduce},
    };
    for (size_t i = 0; i < sizeof decoders / sizeof *decoders; i++)
        if (ptx_word_index(name, decoders[i].names) >= 0)
            return decoders[i].decode;
    return decode_arithmetic;
}

void ptx_parse_instruction(parser *p, token name, instruction *in) {
    mnemonic m = ptx_parse_mnemonic(p, name);
    decoder_for(name)(p, &m, in);
    ptx_require_no_more(p, &m);
    ptx_expect(p, ';');
    ptx_emit(p, in);
}
