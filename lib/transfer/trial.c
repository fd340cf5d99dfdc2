#include "transfer/trial.h"

#include "base/arithmetic.h"
#include "device/memory.h"
#include "device/stream.h"

#include <string.h>

#define TRIAL_BYTES (64 * GPX_KIB)

/* The memory comes from the pool, with the access that real buffers have: some faults affect pool memory alone. */
typedef struct end {
    gpx_device *device;
    gpx_stream *stream;
    void *memory;
} end;

static bool means_no_path(CUresult result) {
    return result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED || result == CUDA_ERROR_TOO_MANY_PEERS ||
           result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_DEVICE;
}

/* Lets `user` reach the memory of `owner`. */
static gpx_status grant_access(gpx_context *user, const gpx_context *owner, bool *granted) {
    GPX_ENTER(user);
    int possible = 0;
    GPX_TRY(GPX_DRIVER_CALL(user->name, cuDeviceCanAccessPeer, &possible, user->gpu, owner->gpu));
    CUresult result = possible ? gpx_cuda.cuCtxEnablePeerAccess(owner->handle, 0) : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    *granted = !means_no_path(result);
    if (!*granted)
        return GPX_OK;
    if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
        GPX_TRY(gpx_driver_result(result, "cuCtxEnablePeerAccess", user->name));
    if (!owner->pool)
        return GPX_OK;
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, user->info.index}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    result = gpx_cuda.cuMemPoolSetAccess(owner->pool, &access, 1);
    *granted = !means_no_path(result);
    return *granted ? gpx_driver_result(result, "cuMemPoolSetAccess", owner->name) : GPX_OK;
}

static gpx_status open_end(end *side) {
    GPX_TRY(gpx_stream_acquire(side->device, 0, &side->stream));
    GPX_TRY(gpx_alloc_own(side->stream, TRIAL_BYTES, &side->memory));
    return gpx_stream_sync(side->stream);
}

static void close_end(end *side) {
    if (!side->stream)
        return;
    GPX_SCOPE(scope);
    if (gpx_scope_enter_to_clean(&scope, side->device->context))
        gpx_stream_finish(side->stream);
    gpx_free(side->stream, side->memory);
    gpx_stream_release(side->stream);
}

static gpx_status upload(end *side, const void *host) {
    GPX_ENTER(side->device->context);
    GPX_TRY(GPX_QUEUE(side->stream, cuMemcpyHtoDAsync, gpx_address(side->memory), host, TRIAL_BYTES));
    return gpx_stream_finish(side->stream);
}

static gpx_status download(end *side, void *host) {
    GPX_ENTER(side->device->context);
    GPX_TRY(GPX_QUEUE(side->stream, cuMemcpyDtoHAsync, host, gpx_address(side->memory), TRIAL_BYTES));
    return gpx_stream_finish(side->stream);
}

static gpx_status copy_across(gpx_stream *stream, const end *sender, const end *receiver) {
    GPX_ENTER(stream->device->context);
    GPX_TRY(GPX_QUEUE(stream, cuMemcpyPeerAsync, gpx_address(receiver->memory), receiver->device->context->handle,
                      gpx_address(sender->memory), sender->device->context->handle, TRIAL_BYTES));
    return gpx_stream_finish(stream);
}

static gpx_status try_on_stream(gpx_stream *stream, end *sender, end *receiver, char *host, bool *works) {
    /* New words each time, so that what an earlier trial left in the memory cannot pass. */
    static _Atomic uint64_t words_used;
    enum { WORDS = TRIAL_BYTES / sizeof(uint64_t) };
    uint64_t first_word = atomic_fetch_add(&words_used, WORDS);
    uint64_t *sent = (void *)host, *received = sent + WORDS;
    for (uint64_t i = 0; i < WORDS; i++)
        sent[i] = (first_word + i + 1) * UINT64_C(0x9E3779B97F4A7C15);

    GPX_TRY(upload(sender, sent));
    GPX_TRY(copy_across(stream, sender, receiver));
    GPX_TRY(download(receiver, received));
    *works = memcmp(sent, received, TRIAL_BYTES) == 0;
    return GPX_OK;
}

/* A push and a pull may take different paths, so both have to pass. */
static gpx_status try_both_ways(end *sender, end *receiver, gpx_buffer **host, bool *works) {
    GPX_ENTER(receiver->device->context);
    GPX_TRY(gpx_staging_take(&receiver->device->staging, 2 * TRIAL_BYTES, host));
    GPX_TRY(open_end(sender));
    GPX_TRY(open_end(receiver));
    GPX_TRY(try_on_stream(sender->stream, sender, receiver, (*host)->bytes, works));
    return *works ? try_on_stream(receiver->stream, sender, receiver, (*host)->bytes, works) : GPX_OK;
}

gpx_status gpx_try_direct_path(gpx_device *sender, gpx_device *receiver, bool *works) {
    GPX_TRY(grant_access(receiver->context, sender->context, works));
    if (*works)
        GPX_TRY(grant_access(sender->context, receiver->context, works));
    if (!*works)
        return GPX_OK;
    end from = {sender}, to = {receiver};
    gpx_buffer *host = NULL;
    gpx_status status = try_both_ways(&from, &to, &host, works);
    close_end(&from);
    close_end(&to);
    gpx_staging_give_back(&receiver->staging, host);
    return status;
}
