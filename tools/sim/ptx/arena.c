#include "arena.h"

#include <stdlib.h>

struct allocation {
    struct allocation *older;
    max_align_t bytes[];
};

void *ptx_arena_allocate(ptx_arena *arena, size_t size) {
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        return NULL;
    allocation->older = arena->newest;
    arena->newest = allocation;
    return allocation->bytes;
}

void ptx_arena_free(ptx_arena *arena) {
    while (arena->newest) {
        struct allocation *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
