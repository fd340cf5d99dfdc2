#include "resident/graph_executor.h"

#include "plan/make.h"

/* A launch that is given the number of its pass, which has to be set anew for each replay. */
typedef struct numbered_launch {
    CUgraphNode node;
    const gpx_op *op;
} numbered_launch;

struct gpx_graph {
    gpx_group *group;
    CUgraph source; /* owns the nodes */
    CUgraphExec exec;
    GPX_VECTOR(numbered_launch) numbered;
    uint64_t first_pass; /* that they have now */
    bool may_print;
    gpx_tally tallies[];
};

static bool driver_has_graphs(void) {
    return gpx_cuda.cuStreamBeginCapture && gpx_cuda.cuStreamEndCapture && gpx_cuda.cuStreamGetCaptureInfo &&
           gpx_cuda.cuGraphInstantiateWithFlags && gpx_cuda.cuGraphKernelNodeGetParams &&
           gpx_cuda.cuGraphExecKernelNodeSetParams && gpx_cuda.cuGraphLaunch && gpx_cuda.cuGraphExecDestroy &&
           gpx_cuda.cuGraphDestroy;
}

static gpx_status note_launch(void *user, const gpx_op *op, gpx_stream *stream) {
    gpx_graph *graph = user;
    if (op->chunks.step->plan->last_pass == UINT64_MAX)
        return GPX_OK;
    CUstreamCaptureStatus status;
    const CUgraphNode *latest;
    size_t count = 0;
    GPX_TRY(GPX_DRIVER_CALL(stream->device->name, cuStreamGetCaptureInfo, stream->handle, &status, NULL, NULL, &latest,
                            &count));
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE || count != 1)
        return GPX_FAIL(GPX_ERROR_DRIVER, "%s: the capture of a loop was cut short", stream->device->name);
    numbered_launch *added = GPX_APPEND(&graph->numbered);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("a loop");
    *added = (numbered_launch){latest[0], op};
    return GPX_OK;
}

/* A stream for each member, and an event to fork and join it by. */
typedef struct branches {
    gpx_stream *streams[GPX_MOST_DEVICES];
    gpx_event *events[GPX_MOST_DEVICES];
} branches;

static gpx_status open_branch(branches *all, uint32_t position, gpx_device *device) {
    GPX_TRY(gpx_stream_acquire(device, 0, &all->streams[position]));
    GPX_ENTER(device->context);
    return gpx_event_take(device->context, false, &all->events[position]);
}

/* Unlike gpx_stream_follow_stream it needs no new event, so a join cannot fail for lack of memory. */
static gpx_status follow(branches *all, uint32_t later, uint32_t earlier) {
    GPX_ENTER(all->streams[earlier]->device->context);
    GPX_TRY(gpx_stream_record(all->streams[earlier], false, &all->events[earlier]));
    return gpx_stream_wait(all->streams[later], all->events[earlier]);
}

/* The streams are joined after a failure too, so that the capture ends in order. */
static gpx_status capture(gpx_graph *graph, const gpx_ops *list, branches *all) {
    gpx_status status = GPX_OK;
    uint32_t forked = 1;
    while (forked < graph->group->size && (status = follow(all, forked, 0)) == GPX_OK)
        forked++;
    if (status == GPX_OK)
        status = gpx_execute_on_streams(list, &(gpx_execution){graph->group, .streams = all->streams,
                                                               .tallies = graph->tallies, .launched = note_launch,
                                                               .user = graph});
    for (uint32_t i = 1; i < forked; i++) {
        gpx_status joined = follow(all, 0, i);
        status = status == GPX_OK ? joined : status;
    }
    return status;
}

static gpx_status build(gpx_graph *graph, const gpx_ops *list, branches *all) {
    gpx_device *first = graph->group->members[0].device;
    GPX_TRY(open_branch(all, 0, first));
    for (uint32_t i = 1; i < graph->group->size; i++)
        GPX_TRY(open_branch(all, i, graph->group->members[i].device));
    GPX_ENTER(first->context);
    CUstream origin = all->streams[0]->handle;
    GPX_TRY(GPX_DRIVER_CALL(first->name, cuStreamBeginCapture, origin, CU_STREAM_CAPTURE_MODE_RELAXED));
    gpx_status status = capture(graph, list, all);
    CUresult ended = gpx_cuda.cuStreamEndCapture(origin, &graph->source);
    GPX_TRY(status);
    GPX_TRY(gpx_driver_result(ended, "cuStreamEndCapture", first->name));
    return GPX_DRIVER_CALL(first->name, cuGraphInstantiateWithFlags, &graph->exec, graph->source, 0);
}

