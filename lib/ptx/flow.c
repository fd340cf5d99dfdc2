#include "ptx/flow.h"

bool gpx_flow_init(gpx_flow *flow) {
    *flow = (gpx_flow){0};
    gpx_flow_add_node(flow);
    gpx_flow_require(flow, GPX_APPEND(&flow->edges)); /* edge 0 only ends lists */
    return !flow->is_lost;
}

void gpx_flow_destroy(gpx_flow *flow) {
    free(flow->nodes.items);
    free(flow->edges.items);
    free(flow->accesses.items);
}

void *gpx_flow_require(gpx_flow *flow, void *appended) {
    if (!appended)
        flow->is_lost = flow->is_out_of_memory = true;
    return appended;
}

gpx_node_id gpx_flow_add_node(gpx_flow *flow) {
    gpx_node *node = gpx_flow_require(flow, GPX_APPEND(&flow->nodes));
    if (!node)
        return 0;
    *node = (gpx_node){0};
    return flow->nodes.count - 1;
}

gpx_node_id gpx_flow_add_value(gpx_flow *flow, gpx_origin origin, uint8_t made) {
    gpx_node_id id = gpx_flow_add_node(flow);
    flow->nodes.items[id] = (gpx_node){.origin = origin, .made = made, .definitions = 1};
    return id;
}

void gpx_flow_add_edge(gpx_flow *flow, gpx_edge edge) {
    gpx_edge *added = gpx_flow_require(flow, GPX_APPEND(&flow->edges));
    if (!added)
        return;
    gpx_node *from = &flow->nodes.items[edge.from], *to = &flow->nodes.items[edge.to];
    edge.next_out = from->first_out;
    edge.next_in = to->first_in;
    from->first_out = to->first_in = flow->edges.count - 1;
    *added = edge;
    gpx_flow_use(flow, edge.from, edge.kind == GPX_EDGE_COPY ? 0 : GPX_USE_READ);
}

void gpx_flow_add_access(gpx_flow *flow, gpx_flow_access access) {
    gpx_flow_access *added = gpx_flow_require(flow, GPX_APPEND(&flow->accesses));
    if (!added)
        return;
    *added = access;
    gpx_flow_use(flow, access.address, access.kind);
}

static bool has_parameter(gpx_origin origin) {
    return origin.kind == GPX_ORIGIN_PARAMETER || origin.kind == GPX_ORIGIN_ADDRESS;
}

/* The origin of a value that is one or the other. */
static gpx_origin either(gpx_origin a, gpx_origin b) {
    if (a.kind == GPX_ORIGIN_UNSET || b.kind == GPX_ORIGIN_ANY)
        return b;
    if (b.kind == GPX_ORIGIN_UNSET || a.kind == GPX_ORIGIN_ANY)
        return a;
    if (has_parameter(a) && has_parameter(b) && a.parameter == b.parameter)
        return a.kind == GPX_ORIGIN_PARAMETER ? a : b;
    return (gpx_origin){a.kind == GPX_ORIGIN_NUMBER && b.kind == a.kind ? GPX_ORIGIN_NUMBER : GPX_ORIGIN_WORD};
}

void gpx_flow_define(gpx_flow *flow, gpx_node_id id, gpx_origin_kind origin, uint8_t made) {
    gpx_node *node = &flow->nodes.items[id];
    node->origin = either(node->origin, (gpx_origin){origin});
    node->made |= made;
    /* A constant and then a conditional load, which is how a masked load is written, count as one. */
    node->definitions = node->definitions == 0 || node->is_initial ? 1 : 2;
    node->is_initial = false;
}

void gpx_flow_use(gpx_flow *flow, gpx_node_id id, uint16_t uses) {
    flow->nodes.items[id].uses |= uses;
    flow->nodes.items[id].is_initial = false;
}

void gpx_flow_give_up_on(gpx_flow *flow, gpx_node_id id) {
    flow->nodes.items[id].axes = GPX_EVERY_AXIS;
    gpx_flow_use(flow, id, GPX_USE_UNKNOWN);
    gpx_flow_define(flow, id, GPX_ORIGIN_ANY, GPX_MADE_ELSEWHERE);
}

static gpx_origin sum(gpx_origin a, gpx_origin b) {
    if (a.kind == GPX_ORIGIN_UNSET || b.kind == GPX_ORIGIN_NUMBER)
        return a;
    if (b.kind == GPX_ORIGIN_UNSET || a.kind == GPX_ORIGIN_NUMBER)
        return b;
    if (a.kind == GPX_ORIGIN_ANY || b.kind == GPX_ORIGIN_ANY || (a.kind == GPX_ORIGIN_ADDRESS && b.kind == a.kind))
        return (gpx_origin){GPX_ORIGIN_ANY};
    /* Of two terms that could each be the pointer, only one that is known to be tells which is the offset. */
    return a.kind == GPX_ORIGIN_ADDRESS ? a : b.kind == GPX_ORIGIN_ADDRESS ? b : (gpx_origin){GPX_ORIGIN_WORD};
}

