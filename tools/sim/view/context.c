#include "view/context.h"

#include "view/resources.h"

#include <stdatomic.h>

enum { MAX_DEPTH = 256 };

static _Thread_local struct {
    context *entries[MAX_DEPTH];
    int depth;
    uint64_t bound_id;
} stack;

static _Atomic(context *) all_contexts; /* only grows, so that it is read with no lock */
static context *primaries[GPX_SIM_MAX_DEVICES];
/* Guards `primaries`, and keeps a real context from being destroyed while a thread binds to it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

context *top_context(void) {
    return stack.depth ? stack.entries[stack.depth - 1] : NULL;
}

context *find_context(const void *handle) {
    context *found = all_contexts;
    while (found && found != handle)
        found = found->next;
    return found;
}

context *context_behind(CUcontext real_handle) {
    context *found = real_handle ? all_contexts : NULL;
    while (found && found->real != real_handle)
        found = found->next;
    return found;
}

CUresult active_context(CUcontext handle, context **found) {
    TRY(check_view(0));
    *found = handle ? find_context(handle) : top_context();
    if (!*found)
        return CUDA_ERROR_INVALID_CONTEXT;
    return (*found)->id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult bind_top_context(void) {
    const context *top = top_context();
    if (stack.bound_id == (top ? top->id : 0))
        return CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    CUresult result = real.cuCtxSetCurrent(top ? top->real : NULL);
    if (result == CUDA_SUCCESS)
        stack.bound_id = top ? top->id : 0;
    pthread_mutex_unlock(&lock);
    return result;
}

static context *new_context(CUdevice device, bool primary) {
    context *made = new_record(sizeof *made);
    made->device = device;
    made->primary = primary;
    pthread_mutex_init(&made->life, NULL);
    made->next = all_contexts;
    while (!atomic_compare_exchange_weak(&all_contexts, &made->next, made))
        continue;
    return made;
}

static CUresult check_view_accepts(CUdevice device) {
    TRY(check_view(device));
    return is_busy(device) ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

/* Takes a context that the real driver has just made, and pushed. */
static void activate(context *self, CUcontext made) {
    static uint64_t last_id;
    CUcontext popped;
    real.cuCtxPopCurrent(&popped);
    pthread_mutex_lock(&lock);
    self->real = made;
    self->id = ++last_id;
    pthread_mutex_unlock(&lock);
    ledger_add(GPX_SIM_CONTEXTS, self->device, 1);
}

/* After a kernel fault the real driver reports it here too, and there is nothing more to be done about it. */
static void deactivate(context *self) {
    pthread_mutex_lock(&lock);
    CUcontext ending = self->real;
    self->id = 0;
    self->real = NULL;
    pthread_mutex_unlock(&lock);
    if (!ending)
        return;
    self->flags = 0;
    self->peers = 0;
    for (context *other = all_contexts; other && self->primary; other = other->next)
        other->peers &= ~(UINT64_C(1) << self->device);
    abandon_resources(self);
    ledger_remove(GPX_SIM_CONTEXTS, self->device, 1);
    bind_top_context();
    real.cuCtxDestroy(ending);
}

static CUresult find_primary(CUdevice device, context **found) {
    TRY(check_view(device));
    pthread_mutex_lock(&lock);
    if (!primaries[device])
        primaries[device] = new_context(device, true);
    *found = primaries[device];
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static CUresult with_primary(CUdevice device, CUresult (*change)(context *)) {
    context *primary;
    TRY(find_primary(device, &primary));
    pthread_mutex_lock(&primary->life);
    CUresult result = change(primary);
    pthread_mutex_unlock(&primary->life);
    return result;
}

static CUresult retain(context *primary) {
    if (!primary->id) {
        CUcontext made;
        TRY(check_view_accepts(primary->device));
        TRY(real.cuCtxCreate(&made, primary->flags, REAL_GPU));
        activate(primary, made);
        bind_top_context();
    }
    primary->retains++;
    ledger_add(GPX_SIM_RETAINS, primary->device, 1);
    return CUDA_SUCCESS;
}

static CUresult release(context *primary) {
    if (!primary->retains)
        return CUDA_ERROR_INVALID_CONTEXT;
    ledger_remove(GPX_SIM_RETAINS, primary->device, 1);
    if (--primary->retains == 0)
        deactivate(primary);
    return CUDA_SUCCESS;
}

static CUresult reset(context *primary) {
    deactivate(primary);
    return CUDA_SUCCESS;
}

CUresult view_cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
    TRY(with_primary(device, retain));
    *handle = (CUcontext)primaries[device];
    return CUDA_SUCCESS;
}

CUresult view_cuDevicePrimaryCtxRelease(CUdevice device) {
    return with_primary(device, release);
}

CUresult view_cuDevicePrimaryCtxReset(CUdevice device) {
    return with_primary(device, reset);
}

