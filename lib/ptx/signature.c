#include "ptx/signature.h"

#include "base/error.h"
#include "ptx/body.h"

#include <stdlib.h>

/* What the accesses through one parameter show. */
typedef struct evidence {
    gpx_ptx_variable declared;
    uint8_t does;
    unsigned maybe_as, surely_as;
    unsigned sizes, strides; /* as bits */
} evidence;

static unsigned maybe_as(const gpx_node *node) {
    return node->uses / GPX_USE_MAYBE_AS(1) & GPX_EVERY_AS;
}

static unsigned surely_as(const gpx_node *node) {
    return node->uses / GPX_USE_SURELY_AS(1) & GPX_EVERY_AS;
}

/* The floating-point type that fills this many bytes, if C has one. */
static unsigned float_of_size(uint32_t size) {
    return size == sizeof(float) ? GPX_AS_FLOAT : size == sizeof(double) ? GPX_AS_DOUBLE : 0;
}

static void weigh_access(const gpx_flow *flow, const gpx_flow_access *access, evidence *found) {
    const gpx_node *value = &flow->nodes.items[access->value];
    unsigned maybe = access->type.as ? access->type.as : GPX_AS_INTEGER, surely = access->type.as;
    if (access->kind == GPX_ACCESS_LOAD) {
        maybe = maybe_as(value);
        surely = value->definitions == 1 ? surely_as(value) : 0;
    } else if (access->kind == GPX_ACCESS_STORE) {
        maybe = value->made & GPX_EVERY_AS;
        surely = value->made & GPX_MADE_ELSEWHERE ? 0 : maybe;
    }
    /* Floats that are accessed as integers, or in pieces, may have been meant as those. */
    unsigned floats = maybe & (GPX_AS_FLOAT | GPX_AS_DOUBLE);
    if (floats && (access->type.as == GPX_AS_INTEGER || floats != float_of_size(access->type.size)))
        maybe = GPX_EVERY_AS;
    found->does |= access->kind;
    found->sizes |= access->type.size;
    /* A mask may hide an index's stride, but no compiler narrows an atomic. */
    const gpx_node *address = &flow->nodes.items[access->address];
    bool is_indexed_add = access->kind == GPX_ACCESS_ATOMIC_ADD && (address->axes & GPX_EVERY_AXIS) != 0;
    found->strides |= address->strides == 0 && is_indexed_add ? access->type.size : address->strides;
    found->maybe_as |= maybe;
    found->surely_as |= surely;
}

static gpx_parameter_kind kind_of_value(const gpx_ptx_variable *declared, unsigned maybe, unsigned surely) {
    unsigned as = declared->type.as, its_float = float_of_size(declared->size);
    if (declared->is_aggregate)
        return GPX_PARAMETER_STRUCT;
    if (its_float && as == its_float)
        return maybe == 0 || (maybe & its_float) ? GPX_PARAMETER_FLOAT : GPX_PARAMETER_UNKNOWN;
    if (its_float && as == 0 && (surely & its_float))
        return GPX_PARAMETER_FLOAT;
    bool is_integer = surely == GPX_AS_INTEGER && maybe == GPX_AS_INTEGER && !declared->is_pointer;
    return is_integer ? GPX_PARAMETER_INTEGER : GPX_PARAMETER_UNKNOWN;
}

static bool may_be_pointer(const gpx_ptx_variable *declared) {
    return declared->size == sizeof(uint64_t) && !declared->is_aggregate && declared->type.as != GPX_AS_DOUBLE;
}

static gpx_parameter conclude(const evidence *found, const gpx_node *node) {
    const gpx_ptx_variable *declared = &found->declared;
    gpx_parameter facts = {declared->size, kind_of_value(declared, maybe_as(node), surely_as(node)),
                           .is_unused = node->uses == 0, .bounds_axes = node->bounds_axes};
    if (may_be_pointer(declared))
        facts.never = GPX_EVERY_ACCESS & ~node->uses;
    if (found->does && !(node->uses & GPX_USE_MAY_CANCEL)) {
        facts.kind = GPX_PARAMETER_POINTER;
        facts.does = found->does;
        bool is_one_size = found->sizes == sizeof(uint32_t) || found->sizes == sizeof(uint64_t);
        /* The size alone is not enough: a compiler loads half of a number if only that is used. */
        facts.element_size = is_one_size && found->sizes == found->strides ? (uint8_t)found->sizes : 0;
        facts.element = found->surely_as && found->maybe_as != GPX_EVERY_AS ? (uint8_t)found->maybe_as : 0;
    }
    bool may_be_more = may_be_pointer(declared) && (declared->is_pointer || facts.is_unused || found->does);
    facts.seems_integer =
        declared->type.as == GPX_AS_INTEGER && !may_be_more && !(surely_as(node) & ~(unsigned)GPX_AS_INTEGER);
    return facts;
}

