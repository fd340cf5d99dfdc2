#include "simulated/capture.h"

#include <stdlib.h>

/* Invalidates the capture, and reports why. */
#define spoil(capture, ...) ((capture)->invalidated = true, misuse(__VA_ARGS__))

static LIST_HEAD(, graph) captures;
static _Thread_local CUstreamCaptureMode thread_mode = CAPTURE_MODE_GLOBAL;

void node_release(node *self) {
    if (--self->references)
        return;
    operation_release(self->work);
    free(self);
}

void node_list_free(node_list list) {
    for (size_t i = 0; i < list.count; i++)
        node_release(list.items[i]);
    free(list.items);
}

static void stop_capturing(graph *self) {
    if (self->origin)
        LIST_REMOVE(self, in_captures);
    self->origin = NULL;
}

static void destroy_graph(object *base) {
    graph *self = (graph *)base;
    stop_capturing(self);
    for (size_t i = 0; i < self->nodes.count; i++)
        object_close(&self->nodes.items[i]->base);
    node_list_free(self->nodes);
    object_delete(base);
}

graph *capture_of(const capture_point *point) {
    graph *found = point->graph ? object_find(point->graph, GRAPH) : NULL;
    return found && found->origin ? found : NULL;
}

static bool depends_on(const capture_point *point, CUgraphNode handle) {
    for (size_t i = 0; i < point->count; i++)
        if (point->nodes[i] == handle)
            return true;
    return false;
}

static void add_dependencies(capture_point *point, const CUgraphNode *handles, size_t count) {
    if (count)
        point->nodes = resize_record(point->nodes, (point->count + count) * sizeof(CUgraphNode));
    for (size_t i = 0; i < count; i++)
        if (!depends_on(point, handles[i]))
            point->nodes[point->count++] = handles[i];
}

static void enter_capture(capture_point *point, CUgraph handle) {
    point->graph = handle;
    point->count = 0;
}

/* The capture of any of the context's streams that lacks `flags`. */
static graph *capture_in_context(const context *owner, unsigned flags) {
    if (LIST_EMPTY(&captures))
        return NULL;
    const object *owned;
    LIST_FOREACH(owned, &owner->objects, siblings) {
        const stream *queue = (const stream *)owned;
        if (owned->kind == STREAM && !(queue->flags & flags) && capture_of(&queue->captured))
            return capture_of(&queue->captured);
    }
    return NULL;
}

static bool is_default(const stream *queue) {
    return queue == queue->base.owner->default_stream;
}

/* The default stream waits for its context's blocking streams, which it cannot do while one is captured. */
static graph *implied_capture(const stream *queue) {
    return is_default(queue) ? capture_in_context(queue->base.owner, CU_STREAM_NON_BLOCKING) : NULL;
}

static CUresult check_usable(const stream *queue) {
    graph *capture = implied_capture(queue);
    if (capture)
        return spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "a blocking stream of the context is being captured");
    capture = capture_of(&queue->captured);
    return capture && capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult working_stream(CUstream handle, stream **found) {
    TRY(usable_stream(handle, found));
    return check_usable(*found);
}

CUresult check_stream_not_captured(const stream *queue) {
    TRY(check_usable(queue));
    graph *capture = capture_of(&queue->captured);
    return capture ? spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "this call cannot be captured")
                   : CUDA_SUCCESS;
}

CUresult check_context_not_captured(const context *owner) {
    graph *capture = capture_in_context(owner, 0);
    return capture ? spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream of the context is being captured")
                   : CUDA_SUCCESS;
}