static gpx_origin origin_through(const gpx_flow *flow, const gpx_edge *edge) {
    gpx_origin from = flow->nodes.items[edge->from].origin;
    if (from.kind == GPX_ORIGIN_UNSET)
        return from;
    if (edge->is_narrow)
        return (gpx_origin){GPX_ORIGIN_NUMBER};
    switch (edge->kind) {
    case GPX_EDGE_COPY:
        return from;
    case GPX_EDGE_SUM:
        return sum(from, flow->nodes.items[edge->other].origin);
    case GPX_EDGE_GLOBAL:
        return has_parameter(from) ? (gpx_origin){GPX_ORIGIN_ADDRESS, from.parameter} : (gpx_origin){GPX_ORIGIN_ANY};
    case GPX_EDGE_SCALE: /* A multiple of a whole address is none, but a multiple of a part of one may be. */
        return (gpx_origin){from.kind == GPX_ORIGIN_ANY ? GPX_ORIGIN_WORD : GPX_ORIGIN_NUMBER};
    default:
        return (gpx_origin){from.kind == GPX_ORIGIN_NUMBER ? GPX_ORIGIN_NUMBER : GPX_ORIGIN_ANY};
    }
}

static uint16_t uses_through(const gpx_flow *flow, const gpx_edge *edge) {
    const gpx_node *to = &flow->nodes.items[edge->to];
    unsigned uses = to->uses;
    if (edge->kind != GPX_EDGE_COPY || to->definitions > 1)
        uses &= ~(unsigned)GPX_USE_SURELY_AS(GPX_EVERY_AS);
    if (edge->kind == GPX_EDGE_CONVERT)
        uses &= ~(unsigned)GPX_USE_MAYBE_AS(GPX_EVERY_AS);
    if (edge->kind >= GPX_EDGE_SCALE && (uses & GPX_EVERY_ACCESS))
        uses |= GPX_USE_MAY_CANCEL;
    return (uint16_t)uses;
}

static void enqueue(gpx_flow *flow, gpx_node_id id) {
    gpx_node *node = &flow->nodes.items[id];
    if (node->is_queued)
        return;
    node->is_queued = true;
    node->next_queued = flow->queue;
    flow->queue = id;
}

static void spread_forwards(gpx_flow *flow, const gpx_edge *edge) {
    gpx_node *to = &flow->nodes.items[edge->to];
    gpx_origin origin = either(to->origin, origin_through(flow, edge));
    uint8_t made = to->made | (edge->kind == GPX_EDGE_COPY ? flow->nodes.items[edge->from].made : 0);
    uint8_t axes = to->axes | flow->nodes.items[edge->from].axes;
    uint8_t strides = to->strides | (edge->kind < GPX_EDGE_SCALE ? flow->nodes.items[edge->from].strides : 0);
    if (origin.kind != to->origin.kind || made != to->made || axes != to->axes || strides != to->strides)
        enqueue(flow, edge->to);
    to->origin = origin;
    to->made = made;
    to->axes = axes;
    to->strides = strides;
}

static void spread_backwards(gpx_flow *flow, const gpx_edge *edge) {
    gpx_node *from = &flow->nodes.items[edge->from];
    const gpx_node *to = &flow->nodes.items[edge->to];
    uint16_t uses = from->uses | uses_through(flow, edge);
    uint8_t bounds_axes = from->bounds_axes | (to->is_comparison ? to->axes & GPX_EVERY_AXIS : to->bounds_axes);
    if (uses != from->uses || bounds_axes != from->bounds_axes)
        enqueue(flow, edge->from);
    from->uses = uses;
    from->bounds_axes = bounds_axes;
}

void gpx_flow_solve(gpx_flow *flow) {
    for (gpx_node_id id = flow->nodes.count - 1; id > 0; id--) {
        /* What no instruction sets is a variable's address, a label or a special register. */
        if (flow->nodes.items[id].definitions == 0)
            gpx_flow_define(flow, id, GPX_ORIGIN_ANY, GPX_MADE_ELSEWHERE);
        enqueue(flow, id);
    }
    while (flow->queue) {
        gpx_node *node = &flow->nodes.items[flow->queue];
        flow->queue = node->next_queued;
        node->is_queued = false;
        for (uint32_t i = node->first_out; i; i = flow->edges.items[i].next_out)
            spread_forwards(flow, &flow->edges.items[i]);
        for (uint32_t i = node->first_in; i; i = flow->edges.items[i].next_in)
            spread_backwards(flow, &flow->edges.items[i]);
    }
}
