/* What the names in one call of a function stand for. */
#ifndef GPX_PTX_NAMES_H
#define GPX_PTX_NAMES_H

#include "ptx/instructions.h"

/* Starts as zeros, but for `flow`. */
typedef struct gpx_names {
    gpx_flow *flow;
    GPX_VECTOR(struct gpx_symbol) symbols;   /* a hash table */
    GPX_VECTOR(struct gpx_binding) bindings; /* a stack of the declarations in scope */
    size_t depth;                            /* of braces */
} gpx_names;

void gpx_names_destroy(gpx_names *names);

/* Makes a new node, which the name stands for until its scope ends. */
gpx_term gpx_names_declare(gpx_names *names, const gpx_ptx_variable *variable);

gpx_term gpx_names_look_up(gpx_names *names, gpx_token name);

void gpx_names_end_scope(gpx_names *names);

#endif
