/* Allocations that are freed together. */
#ifndef GPX_SIM_PTX_ARENA_H
#define GPX_SIM_PTX_ARENA_H

#include <stddef.h>

typedef struct ptx_arena {
    struct allocation *newest;
} ptx_arena;

/* Returns zeroed memory, or NULL. */
void *ptx_arena_allocate(ptx_arena *arena, size_t size);
void ptx_arena_free(ptx_arena *arena);

#endif
