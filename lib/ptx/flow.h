/* How values flow through a kernel: a graph with a node for each register, and an edge from each operand of an
 * instruction to its result. The order of the instructions is ignored, so a register that is set twice holds either
 * value everywhere.
 *
 * Two things spread along the edges until nothing changes. Forwards goes each value's origin, which tells whose memory
 * an access surely touches. Backwards go its uses, which tell what may ever be done with a parameter or a loaded value.
 * The axes of blockIdx go both ways too: to comparisons, and from those to the sizes that bound an index.
 * A node changes only a few times in either, so the time is linear. */
#ifndef GPX_PTX_FLOW_H
#define GPX_PTX_FLOW_H

#include "base/vector.h"
#include "ptx/declarations.h"
#include "ptx/facts.h"

/* An index of a node. Node 0 stands in when no more can be made. */
typedef uint32_t gpx_node_id;

typedef enum gpx_origin_kind {
    GPX_ORIGIN_UNSET,
    GPX_ORIGIN_NUMBER,    /* no address */
    GPX_ORIGIN_PARAMETER, /* a parameter of 8 bytes, plus a number */
    GPX_ORIGIN_ADDRESS,   /* a parameter that is known to be a pointer, plus an offset */
    GPX_ORIGIN_WORD,      /* an offset or a whole address, such as 8 bytes from memory */
    GPX_ORIGIN_ANY,       /* even a part of an address, or the distance between two */
} gpx_origin_kind;

typedef struct gpx_origin {
    gpx_origin_kind kind;
    uint32_t parameter;
} gpx_origin;

/* The low bits of a value's uses are the GPX_ACCESS_* at addresses that it may be part of. */
#define GPX_USE_MAYBE_AS(as) ((as) << 4)
#define GPX_USE_SURELY_AS(as) ((as) << 8)
enum {
    GPX_EVERY_ACCESS = GPX_ACCESS_LOAD | GPX_ACCESS_WRITE,
    GPX_EVERY_AS = GPX_AS_INTEGER | GPX_AS_HALF | GPX_AS_FLOAT | GPX_AS_DOUBLE,
    GPX_USE_READ = 1 << 12,       /* more than moved from register to register */
    GPX_USE_MAY_CANCEL = 1 << 13, /* may get into an address other than by being added, as p does in p + (q - p) */
    GPX_USE_STORED = GPX_USE_READ | GPX_USE_MAY_CANCEL | GPX_EVERY_ACCESS,
    GPX_USE_UNKNOWN = GPX_USE_STORED | GPX_USE_MAYBE_AS(GPX_EVERY_AS),
};

/* Beside GPX_AS_*, for bits that came from elsewhere. */
enum { GPX_MADE_ELSEWHERE = 16 };

/* Beside GPX_AXIS_*, for a value that depends on blockDim.y. */
enum { GPX_BLOCK_HEIGHT = 8 };

typedef struct gpx_node {
    gpx_origin origin;
    uint16_t uses;
    uint8_t made;        /* by which kinds of instruction */
    uint8_t definitions; /* 2 for more than one: which of them a use sees is then not known */
    uint8_t axes;        /* GPX_AXIS_*: the parts of blockIdx that it depends on */
    uint8_t bounds_axes; /* those of the comparisons that depend on it */
    uint8_t strides;     /* 4 and 8 as bits: it has a term that is a multiple of an index by that constant */
    bool is_comparison;
    bool is_initial; /* so far it was only given a constant, and never read */
    bool is_queued;
    gpx_node_id next_queued;
    uint32_t first_in, first_out; /* lists of edges, which 0 ends */
} gpx_node;

typedef enum gpx_edge_kind {
    GPX_EDGE_COPY,
    GPX_EDGE_SUM,     /* added to `other` */
    GPX_EDGE_GLOBAL,  /* cvta, to or from the global space */
    GPX_EDGE_SCALE,   /* multiplied, or shifted left */
    GPX_EDGE_BITS,    /* any other work on integers or bits */
    GPX_EDGE_CONVERT, /* the result has the operand's value, not its bits: work on floating-point numbers */
} gpx_edge_kind;

typedef struct gpx_edge {
    gpx_edge_kind kind;
    gpx_node_id from, to, other;
    bool is_narrow; /* at most 4 bytes pass, which cannot be an address */
    uint32_t next_in, next_out;
} gpx_edge;

/* To global or generic memory, for one element of a vector. */
typedef struct gpx_flow_access {
    gpx_node_id address, value;
    uint8_t kind; /* GPX_ACCESS_* */
    gpx_ptx_type type;
} gpx_flow_access;

typedef struct gpx_flow {
    GPX_VECTOR(gpx_node) nodes;
    GPX_VECTOR(gpx_edge) edges;
    GPX_VECTOR(gpx_flow_access) accesses;
    bool is_lost;          /* something could not be followed, so the graph says nothing */
    bool is_out_of_memory; /* which also loses it */
    bool may_lack_atomics; /* one was not understood, or a call was not followed */
    gpx_node_id queue;
} gpx_flow;

/* Returns false if there is no memory. Destroy it either way. */
bool gpx_flow_init(gpx_flow *flow);
void gpx_flow_destroy(gpx_flow *flow);

/* Passes on the result of a GPX_APPEND, and loses the flow if it is NULL. */
void *gpx_flow_require(gpx_flow *flow, void *appended);

/* A node that the caller will define, and one that holds a value from outside the graph. */
gpx_node_id gpx_flow_add_node(gpx_flow *flow);
gpx_node_id gpx_flow_add_value(gpx_flow *flow, gpx_origin origin, uint8_t made);
void gpx_flow_add_edge(gpx_flow *flow, gpx_edge edge);
void gpx_flow_add_access(gpx_flow *flow, gpx_flow_access access);

/* Notes one instruction that sets the node, with what it gives apart from its edges. */
void gpx_flow_define(gpx_flow *flow, gpx_node_id id, gpx_origin_kind origin, uint8_t made);
void gpx_flow_use(gpx_flow *flow, gpx_node_id id, uint16_t uses);

/* For an operand of what is not understood, which may read it, keep it or set it. */
void gpx_flow_give_up_on(gpx_flow *flow, gpx_node_id id);

void gpx_flow_solve(gpx_flow *flow);

#endif
