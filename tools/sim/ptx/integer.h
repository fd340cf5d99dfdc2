/* The ways to read an integer source. */
#ifndef GPX_SIM_PTX_INTEGER_H
#define GPX_SIM_PTX_INTEGER_H

#include "decode.h"

#define WORD_TYPES "u32 u64 s32 s64"
#define COMBINERS "atom red redux"

typedef __int128 wide;

static inline uint64_t raw(const instruction *in, const uint64_t *slots, int index) {
    return slots[in->source[index]];
}

static inline uint64_t extended(const instruction *in, const uint64_t *slots, int index) {
    return extend(in->type, raw(in, slots, index));
}

static inline uint64_t unsigned_source(const instruction *in, const uint64_t *slots, int index) {
    return low_bits(raw(in, slots, index), in->type.bits);
}

/* Signed and unsigned values alike fit, so one formula serves both. */
static inline wide exact(const instruction *in, const uint64_t *slots, int index) {
    uint64_t value = extended(in, slots, index);
    return in->type.kind == KIND_SIGNED ? (wide)(int64_t)value : (wide)value;
}

#endif
