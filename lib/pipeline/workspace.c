#include "pipeline/workspace.h"

#include "device/memory.h"

#include <stdlib.h>

static gpx_status create(gpx_workspace **workspace) {
    *workspace = calloc(1, sizeof **workspace);
    return *workspace ? GPX_OK : GPX_OUT_OF_HOST_MEMORY("a job");
}

gpx_status gpx_workspace_hold(gpx_keeper *keeper, gpx_workspace **workspace) {
    if (!keeper->latest)
        GPX_TRY(create(&keeper->latest));
    pthread_mutex_lock(&keeper->lock);
    gpx_workspace *latest = *workspace = keeper->latest;
    if (latest->users == 0 && latest->memory && !gpx_budget_withdraw(&keeper->offer))
        *latest = (gpx_workspace){0};
    if (latest->users++ == 0)
        latest->areas_taken = latest->slots_taken = 0;
    pthread_mutex_unlock(&keeper->lock);
    return GPX_OK;
}

/* Clearing is the only work that outlasts its job. */
static void await_clearing(gpx_keeper *keeper, gpx_workspace *workspace) {
    if (workspace->cleared.size == 0)
        return;
    workspace->cleared = (gpx_extent){0};
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, keeper->first_slot->device->context))
        gpx_stream_finish(keeper->first_slot);
}

void gpx_workspace_empty(gpx_keeper *keeper, gpx_workspace *workspace) {
    await_clearing(keeper, workspace);
    gpx_free_own(keeper->allocator, &workspace->memory);
    workspace->bytes = 0;
}

void gpx_workspace_let_go(gpx_keeper *keeper, gpx_workspace *workspace) {
    pthread_mutex_lock(&keeper->lock);
    bool is_unused = --workspace->users == 0, is_latest = workspace == keeper->latest;
    if (is_unused && is_latest)
        gpx_budget_offer(&keeper->offer, workspace->memory,
                         workspace->cleared.size > 0 ? keeper->first_slot : keeper->allocator);
    pthread_mutex_unlock(&keeper->lock);
    if (is_unused && !is_latest) {
        gpx_workspace_empty(keeper, workspace);
        free(workspace);
    }
}

bool gpx_workspace_is_shared(gpx_keeper *keeper, const gpx_workspace *workspace) {
    pthread_mutex_lock(&keeper->lock);
    bool is_shared = workspace->users > 1;
    pthread_mutex_unlock(&keeper->lock);
    return is_shared;
}

static gpx_status replace(gpx_keeper *keeper, gpx_workspace **workspace) {
    gpx_workspace *old = *workspace, *made;
    GPX_TRY(create(&made));
    made->users = 1;
    pthread_mutex_lock(&keeper->lock);
    keeper->latest = *workspace = made;
    pthread_mutex_unlock(&keeper->lock);
    gpx_workspace_let_go(keeper, old);
    return GPX_OK;
}

gpx_status gpx_workspace_lay_out(gpx_keeper *keeper, gpx_workspace **workspace, gpx_workspace_layout layout,
                                 bool *has_allocated) {
    if (gpx_workspace_is_shared(keeper, *workspace))
        GPX_TRY(replace(keeper, workspace));
    gpx_workspace *own = *workspace;
    uint64_t bytes = gpx_layout_bytes(layout);
    await_clearing(keeper, own);
    own->layout = (gpx_workspace_layout){0};
    if (bytes > own->bytes) {
        gpx_workspace_empty(keeper, own);
        GPX_TRY(gpx_alloc_own(keeper->allocator, bytes, &own->memory));
        own->bytes = bytes;
        *has_allocated = true;
    }
    own->layout = layout;
    return GPX_OK;
}

void gpx_keeper_trim(gpx_keeper *keeper) {
    gpx_workspace *latest = keeper->latest;
    if (latest && gpx_budget_withdraw(&keeper->offer))
        gpx_workspace_empty(keeper, latest);
    free(latest);
    keeper->latest = NULL;
}