gpx_status gpx_graph_create(gpx_group *group, const gpx_ops *list, gpx_graph **graph) {
    *graph = NULL;
    if (!driver_has_graphs())
        return GPX_OK;
    gpx_graph *made = calloc(1, sizeof *made + group->size * sizeof *made->tallies);
    if (!made)
        return GPX_OUT_OF_HOST_MEMORY("a loop");
    made->group = group;
    branches all = {0};
    gpx_status status = build(made, list, &all);
    for (uint32_t i = 0; i < group->size && all.streams[i]; i++) {
        made->may_print |= atomic_exchange(&all.streams[i]->may_hold_text, false);
        gpx_stream_note_idle(all.streams[i]); /* its launches were only captured */
        gpx_event_give_back(all.events[i]);
        gpx_stream_release(all.streams[i]);
    }
    if (status == GPX_OK)
        *graph = made;
    else
        gpx_graph_destroy(made);
    /* Whatever else is wrong, the streams will meet and report. */
    return GPX_OK;
}

void gpx_graph_destroy(gpx_graph *graph) {
    if (!graph)
        return;
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, graph->group->members[0].device->context)) {
        if (graph->exec)
            gpx_cuda.cuGraphExecDestroy(graph->exec);
        if (graph->source)
            gpx_cuda.cuGraphDestroy(graph->source);
    }
    free(graph->numbered.items);
    free(graph);
}

/* The driver changes a partition's node only with its green context current, which no two threads may have at once. */
static gpx_status set_in_green_context(const gpx_graph *graph, const gpx_device *device, CUgraphNode node,
                                       const CUDA_KERNEL_NODE_PARAMS *params) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    CUcontext green;
    GPX_TRY(GPX_DRIVER_CALL(device->name, cuCtxFromGreenCtx, &green, device->green));
    pthread_mutex_lock(&lock);
    gpx_status status = GPX_DRIVER_CALL(device->name, cuCtxPushCurrent, green);
    if (status == GPX_OK) {
        status = GPX_DRIVER_CALL(device->name, cuGraphExecKernelNodeSetParams, graph->exec, node, params);
        gpx_cuda.cuCtxPopCurrent(&(CUcontext){NULL});
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static gpx_status renumber(const gpx_graph *graph, const numbered_launch *launch, uint64_t first_pass) {
    const gpx_plan *plan = launch->op->chunks.step->plan;
    const gpx_device *device = graph->group->members[launch->op->member].device;
    uint64_t pass = first_pass + launch->op->chunks.pass;
    GPX_ENTER(device->context);
    CUDA_KERNEL_NODE_PARAMS node;
    GPX_TRY(GPX_DRIVER_CALL(device->name, cuGraphKernelNodeGetParams, launch->node, &node));
    void *params[GPX_MOST_ARGUMENTS];
    for (uint32_t i = 0; i < plan->job.arg_count; i++)
        params[i] = plan->args[i].source == GPX_FROM_PASS ? &pass : node.kernelParams[i];
    node.kernelParams = params;
    return device->green
               ? set_in_green_context(graph, device, launch->node, &node)
               : GPX_DRIVER_CALL(device->name, cuGraphExecKernelNodeSetParams, graph->exec, launch->node, &node);
}

bool gpx_graph_renumber(gpx_graph *graph, uint64_t first_pass) {
    if (graph->first_pass == first_pass)
        return true;
    graph->first_pass = first_pass;
    GPX_EACH (launch, &graph->numbered)
        if (renumber(graph, launch, first_pass) != GPX_OK)
            return false;
    return true;
}

gpx_status gpx_graph_launch(gpx_graph *graph, gpx_spans *spans, uint64_t passes) {
    gpx_group *group = graph->group;
    GPX_ENTER(group->members[0].device->context);
    GPX_TRY(gpx_span_begin(spans, &group->members[0], 0, "passes", "loop", (gpx_range){graph->first_pass, passes}));
    GPX_TRY(GPX_QUEUE(gpx_group_stream(group, 0), cuGraphLaunch, graph->exec));
    if (graph->may_print)
        gpx_group_stream(group, 0)->may_hold_text = true;
    for (uint32_t i = 0; i < group->size; i++)
        gpx_count_tally(group->members[i].device, &graph->tallies[i]);
    return gpx_span_end(spans);
}