CUresult check_event_not_captured(const capture_point *event) {
    graph *capture = capture_of(event);
    if (capture)
        return spoil(capture, CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture");
    return event->graph ? misuse(CUDA_ERROR_INVALID_VALUE, "the event was last recorded in a capture that has ended")
                        : CUDA_SUCCESS;
}

CUresult check_capture_modes(call_id id) {
    bool forbidden = false;
    graph *capture;
    LIST_FOREACH(capture, &captures, in_captures) {
        if (pthread_equal(capture->thread, pthread_self())
                ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED
                : capture->mode == CAPTURE_MODE_GLOBAL && thread_mode == CAPTURE_MODE_GLOBAL)
            forbidden = capture->invalidated = true;
    }
    if (forbidden)
        report("%s: the mode of a capture in progress forbids this call", call_name(id));
    return forbidden ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

static int compare_indices(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

operation *issue(stream *queue, operation *work) {
    capture_point *point = &queue->captured;
    graph *capture = capture_of(point);
    work->multiprocessors = queue->multiprocessors;
    if (!capture) {
        count_work(work);
        return enqueue(queue, work);
    }
    work->owner = queue->base.owner;
    work->references = 2; /* the node's, and the caller's */

    node_list *list = &capture->nodes;
    node *made = new_record(sizeof *made + point->count * sizeof *made->dependencies);
    *made = (node){
        .graph = point->graph, .index = list->count, .work = work, .references = 1, .dependency_count = point->count};
    object_open(&made->base, GRAPH_NODE, queue->base.gpu, NULL, NULL);
    for (size_t i = 0; i < point->count; i++)
        made->dependencies[i] = ((const node *)object_find(point->nodes[i], GRAPH_NODE))->index;
    qsort(made->dependencies, point->count, sizeof *made->dependencies, compare_indices);
    if (!(list->count & (list->count + 1))) /* the room doubles */
        list->items = resize_record(list->items, (2 * list->count + 1) * sizeof(node *));
    list->items[list->count++] = made;

    point->count = 0;
    add_dependencies(point, &(CUgraphNode){made->base.handle}, 1);
    return work;
}

void record_capture_point(capture_point *event, const stream *queue) {
    const graph *earlier = capture_of(event);
    if (earlier && earlier != capture_of(&queue->captured) && !pthread_equal(earlier->thread, pthread_self()))
        report_misuse("the event is part of another thread's capture, and the driver can crash on that race");
    enter_capture(event, capture_of(&queue->captured) ? queue->captured.graph : NULL);
    if (event->graph)
        add_dependencies(event, queue->captured.nodes, queue->captured.count);
}

CUresult join_capture(stream *queue, const capture_point *event, bool recorded_outside) {
    graph *own = capture_of(&queue->captured), *other = capture_of(event);
    if (own && recorded_outside)
        return spoil(own, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "the event was recorded outside the stream's capture");
    if (!other)
        return check_event_not_captured(event);
    if (own && own != other) {
        other->invalidated = true;
        return spoil(own, CUDA_ERROR_STREAM_CAPTURE_MERGE, "the stream and the event are in different captures");
    }
    if (is_default(queue))
        return spoil(other, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the default stream cannot join a capture");
    if (other->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (!own)
        enter_capture(&queue->captured, event->graph);
    add_dependencies(&queue->captured, event->nodes, event->count);
    return CUDA_SUCCESS;
}

void abandon_capture(const stream *queue) {
    graph *capture = capture_of(&queue->captured);
    if (capture && capture->origin == queue->base.handle)
        destroy_graph(&capture->base);
    else if (capture)
        capture->invalidated = true;
}

CUresult sim_cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
    stream *queue;
    TRY(usable_stream(handle, &queue));
    if ((unsigned)mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    if (is_default(queue))
        return misuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot be captured");
    if (capture_of(&queue->captured))
        return misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
    graph *made = new_record(sizeof *made);
    *made = (graph){.origin = handle, .mode = mode, .thread = pthread_self()};
    object_open(&made->base, GRAPH, queue->base.gpu, queue->base.owner, destroy_graph);
    object_charge(&made->base, GPX_SIM_GRAPHS, 1);
    LIST_INSERT_HEAD(&captures, made, in_captures);
    enter_capture(&queue->captured, made->base.handle);
    return CUDA_SUCCESS;
}

static void mark_joined(const capture_point *point) {
    for (size_t i = 0; i < point->count; i++)
        ((node *)object_find(point->nodes[i], GRAPH_NODE))->joined = true;
}

static CUresult check_complete(const graph *capture, const stream *origin) {
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(capture->thread, pthread_self()))
        return misuse(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
    if (capture->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    mark_joined(&origin->captured);
    for (size_t i = capture->nodes.count; i-- > 0;) {
        const node *each = capture->nodes.items[i];
        if (!each->joined)
            return misuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "work on device %d was not joined to the first stream",
                          each->base.gpu->ordinal);
        for (size_t k = 0; k < each->dependency_count; k++)
            capture->nodes.items[each->dependencies[k]]->joined = true;
    }
    return context_fault(origin->base.owner);
}

CUresult sim_cuStreamEndCapture(CUstream handle, CUgraph *made) {
    stream *queue;
    if (made)
        *made = NULL;
    TRY(find_stream(handle, &queue));
    graph *capture = capture_of(&queue->captured);
    if (!capture)
        return misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (capture->origin != handle)
        return spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    CUresult result = current_call->injected ? current_call->injected : check_complete(capture, queue);
    stop_capturing(capture);
    if (result == CUDA_SUCCESS && made)
        *made = capture->base.handle;
    else
        destroy_graph(&capture->base);
    return result;
}

CUresult sim_cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *made,
                                    const CUgraphNode **dependencies, size_t *count) {
    stream *queue;
    TRY(usable_stream(handle, &queue));
    if (!status)
        return CUDA_ERROR_INVALID_VALUE;
    if (implied_capture(queue))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    const graph *capture = capture_of(&queue->captured);
    *status = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = (uintptr_t)queue->captured.graph;
    if (made)
        *made = queue->captured.graph;
    if (dependencies)
        *dependencies = queue->captured.nodes;
    if (count)
        *count = queue->captured.count;
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *made,
                                       const CUgraphNode **dependencies, const void **edge_data, size_t *count) {
    return edge_data ? misuse(CUDA_ERROR_NOT_SUPPORTED, "edge data is not simulated")
                     : sim_cuStreamGetCaptureInfo(handle, status, id, made, dependencies, count);
}

CUresult sim_cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    return sim_cuStreamGetCaptureInfo(handle, status, NULL, NULL, NULL, NULL);
}

CUresult sim_cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *handles, size_t count, unsigned flags) {
    stream *queue;
    TRY(working_stream(handle, &queue));
    capture_point *point = &queue->captured;
    if (!capture_of(point))
        return misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (flags > CU_STREAM_SET_CAPTURE_DEPENDENCIES || (count && !handles))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++) {
        const node *given = object_find(handles[i], GRAPH_NODE);
        if (!given || given->graph != point->graph || depends_on(&(capture_point){NULL, handles, i}, handles[i]))
            return misuse(CUDA_ERROR_INVALID_VALUE, "dependency %zu is repeated, or is no node of this capture", i);
    }
    /* A new array, since `handles` may be the one that cuStreamGetCaptureInfo lent. */
    capture_point updated = {.graph = point->graph};
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        mark_joined(point); /* cuda.h: nodes that are removed here need no join */
    else
        add_dependencies(&updated, point->nodes, point->count);
    add_dependencies(&updated, handles, count);
    free(point->nodes);
    *point = updated;
    return CUDA_SUCCESS;
}

CUresult sim_cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *handles, const void *edge_data,
                                                  size_t count, unsigned flags) {
    return edge_data ? misuse(CUDA_ERROR_NOT_SUPPORTED, "edge data is not simulated")
                     : sim_cuStreamUpdateCaptureDependencies(handle, handles, count, flags);
}
