/* Each function's text is read once, however many kernels call it. Its traits then spread to its callers until nothing
 * changes, which for each function is at most once for each trait. So the time is linear, with recursion too. */
#include "ptx/behaviour.h"

#include "base/error.h"
#include "ptx/declarations.h"

enum {
    BLOCK_AXES_SHIFT = 3, /* the lowest bits are those of threadIdx */
    PRINTS = 1 << 6,
    USES_VARIABLES = 1 << 7,
    READS_WORKSPACE = 1 << 8,
    HAS_ATOMIC = 1 << 9,
    CAN_ABORT = 1 << 10,
    READS_GRID_SIZE = 1 << 11,
    HIDES_INDICES = 1 << 12,
    /* The grid's barrier counts arrivals in a workspace, whose address a cooperative launch puts into %envreg1 and
     * %envreg2, and aborts if there is none. Asking the grid for a rank may read the address too, and does no more. */
    GRID_BARRIER = READS_WORKSPACE | HAS_ATOMIC | CAN_ABORT,
};

typedef struct call {
    gpx_ptx_function *caller;
    size_t next; /* of the same callee, from 1 */
} call;

typedef struct search {
    const gpx_outline *outlines;
    size_t count;
    gpx_ptx_function *last_reached;
    GPX_VECTOR(call) calls;
    bool is_out_of_memory;
} search;

static void add_call(search *state, gpx_ptx_function *caller, gpx_ptx_function *callee) {
    if (!callee->search.is_reached) {
        callee->search.is_reached = callee->search.is_queued = true;
        state->last_reached = state->last_reached->search.next_reached = callee;
    }
    if (!callee->search.is_queued) /* an earlier search has finished it */
        return;
    call *added = GPX_APPEND(&state->calls);
    state->is_out_of_memory |= !added;
    if (!added)
        return;
    *added = (call){caller, callee->search.first_caller};
    callee->search.first_caller = state->calls.count;
}

static unsigned traits_of_external(gpx_token name) {
    if (gpx_token_is(name, "vprintf"))
        return PRINTS;
    if (gpx_token_is(name, "__assertfail"))
        return CAN_ABORT;
    if (gpx_token_is(name, "cudaCGSynchronize")) /* of the device runtime, which Numba calls */
        return GRID_BARRIER;
    return gpx_token_is(name, "malloc") || gpx_token_is(name, "free") ? 0 : PRINTS | USES_VARIABLES | HIDES_INDICES;
}

/* call.uni (results), name, (arguments) */
static unsigned read_call(search *state, gpx_ptx_function *caller, gpx_token *at) {
    while (gpx_token_accept(at, GPX_TOKEN_DOTTED))
        continue;
    if (at->kind == '(') {
        while (at->text < caller->end && gpx_token_take(at).kind != ')')
            continue;
        gpx_token_accept(at, ',');
    }
    gpx_token name = gpx_token_take(at);
    gpx_ptx_function *callee = gpx_outline_find(caller->outline, name);
    for (size_t i = 0; !callee && i < state->count; i++)
        callee = gpx_outline_find(&state->outlines[i], name);
    if (!callee)
        return traits_of_external(name);
    add_call(state, caller, callee);
    return callee->search.traits;
}

static unsigned read_body(search *state, gpx_ptx_function *function) {
    unsigned traits = 0;
    for (gpx_token at = gpx_token_first(function->body); at.text < function->end;) {
        gpx_token word = gpx_token_take(&at);
        if (word.kind != GPX_TOKEN_NAME)
            continue;
        if (gpx_token_is(word, "%tid"))
            traits |= gpx_ptx_axes_named(at);
        else if (gpx_token_is(word, "%laneid") || gpx_token_is(word, "%warpid"))
            traits |= GPX_AXIS_X;
        else if (gpx_token_is(word, "%smid"))
            traits |= HIDES_INDICES;
        else if (gpx_token_is(word, "%ctaid") || gpx_token_is(word, "%clusterid"))
            traits |= (unsigned)gpx_ptx_axes_named(at) << BLOCK_AXES_SHIFT;
        else if (gpx_token_is(word, "%nctaid") || gpx_token_is(word, "%nclusterid"))
            traits |= READS_GRID_SIZE;
        else if (gpx_token_is(word, "%envreg2"))
            traits |= READS_WORKSPACE;
        else if (gpx_token_is(word, "trap"))
            traits |= CAN_ABORT;
        else if (gpx_token_is(word, "atom"))
            traits |= HAS_ATOMIC;
        else if (gpx_token_is(word, "call"))
            traits |= read_call(state, function, &at);
        else if (word.text[0] != '%' && gpx_outline_has_variable(function->outline, word))
            traits |= USES_VARIABLES;
    }
    return traits;
}

static void spread(const search *state, gpx_ptx_function *queue) {
    while (queue) {
        gpx_ptx_function *callee = queue;
        queue = callee->search.next_queued;
        callee->search.is_queued = false;
        for (size_t i = callee->search.first_caller; state->calls.items && i != 0; i = state->calls.items[i - 1].next) {
            gpx_ptx_function *caller = state->calls.items[i - 1].caller;
            if ((callee->search.traits & ~caller->search.traits) && !caller->search.is_queued) {
                caller->search.is_queued = true;
                caller->search.next_queued = queue;
                queue = caller;
            }
            caller->search.traits |= callee->search.traits;
        }
    }
}

static gpx_status search_from(search *state, gpx_ptx_function *kernel) {
    kernel->search.is_reached = kernel->search.is_queued = true;
    for (gpx_ptx_function *function = kernel; function; function = function->search.next_reached) {
        function->search.traits = (uint16_t)read_body(state, function);
        function->search.next_queued = function->search.next_reached;
    }
    spread(state, kernel);
    free(state->calls.items);
    if (!state->is_out_of_memory)
        return GPX_OK;
    for (gpx_ptx_function *function = kernel, *next; function; function = next) {
        next = function->search.next_reached;
        memset(&function->search, 0, sizeof function->search);
    }
    return GPX_OUT_OF_HOST_MEMORY("reading PTX");
}

gpx_status gpx_behaviour_read(const gpx_outline *outlines, size_t count, gpx_ptx_function *kernel,
                              gpx_behaviour *behaviour) {
    if (!kernel->search.is_reached)
        GPX_TRY(search_from(&(search){outlines, count, kernel}, kernel));
    unsigned traits = kernel->search.traits;
    *behaviour = (gpx_behaviour){
        .thread_axes = traits & GPX_EVERY_AXIS,
        .block_axes = traits >> BLOCK_AXES_SHIFT & GPX_EVERY_AXIS,
        .shows_all_indices = !(traits & HIDES_INDICES),
        .reads_grid_size = traits & READS_GRID_SIZE,
        .has_atomics = traits & HAS_ATOMIC,
        .is_cooperative = (traits & GRID_BARRIER) == GRID_BARRIER,
        .may_print = traits & PRINTS,
        .may_use_variables = traits & USES_VARIABLES,
    };
    return GPX_OK;
}
