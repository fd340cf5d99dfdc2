/* An instruction's name and modifiers. */
#include "decode.h"

#include <string.h>

mnemonic ptx_parse_mnemonic(parser *p, token name) {
    mnemonic m = {.name = name, .whole = name};
    while (p->token.kind == TOKEN_DIRECTIVE) {
        if (m.modifier_count == MAX_MODIFIERS)
            ptx_unsupported(p, &m);
        m.whole.length = (size_t)(p->token.text + p->token.length - name.text);
        m.modifiers[m.modifier_count++] = ptx_advance(p);
    }
    return m;
}

void ptx_unsupported(parser *p, const mnemonic *m) {
    ptx_fail_at(p, m->whole.line, "the instruction '%.*s' is not supported", SPELLING(m->whole));
}

static int take_token(mnemonic *m, const char *words, token *taken) {
    for (size_t i = 0; i < m->modifier_count; i++) {
        int index = ptx_word_index(m->modifiers[i], words);
        if (index >= 0) {
            *taken = m->modifiers[i];
            memmove(&m->modifiers[i], &m->modifiers[i + 1], (--m->modifier_count - i) * sizeof *taken);
            return index;
        }
    }
    return -1;
}

int ptx_take_one_of(mnemonic *m, const char *words) {
    return take_token(m, words, &(token){0});
}

bool ptx_take(mnemonic *m, const char *words) {
    return ptx_take_one_of(m, words) >= 0;
}

int ptx_require(parser *p, mnemonic *m, const char *words) {
    int index = ptx_take_one_of(m, words);
    if (index < 0)
        ptx_unsupported(p, m);
    return index;
}

static bool take_type(mnemonic *m, const char *types, value_type *type) {
    token name;
    return take_token(m, types, &name) >= 0 && ptx_type_named(name, type);
}

value_type ptx_require_type(parser *p, mnemonic *m, const char *types) {
    value_type type;
    if (!take_type(m, types, &type))
        ptx_unsupported(p, m);
    return type;
}

void ptx_require_no_more(parser *p, const mnemonic *m) {
    if (m->modifier_count)
        ptx_unsupported(p, m);
}

static bool take_all(mnemonic *m, const char *words) {
    size_t count = *words != '\0';
    for (const char *c = words; *c; c++)
        count += *c == ' ';
    while (count && ptx_take(m, words))
        count--;
    return count == 0;
}

static const operation *take_operation(const operation *table, mnemonic *m, value_type *type) {
    for (const operation *row = table; row->name; row++) {
        if (ptx_word_index(m->name, row->name) < 0)
            continue;
        mnemonic rest = *m;
        if (take_all(&rest, row->modifiers) && take_type(&rest, row->types, type)) {
            *m = rest;
            return row;
        }
    }
    return NULL;
}

const operation *ptx_require_operation(parser *p, mnemonic *m, instruction *in) {
    const operation *row = take_operation(ptx_integer_operations, m, &in->type);
    if (!row)
        row = take_operation(ptx_bit_operations, m, &in->type);
    if (!row)
        row = take_operation(ptx_float_operations, m, &in->type);
    if (!row)
        ptx_unsupported(p, m);
    in->source_type = in->type;
    in->compute = row->compute;
    in->flags |= row->flags;
    in->mode = row->mode;
    return row;
}
