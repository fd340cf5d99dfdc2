/* What a kernel's code says about its parameters and its launch. Checks of a job use this table, and never the code. */
#ifndef GPX_PTX_FACTS_H
#define GPX_PTX_FACTS_H

#include <gpx/kernel.h>

#include <stdbool.h>

/* GPX_PARAMETER_*. An integer is computed with as one, and in no other way; if it has 8 bytes, it may still hold an
 * address. A pointer is one that the kernel accesses memory through. With no PTX, a C++ name may declare one. */
typedef uint32_t gpx_parameter_kind;

/* What is done to memory. An atomic or a reduction is neither a load nor a store. */
enum { GPX_ACCESS_LOAD = 1, GPX_ACCESS_STORE = 2, GPX_ACCESS_ATOMIC_ADD = 4, GPX_ACCESS_OTHER_ATOMIC = 8 };
enum { GPX_ACCESS_WRITE = GPX_ACCESS_STORE | GPX_ACCESS_ATOMIC_ADD | GPX_ACCESS_OTHER_ATOMIC };

/* How a value is computed with. Moving its bits, under whatever type, is none of these. */
enum { GPX_AS_INTEGER = 1, GPX_AS_HALF = 2, GPX_AS_FLOAT = 4, GPX_AS_DOUBLE = 8 };

enum { GPX_AXIS_X = 1, GPX_AXIS_Y = 2, GPX_AXIS_Z = 4, GPX_EVERY_AXIS = 7 };

/* Zero in any field but `size` says nothing, so a parameter of which only the size is known is never refused. */
typedef struct gpx_parameter {
    uint32_t size;
    gpx_parameter_kind kind;
    bool is_unused;  /* the kernel never looks at it */
    uint8_t does;    /* GPX_ACCESS_*: instructions whose address can only come from this parameter */
    uint8_t never;   /* GPX_ACCESS_*: what no instruction can do through it */
    uint8_t element; /* GPX_AS_*: every way in which the values that `does` loads, stores or adds are computed with */
    uint8_t bounds_axes;  /* GPX_AXIS_*: the parts of blockIdx in indices that it is compared with; all, if unclear */
    uint8_t element_size; /* 4 or 8 if it is indexed as an array of such numbers */
    /* Where a C++ name tells: its GPX_PARAMETER_*, and the GPX_TYPE_* of it or of what it points to. */
    uint8_t declared_kind, declared_type;
    bool seems_integer; /* the PTX declares one, and nothing suggests otherwise; no ground for refusing a job */
} gpx_parameter;

/* What a kernel does, in its own code or in any function that it can call. */
typedef struct gpx_behaviour {
    /* GPX_AXIS_*: the parts of threadIdx and blockIdx that it is seen to read. One that only works out a linear rank
     * from them, as cooperative groups do, reads all three and is right in one dimension too. */
    uint8_t thread_axes, block_axes;
    bool shows_all_indices; /* all its code can be read, and it has no other way to tell its blocks apart */
    bool reads_grid_size, has_atomics;
    bool is_cooperative; /* it is seen to have a barrier for the whole grid */
    /* These two are also set if some of its code cannot be read. */
    bool may_print;
    bool may_use_variables; /* of the module, apart from the compiler's own */
} gpx_behaviour;

typedef struct gpx_signature {
    bool is_known; /* from the PTX, or from a driver of CUDA 12.4 or later */
    uint32_t count;
    gpx_parameter *parameters;
    uint32_t block[3];    /* .reqntid: the only block that it can be launched with, or zeros */
    uint32_t cluster[3];  /* .reqnctapercluster: the only cluster, in blocks, or zeros */
    bool needs_cluster;   /* .explicitcluster */
    bool takes_no_ticket; /* it is seen to use no result of an atomic, by which blocks could share out their work */
    bool scales_block_y;  /* it is seen to combine blockIdx.y with blockDim.y, as for rows that share a block */
    gpx_behaviour behaviour;
} gpx_signature;

#endif
