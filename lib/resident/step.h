/* A job on resident arrays, worked out for its group: what each device needs of the others, by which route, and how
 * much scratch memory that takes. None of it depends on where the arrays are or on what is fresh, so a loop makes it
 * once. */
#ifndef GPX_RESIDENT_STEP_H
#define GPX_RESIDENT_STEP_H

#include "base/vector.h"
#include "resident/array.h"

enum { GPX_NO_RELAY = INT32_MAX };

/* Bytes that a reader fetches from an owner. Offsets count from each one's base for that argument: the array's origin,
 * or for a reduction the start of its scratch memory. */
typedef struct gpx_fetch {
    uint32_t reader, owner;
    uint32_t relay; /* by which it passes through the host */
    uint64_t to, from;
    uint64_t size, period; /* as in gpx_move; with a period of 0 it is zeros, and has no owner */
    bool is_reversed;
    uint64_t landing; /* where it is uploaded in the reader's scratch memory, if gpx_needs_landing */
} gpx_fetch;

/* Bytes that an owner downloads into its pinned scratch memory, once for all their readers. */
typedef struct gpx_relay_slot {
    uint32_t owner;
    uint64_t from, size; /* in each plane */
    uint64_t offset;     /* in that memory */
    uint64_t packing;    /* where its planes are first put together, in the owner's scratch memory on the device */
} gpx_relay_slot;

/* One argument on one member. */
typedef struct gpx_operand {
    gpx_window needed; /* of an array */
    /* Of a reduction: the rows of numbers that its chunks or blocks fill, and where they are in its scratch memory. */
    uint64_t rows, rows_offset;
    /* If it cannot combine all members' rows where they lie, it first fetches them to this place. */
    bool collects_rows;
    uint64_t collected_offset;
} gpx_operand;

typedef struct gpx_step_arg {
    gpx_operand *operands;         /* one for each member */
    uint64_t row_bytes;            /* from row to row of a reduction that the step carries out; else 0 */
    GPX_VECTOR(gpx_fetch) fetches; /* in the order of their readers */
    GPX_VECTOR(gpx_relay_slot) relays;
} gpx_step_arg;

/* One member's part in a step. */
typedef struct gpx_step_part {
    gpx_range range;
    uint64_t chunks; /* 0 if the host pipeline runs them */
    uint64_t device_bytes, pinned_bytes;
    const gpx_scratch *scratch; /* of those sizes; the step's owner sets it */
} gpx_step_part;

typedef struct gpx_step {
    gpx_group *group;
    const gpx_plan *plan;
    gpx_step_part *parts;
    gpx_step_arg *args;
} gpx_step;

/* An upload can neither reverse items nor spread planes, so a launch moves them on from there. */
static inline bool gpx_needs_landing(const gpx_plan_arg *arg, const gpx_fetch *fetch) {
    return fetch->is_reversed || arg->spec.planes > 1;
}

/* For a job whose chunks the host pipeline runs: whether its step takes scratch memory on the devices of some group. */
bool gpx_chunks_may_need_scratch(const gpx_plan *plan);

/* Takes a bound plan, which must outlive the step. Close the step after a failure too; one of zeros may be closed. */
gpx_status gpx_step_open(gpx_step *step, gpx_group *group, const gpx_plan *plan, const gpx_range *ranges);
void gpx_step_close(gpx_step *step);

/* Checks that no loan is in the way, and gives the arrays the room that the step needs. */
gpx_status gpx_step_claim_arrays(const gpx_step *step);

/* Where an argument is on a member now, and from that, what a chunk that starts at `first` gets. `chunk` counts the
 * member's chunks, and matters only if the step runs them. */
CUdeviceptr gpx_step_base(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member);
CUdeviceptr gpx_step_chunk_address(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member, CUdeviceptr base,
                                   uint64_t first, uint64_t chunk);

static inline CUdeviceptr gpx_step_address(const gpx_step *step, const gpx_plan_arg *arg, uint32_t member,
                                           uint64_t first) {
    return gpx_step_chunk_address(step, arg, member, gpx_step_base(step, arg, member), first, 0);
}

static inline gpx_step_arg *gpx_step_arg_of(const gpx_step *step, const gpx_plan_arg *arg) {
    return &step->args[gpx_position_of(step->plan, arg)];
}

#endif