CUresult view_cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    context *primary;
    TRY(find_primary(device, &primary));
    *flags = primary->flags;
    *active = primary->id != 0;
    return CUDA_SUCCESS;
}

/* They reach the real driver when the context is next made. */
CUresult view_cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
    context *primary;
    TRY(find_primary(device, &primary));
    primary->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult adopt_created(CUcontext *handle, unsigned flags, CUdevice device) {
    context *made = new_context(device, false);
    made->flags = flags;
    activate(made, *handle);
    *handle = (CUcontext)made;
    return view_cuCtxPushCurrent(*handle);
}

CUresult view_cuCtxCreate(CUcontext *handle, unsigned flags, CUdevice device) {
    TRY(check_view_accepts(device));
    TRY(real.cuCtxCreate(handle, flags, REAL_GPU));
    return adopt_created(handle, flags, device);
}

CUresult view_cuCtxCreate_v3(CUcontext *handle, void *affinities, int count, unsigned flags, CUdevice device) {
    TRY(check_view_accepts(device));
    TRY(real.cuCtxCreate_v3(handle, affinities, count, flags, REAL_GPU));
    return adopt_created(handle, flags, device);
}

CUresult view_cuCtxCreate_v4(CUcontext *handle, void *parameters, unsigned flags, CUdevice device) {
    TRY(check_view_accepts(device));
    TRY(real.cuCtxCreate_v4(handle, parameters, flags, REAL_GPU));
    return adopt_created(handle, flags, device);
}

CUresult view_cuCtxDestroy(CUcontext handle) {
    context *found = find_context(handle);
    if (!found || found->primary || !found->id)
        return CUDA_ERROR_INVALID_CONTEXT;
    deactivate(found);
    return top_context() == found ? view_cuCtxPopCurrent(NULL) : CUDA_SUCCESS;
}

CUresult view_cuCtxPushCurrent(CUcontext handle) {
    context *found = find_context(handle);
    if (!found)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stack.depth == MAX_DEPTH)
        return CUDA_ERROR_OUT_OF_MEMORY;
    stack.entries[stack.depth++] = found;
    CUresult result = bind_top_context();
    if (result != CUDA_SUCCESS)
        stack.depth--;
    return result;
}

CUresult view_cuCtxPopCurrent(CUcontext *handle) {
    if (!stack.depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (handle)
        *handle = (CUcontext)top_context();
    stack.depth--;
    return bind_top_context();
}

CUresult view_cuCtxSetCurrent(CUcontext handle) {
    if (handle && !find_context(handle))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stack.depth)
        stack.depth--;
    return handle ? view_cuCtxPushCurrent(handle) : bind_top_context();
}

CUresult view_cuCtxGetCurrent(CUcontext *handle) {
    TRY(real.cuCtxGetCurrent(handle));
    *handle = (CUcontext)top_context();
    return CUDA_SUCCESS;
}

CUresult view_cuCtxGetId(CUcontext handle, unsigned long long *id) {
    context *found;
    TRY(active_context(handle, &found));
    *id = found->id;
    return CUDA_SUCCESS;
}

CUresult view_cuCtxGetDevice_v2(CUdevice *device, CUcontext handle) {
    context *found;
    TRY(active_context(handle, &found));
    *device = found->device;
    return CUDA_SUCCESS;
}

CUresult view_cuCtxGetDevice(CUdevice *device) {
    return view_cuCtxGetDevice_v2(device, NULL);
}

CUresult view_cuCtxGetFlags(unsigned *flags) {
    context *found;
    TRY(active_context(NULL, &found));
    *flags = found->flags;
    return CUDA_SUCCESS;
}

CUresult view_cuCtxGetApiVersion(CUcontext handle, unsigned *version) {
    context *found;
    TRY(active_context(handle, &found));
    return real.cuCtxGetApiVersion(found->real, version);
}

CUresult view_cuCtxSynchronize_v2(CUcontext handle) {
    context *found;
    TRY(active_context(handle, &found));
    return real.cuCtxSynchronize_v2(found->real);
}

/* Contexts on one GPU need no grant, and the real driver would refuse one. Only the answers are kept right. */
static CUresult find_peer_grant(CUcontext peer_handle, context **self, uint64_t *grant) {
    context *peer;
    TRY(active_context(NULL, self));
    TRY(active_context(peer_handle, &peer));
    *grant = UINT64_C(1) << peer->device;
    return peer->device == (*self)->device ? CUDA_ERROR_PEER_ACCESS_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult view_cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    context *self;
    uint64_t grant;
    TRY(find_peer_grant(peer, &self, &grant));
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    return atomic_fetch_or(&self->peers, grant) & grant ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS;
}

CUresult view_cuCtxDisablePeerAccess(CUcontext peer) {
    context *self;
    uint64_t grant;
    TRY(find_peer_grant(peer, &self, &grant));
    return atomic_fetch_and(&self->peers, ~grant) & grant ? CUDA_SUCCESS : ERROR_PEER_ACCESS_NOT_ENABLED;
}
