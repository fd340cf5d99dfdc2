/* Decodes branches, calls, and the instructions in which threads meet. */
#include "decode.h"

static const value_type WORD = {KIND_BITS, 32};

static uint32_t parse_next_word(parser *p) {
    ptx_expect(p, ',');
    return ptx_parse_source(p, WORD);
}

void ptx_decode_branch(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_BRANCH;
    ptx_take(m, "uni");
    p->branches = ptx_grow(p, p->branches, p->branch_count, sizeof *p->branches);
    p->branches[p->branch_count++] = (branch){p->function->code_count, ptx_expect_name(p), p->scope};
}

static extent_list parse_call_params(parser *p) {
    extent_list list = {0};
    ptx_expect(p, '(');
    while (!ptx_accept(p, ')')) {
        if (list.count)
            ptx_expect(p, ',');
        const symbol *param = ptx_find(p, p->scope, p->token);
        if (!param || param->kind != SYMBOL_VARIABLE || param->space != SPACE_LOCAL)
            ptx_expected(p, "a '.param' variable");
        ptx_advance(p);
        list.items = ptx_grow(p, list.items, list.count, sizeof *list.items);
        list.items[list.count++] = (extent){param->value, param->size};
    }
    return list;
}

void ptx_decode_call(parser *p, mnemonic *m, instruction *in) {
    call_site *call = ptx_allocate(p, &p->module->arena, sizeof *call);
    *call = (call_site){.caller = p->function, .line = in->line, .next = p->function->calls};
    ptx_take(m, "uni");
    if (ptx_at(p, '(')) {
        call->results = parse_call_params(p);
        ptx_expect(p, ',');
    }
    const symbol *callee = ptx_find(p, p->scope, p->token);
    if (!callee || callee->kind != SYMBOL_FUNCTION)
        ptx_expected(p, "a declared function (indirect calls are not supported)");
    ptx_advance(p);
    call->callee = callee->function;
    if (ptx_accept(p, ','))
        call->arguments = parse_call_params(p);
    p->function->calls = call;
    in->op = OP_CALL;
    in->call = call;
}

void ptx_decode_stop(parser *p, mnemonic *m, instruction *in) {
    const opcode ops[] = {p->in_kernel ? OP_EXIT : OP_RETURN, OP_EXIT, OP_TRAP};
    in->op = (uint8_t)ops[ptx_word_index(m->name, "ret exit trap")];
    ptx_take(m, "uni");
}

void ptx_decode_sleep(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_SLEEP;
    in->flags = FLAG_YIELD;
    in->source[0] = ptx_parse_source(p, ptx_require_type(p, m, "u32"));
}

/* The sources are the barrier, the number of threads (0 for all), and the predicate that is reduced. */
void ptx_decode_barrier(parser *p, mnemonic *m, instruction *in) {
    in->result = SLOT_SINK;
    if (ptx_take(m, "warp")) {
        ptx_require(p, m, "sync");
        in->op = OP_WARP_BARRIER;
        in->base = ptx_parse_source(p, WORD);
        return;
    }
    in->op = OP_BARRIER;
    in->mode = BARRIER_PLAIN;
    ptx_take(m, "cta");
    ptx_take(m, "aligned");
    bool reduces = ptx_require(p, m, "sync red");
    if (reduces) {
        in->mode = (uint8_t)ptx_require(p, m, "and or popc");
        ptx_require(p, m, "pred u32");
        in->result = ptx_parse_result(p);
        ptx_expect(p, ',');
    }
    in->source[0] = ptx_parse_source(p, WORD);
    int count = 1;
    while (count < 2 + reduces && ptx_accept(p, ','))
        in->source[count++] = ptx_parse_predicate(p);
    if (reduces && count == 1)
        ptx_expected(p, "a predicate");
    if (reduces && count == 2) {
        in->source[2] = in->source[1];
        in->source[1] = SLOT_ZERO;
    }
}

static void parse_members(parser *p, mnemonic *m, instruction *in) {
    if (ptx_take(m, "sync"))
        in->base = parse_next_word(p);
    else
        in->flags |= FLAG_CONVERGED;
}

void ptx_decode_shuffle(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_SHUFFLE;
    in->mode = (uint8_t)ptx_require(p, m, "up down bfly idx");
    ptx_require(p, m, "b32");
    in->result = ptx_parse_result(p);
    in->values[0] = ptx_accept(p, '|') ? ptx_parse_result(p) : SLOT_SINK;
    for (int i = 0; i < 3; i++)
        in->source[i] = parse_next_word(p);
    parse_members(p, m, in);
}

void ptx_decode_vote(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_VOTE;
    in->mode = (uint8_t)ptx_require(p, m, "all any uni ballot");
    ptx_require(p, m, in->mode == VOTE_BALLOT ? "b32" : "pred");
    in->result = ptx_parse_result(p);
    ptx_expect(p, ',');
    in->source[0] = ptx_parse_predicate(p);
    parse_members(p, m, in);
}

void ptx_decode_active_mask(parser *p, mnemonic *m, instruction *in) {
    ptx_require(p, m, "b32");
    in->op = OP_VOTE;
    in->mode = VOTE_BALLOT;
    in->flags = FLAG_CONVERGED;
    in->result = ptx_parse_result(p);
    in->source[0] = ptx_new_slot(p, 1);
}

void ptx_decode_match(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_MATCH;
    ptx_require(p, m, "any");
    in->type = in->source_type = ptx_require_type(p, m, "b32 b64");
    ptx_parse_operands(p, in, 1);
    parse_members(p, m, in);
}

void ptx_decode_reduce(parser *p, mnemonic *m, instruction *in) {
    in->op = OP_REDUCE;
    ptx_require_operation(p, m, in);
    ptx_parse_operands(p, in, 1);
    parse_members(p, m, in);
}
