/* A range such as %r<1000000> is never spelled out: its registers get their nodes as they appear. Ranges of the same
 * name in two scopes thus share nodes, which only makes the facts fewer. */
#include "ptx/names.h"

#include <stdlib.h>

/* Only names that were made to collide form a longer chain, and it loses the flow. */
enum { LONGEST_CHAIN = 32 };

/* The table's array holds its buckets too. Links are indices plus one. */
typedef struct gpx_symbol {
    gpx_token name;
    gpx_term term; /* its node is 0 while the name stands for nothing */
    uint32_t hash, next, first_in_bucket;
} gpx_symbol;

typedef struct gpx_binding {
    size_t depth;
    uint32_t symbol;
    gpx_term hidden;
} gpx_binding;

/* FNV-1a, with its high half folded into the low one. */
static uint32_t hash_of(gpx_token name) {
    uint32_t hash = 2166136261;
    for (uint32_t i = 0; i < name.length; i++)
        hash = (hash ^ (unsigned char)name.text[i]) * 16777619;
    return hash ^ hash >> 16;
}

/* There are as many buckets as the largest power of two up to the count. */
static uint32_t *bucket_of(const gpx_names *names, uint32_t hash) {
    uint32_t buckets = UINT32_C(1) << (31 - __builtin_clz(names->symbols.count));
    return &names->symbols.items[hash & (buckets - 1)].first_in_bucket;
}

static void link_symbol(gpx_names *names, uint32_t index) {
    uint32_t *bucket = bucket_of(names, names->symbols.items[index].hash);
    names->symbols.items[index].next = *bucket;
    *bucket = index + 1;
}

static gpx_symbol *add(gpx_names *names, gpx_token name, uint32_t hash) {
    uint32_t index = names->symbols.count;
    if (!gpx_flow_require(names->flow, GPX_APPEND(&names->symbols)))
        return NULL;
    gpx_symbol *symbols = names->symbols.items;
    symbols[index] = (gpx_symbol){name, .hash = hash};
    bool has_more_buckets = (names->symbols.count & index) == 0;
    for (uint32_t i = 0; has_more_buckets && i < index; i++)
        symbols[i].first_in_bucket = 0;
    for (uint32_t i = has_more_buckets ? 0 : index; i <= index; i++)
        link_symbol(names, i);
    return &symbols[index];
}

/* Returns NULL if the flow is lost. */
static gpx_symbol *find_or_add(gpx_names *names, gpx_token name) {
    uint32_t hash = hash_of(name), link = names->symbols.count > 0 ? *bucket_of(names, hash) : 0;
    for (int length = 0; link && length < LONGEST_CHAIN; length++) {
        gpx_symbol *symbol = &names->symbols.items[link - 1];
        if (symbol->hash == hash && gpx_token_compare(symbol->name, name) == 0)
            return symbol;
        link = symbol->next;
    }
    names->flow->is_lost |= link != 0;
    return link ? NULL : add(names, name, hash);
}

gpx_term gpx_names_declare(gpx_names *names, const gpx_ptx_variable *variable) {
    gpx_symbol *named = find_or_add(names, variable->name);
    gpx_binding *binding = named ? gpx_flow_require(names->flow, GPX_APPEND(&names->bindings)) : NULL;
    if (!binding)
        return (gpx_term){0};
    *binding = (gpx_binding){names->depth, (uint32_t)(named - names->symbols.items), named->term};
    named->term = (gpx_term){.node = gpx_flow_add_node(names->flow),
                             .parameter_size = variable->is_parameter ? variable->size : 0,
                             .is_aggregate = variable->is_aggregate};
    return named->term;
}

/* The assembler takes %r01 for %r1. */
static bool has_padded_number(gpx_token name) {
    uint32_t start = name.length;
    while (start > 0 && name.text[start - 1] >= '0' && name.text[start - 1] <= '9')
        start--;
    return start + 1 < name.length && name.text[start] == '0';
}

gpx_term gpx_names_look_up(gpx_names *names, gpx_token name) {
    gpx_symbol *named = find_or_add(names, name);
    if (!named)
        return (gpx_term){0};
    if (named->term.node == 0) {
        named->term.node = gpx_flow_add_node(names->flow);
        names->flow->is_lost |= has_padded_number(name);
        /* It may be a variable of the module in one scope, and a register in another. */
        if (name.text[0] != '%')
            gpx_flow_define(names->flow, named->term.node, GPX_ORIGIN_ANY, GPX_MADE_ELSEWHERE);
    }
    return named->term;
}

void gpx_names_end_scope(gpx_names *names) {
    while (names->bindings.count > 0 && names->bindings.items[names->bindings.count - 1].depth == names->depth) {
        const gpx_binding *binding = &names->bindings.items[--names->bindings.count];
        names->symbols.items[binding->symbol].term = binding->hidden;
    }
    names->depth--;
}

void gpx_names_destroy(gpx_names *names) {
    free(names->symbols.items);
    free(names->bindings.items);
}