/* Fills `found` unless it is NULL. Returns false if a parameter's size cannot be read. */
static bool read_parameters(const gpx_ptx_function *kernel, evidence *found, uint32_t *count) {
    gpx_token at = gpx_token_first(kernel->parameters ? kernel->parameters + 1 : ")");
    for (*count = 0; at.kind != ')'; ++*count) {
        gpx_ptx_variable declared;
        if ((*count > 0 && !gpx_token_accept(&at, ',')) || !gpx_ptx_read_variable(&at, &declared) ||
            declared.size == 0 || !declared.is_parameter || declared.is_range)
            return false;
        if (found)
            found[*count].declared = declared;
    }
    return true;
}

static gpx_origin origin_of(const gpx_ptx_variable *declared, uint32_t position) {
    if (!may_be_pointer(declared))
        return (gpx_origin){declared->size < sizeof(uint64_t) ? GPX_ORIGIN_NUMBER : GPX_ORIGIN_ANY};
    return (gpx_origin){declared->is_pointer ? GPX_ORIGIN_ADDRESS : GPX_ORIGIN_PARAMETER, position};
}

static void follow(gpx_flow *flow, const gpx_outline *outline, const gpx_ptx_function *kernel, evidence *found,
                   gpx_term *terms, gpx_signature *signature) {
    for (uint32_t i = 0; i < signature->count; i++)
        terms[i].node = gpx_flow_add_value(flow, origin_of(&found[i].declared, i), GPX_MADE_ELSEWHERE);
    gpx_body_read(flow, outline, kernel, &(gpx_operand){GPX_OPERAND_LIST, terms, signature->count});
    if (!flow->is_lost)
        gpx_flow_solve(flow);
    signature->takes_no_ticket = !flow->is_lost && !flow->may_lack_atomics;
    GPX_EACH (node, &flow->nodes)
        signature->scales_block_y |= node->axes == (GPX_AXIS_Y | GPX_BLOCK_HEIGHT);
    for (uint32_t i = 0; !flow->is_lost && i < flow->accesses.count; i++) {
        const gpx_flow_access *access = &flow->accesses.items[i];
        gpx_origin origin = flow->nodes.items[access->address].origin;
        if (origin.kind == GPX_ORIGIN_PARAMETER || origin.kind == GPX_ORIGIN_ADDRESS)
            weigh_access(flow, access, &found[origin.parameter]);
        if (access->kind & (GPX_ACCESS_ATOMIC_ADD | GPX_ACCESS_OTHER_ATOMIC))
            signature->takes_no_ticket &= !(flow->nodes.items[access->value].uses & GPX_USE_READ);
    }
    const gpx_node unknown = {.uses = GPX_USE_UNKNOWN};
    for (uint32_t i = 0; i < signature->count; i++)
        signature->parameters[i] = conclude(&found[i], flow->is_lost ? &unknown : &flow->nodes.items[terms[i].node]);
}

gpx_status gpx_signature_read(const gpx_outline *outline, const gpx_ptx_function *kernel, gpx_signature *signature) {
    gpx_signature read = {.needs_cluster = kernel->needs_cluster};
    memcpy(read.block, kernel->block, sizeof read.block);
    memcpy(read.cluster, kernel->cluster, sizeof read.cluster);
    uint32_t count;
    read.is_known = read_parameters(kernel, NULL, &count);
    if (!read.is_known || count == 0) {
        *signature = read;
        return GPX_OK;
    }
    gpx_flow flow;
    evidence *found = calloc(count, sizeof *found);
    gpx_term *terms = calloc(count, sizeof *terms);
    read.parameters = calloc(count, sizeof *read.parameters);
    bool has_memory = gpx_flow_init(&flow) && found && terms && read.parameters;
    if (has_memory) {
        read_parameters(kernel, found, &read.count);
        follow(&flow, outline, kernel, found, terms, &read);
        has_memory = !flow.is_out_of_memory;
    }
    gpx_flow_destroy(&flow);
    free(terms);
    free(found);
    if (!has_memory) {
        free(read.parameters);
        return GPX_OUT_OF_HOST_MEMORY("reading PTX");
    }
    *signature = read;
    return GPX_OK;
}
