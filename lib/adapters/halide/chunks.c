/* A job's chunk as a halide_buffer_t. */
#include <gpx/array.h>
#include <gpx/halide.h>

#include <HalideRuntimeCuda.h>

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static uint64_t element_size(const halide_buffer_t *buffer) {
    return (buffer->type.bits + 7u) / 8;
}

/* Whether the buffer's first `dimensions` lie within `size` bytes from its first element. */
static bool fits(const halide_buffer_t *buffer, int dimensions, uint64_t size) {
    uint64_t elements = size / element_size(buffer), last = 0;
    for (int i = 0; i < dimensions && last < elements; i++) {
        halide_dimension_t dimension = buffer->dim[i];
        if (dimension.stride < 0 || dimension.extent < 1)
            return false;
        last += (uint64_t)dimension.stride * (uint64_t)(dimension.extent - 1);
    }
    return last < elements;
}

/* The bytes of an item if the argument is split, else of all of it. */
static uint64_t size_of(const gpx_arg *arg) {
    gpx_array_layout layout = {.struct_size = sizeof layout};
    if (!arg->array || gpx_array_get_layout(arg->array, &layout) != GPX_OK)
        return arg->size;
    return arg->kind == GPX_ARG_SPLIT ? layout.item_size : layout.item_size * layout.items;
}

/* Cuts the last dimension down to the chunk, and moves `address` back to the start of the halo. Returns what is wrong,
 * or NULL. */
static const char *narrow(halide_buffer_t *buffer, const gpx_job *job, const gpx_chunk *chunk, const gpx_arg *arg,
                          uint64_t *address) {
    if (buffer->dimensions < 1 || (uint64_t)buffer->dim[buffer->dimensions - 1].extent != job->items)
        return "the extent of the buffer's last dimension is not the job's number of items";

    halide_dimension_t *items = &buffer->dim[buffer->dimensions - 1];
    uint64_t item_size = size_of(arg);
    if (item_size % element_size(buffer) != 0)
        return "the size of an item is not a multiple of that of the buffer's type";
    if (!fits(buffer, buffer->dimensions - 1, item_size))
        return "the buffer's inner dimensions do not lie within one item";

    halide_dimension_t part = {.flags = items->flags};
    int32_t end;
    if (__builtin_sub_overflow(items->min + (int64_t)chunk->first, arg->halo_before, &part.min) ||
        __builtin_add_overflow(chunk->count, arg->halo_before + arg->halo_after, &part.extent) ||
        __builtin_add_overflow(part.min, part.extent, &end) ||
        __builtin_add_overflow(item_size / element_size(buffer), 0, &part.stride))
        return "the chunk's coordinates or stride do not fit Halide's 32 bits";

    *items = part;
    *address -= arg->halo_before * item_size;
    return NULL;
}

static const char *locate(halide_buffer_t *buffer, const gpx_job *job, const gpx_chunk *chunk, uint32_t position,
                          uint64_t *address) {
    if (!buffer || !job || !chunk)
        return "the buffer, the job or the chunk is NULL";
    if (!chunk->stream)
        return "a chunk is on the device only in `body`";
    if (position >= job->arg_count)
        return "the job has fewer arguments";
    if (buffer->host || buffer->device || !buffer->type.bits)
        return "the buffer must have a type and a shape, and no memory";

    /* The caller's gpx_arg may be shorter or longer than ours. */
    gpx_arg arg = {0};
    memcpy(&arg, (const char *)job->args + (size_t)position * job->arg_size, MIN(job->arg_size, sizeof arg));
    *address = (uintptr_t)chunk->data[position];
    if (arg.kind == GPX_ARG_SPLIT)
        return narrow(buffer, job, chunk, &arg, address);
    if (arg.kind != GPX_ARG_WHOLE)
        return "it is neither GPX_ARG_SPLIT nor GPX_ARG_WHOLE";
    return fits(buffer, buffer->dimensions, size_of(&arg)) ? NULL : "the buffer does not lie within it";
}

int gpx_halide_wrap_chunk(halide_buffer_t *buffer, const gpx_job *job, const gpx_chunk *chunk, uint32_t position) {
    void *user_context = gpx_halide_user_context(chunk ? chunk->stream : NULL);
    uint64_t address = 0;
    const char *problem = locate(buffer, job, chunk, position, &address);
    if (problem) {
        char message[160];
        snprintf(message, sizeof message, "gpx_halide_wrap_chunk: argument %u: %s", position, problem);
        halide_error(user_context, message);
        return halide_error_code_generic_error;
    }

    buffer->flags = halide_buffer_flag_device_dirty;
    return halide_cuda_wrap_device_ptr(user_context, buffer, address);
}
