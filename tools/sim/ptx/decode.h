/* Turns the text of one instruction into its decoded form. A decoder takes the modifiers that it understands, and
 * then reads the operands. A modifier that nothing took makes the instruction unsupported. */
#ifndef GPX_SIM_PTX_DECODE_H
#define GPX_SIM_PTX_DECODE_H

#include "parser.h"

#define BIT_TYPES "b16 b32 b64"
#define INTEGER_TYPES "u16 u32 u64 s16 s32 s64"
#define FLOAT_TYPES "f16 bf16 f32 f64"
#define ROUNDINGS "rn rz rm rp"

enum { MAX_MODIFIERS = 12 };

typedef struct mnemonic {
    token name, whole;
    token modifiers[MAX_MODIFIERS]; /* those not yet taken */
    size_t modifier_count;
} mnemonic;

typedef void decoder(parser *p, mnemonic *m, instruction *in);

/* An instruction that computes one value from its sources. In a table, the first row that fits is taken. */
typedef struct operation {
    const char *name, *modifiers; /* all of the modifiers must be present */
    const char *types;
    size_t source_count;
    compute_fn *compute;
    uint16_t flags;
    uint8_t mode;
} operation;

/* Each ends with a row of zeros. */
extern const operation ptx_integer_operations[], ptx_bit_operations[], ptx_float_operations[];

/* mnemonic.c */
mnemonic ptx_parse_mnemonic(parser *p, token name);
_Noreturn void ptx_unsupported(parser *p, const mnemonic *m);
/* Takes the first modifier that is among the space-separated `words`, and returns its position there, or -1. */
int ptx_take_one_of(mnemonic *m, const char *words);
bool ptx_take(mnemonic *m, const char *words);
int ptx_require(parser *p, mnemonic *m, const char *words);
value_type ptx_require_type(parser *p, mnemonic *m, const char *types);
void ptx_require_no_more(parser *p, const mnemonic *m);
/* Sets what the instruction computes, and on which type. */
const operation *ptx_require_operation(parser *p, mnemonic *m, instruction *in);

/* operands.c */
uint32_t ptx_parse_result(parser *p);
uint32_t ptx_parse_source(parser *p, value_type type);
/* A source that may be negated with '!'. */
uint32_t ptx_parse_predicate(parser *p);
/* The result and the sources, of `source_type`. */
void ptx_parse_operands(parser *p, instruction *in, size_t source_count);
/* One operand, or several in braces. Returns their number. */
uint8_t ptx_parse_vector(parser *p, uint32_t slots[MAX_VECTOR], value_type type, bool are_results);
/* Sets `base` and `offset`, and settles `space` by the variable, if one is named. */
void ptx_parse_address(parser *p, instruction *in);

/* compare.c, convert.c */
decoder ptx_decode_compare, ptx_decode_convert;

/* decode_memory.c */
decoder ptx_decode_load, ptx_decode_store, ptx_decode_atomic, ptx_decode_convert_address, ptx_decode_is_space,
    ptx_decode_fence;

/* decode_control.c */
decoder ptx_decode_branch, ptx_decode_call, ptx_decode_stop, ptx_decode_sleep, ptx_decode_barrier, ptx_decode_shuffle,
    ptx_decode_vote, ptx_decode_active_mask, ptx_decode_match, ptx_decode_reduce;

/* bits.c, integer.c */
compute_fn ptx_copy, ptx_not, ptx_pack, ptx_dot_product;

#endif
