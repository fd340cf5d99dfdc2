/* The arguments of a job: what each parameter of its kernel is, and how it travels. */
#ifndef GPX_ARG_H
#define GPX_ARG_H

#include <gpx/base.h>

/* An argument's kind, and the fields of gpx_arg that it reads. The others must be zero. */
enum {
    /* `size` bytes per item, uploaded `from` and downloaded `to`; with neither, scratch. The kernel gets the address of
     * the chunk's first item, and without a `from` finds zeros there. Also reads `stride`, the halos, `edge` and the
     * planes; or `array` in place of all that is on the host. */
    GPX_ARG_SPLIT = 1,
    /* `size` bytes at `from`, uploaded once to each device; or a replicated `array`. Read-only. */
    GPX_ARG_WHOLE = 2,
    /* `size` bytes at `from`, passed by value. */
    GPX_ARG_VALUE = 3,
    /* The chunk's item count, in the width that the kernel declares. `size` may state the width. Without it, a chunk
     * has at most 2^30 items unless the job's options force more. */
    GPX_ARG_COUNT = 4,
    /* The job-wide index of the chunk's first item, likewise. Every index of the job must fit the width as a signed
     * number. Of a kernel with no PTX before CUDA 12.4 the width is taken as 4 bytes, unless `size` states it. */
    GPX_ARG_FIRST = 5,
    /* `size` bytes per chunk, handed to `done`. They start as the bytes at `from`, else as zeros.
     * With `combine`, they are numbers of `type` that start as its identity, and `to` gets their combination over all
     * chunks, taken in chunk order. During `done`, it covers the chunks up to that one.
     * With `combine` and an `array` in place of `to` and `size`, the array's numbers become the combination, on the
     * devices. It may be replicated or sharded, and may be no other argument of the job. Integer sums then wrap,
     * signed ones too, and the last bits of floating-point sums depend on the devices. */
    GPX_ARG_PARTIAL = 6,
    /* Elements of `size` bytes, uploaded `from` and downloaded `to`. Item i has those from offsets[i] up to
     * offsets[i + 1], and `offsets` holds `items` + 1 integers of `type`, 32 or 64 bits wide, that never fall. The
     * kernel indexes its pointer with the offsets as they are, and may touch its own chunk's elements only. */
    GPX_ARG_RAGGED = 7,
    /* A uint32_t per item that starts as 0. The kernel sets it to the number of elements that the item produced in each
     * GPX_ARG_VARIABLE argument that follows, up to the next GPX_ARG_LENGTHS. Downloaded if there is a `to`. */
    GPX_ARG_LENGTHS = 8,
    /* Output of variable length, in elements of `size` bytes. Item i of a chunk writes at most `item_capacity` (0: one)
     * from index i * `item_capacity` on. The library closes the gaps on the device, and copies what was produced to
     * `to`, in item order. `*produced` gets the number of elements; during `done`, of the chunks up to that one.
     * If that is over `capacity`, the job fills `to`, counts the rest, and returns GPX_ERROR_OVERFLOW. It then
     * puts back all that it updated in place, resident arrays too, so that it can run again with more room. */
    GPX_ARG_VARIABLE = 9,
    /* A sharded `array` of any length, to read, indexed from its item 0. Each device gets all of it, or with `reach`
     * the part that its items need, clipped to the array. That is fetched again only after the array is written, and a
     * job that also writes the array is refused. */
    GPX_ARG_GATHERED = 10,
    /* The offsets of a ragged `array`, from that of the chunk's first row to the one that ends its last. Read-only. */
    GPX_ARG_OFFSETS = 11,
    /* A row of as many numbers of `type` as `array` has, for each block of a launch, starting as zeros. Block b stores
     * its sums in row b, and afterwards the array holds their totals. The order of adding depends only on the blocks'
     * job-wide numbers, so a repeatable kernel gives the same bits on any number of like GPUs. The job must state
     * `block_threads` or `block`, and its sharded arrays' `align_items` must keep every block within one shard. */
    GPX_ARG_BLOCK_SUMS = 12,
    /* A replicated `array`, to read and write. The whole job is then one launch on every device, on that device's copy,
     * so the kernel must be repeatable. The job's other arguments may be replicated or gathered arrays, values and
     * indices, and it has no `done` or `chunk_items`. */
    GPX_ARG_EACH_REPLICA = 13,
    /* In a loop: `first_pass` plus the passes so far, with a width as for GPX_ARG_FIRST. */
    GPX_ARG_PASS = 14,
};

/* An argument's flags. The initialisers below set them, so that a failed allocation is not taken for something else. */
enum {
    GPX_NOT_SCRATCH = 1, /* for GPX_ARG_SPLIT and GPX_ARG_RAGGED: with neither `from` nor `to`, refuse the job */
    GPX_NEEDS_ARRAY = 2, /* with no `array`, refuse the job */
    GPX_READ_ONLY = 4,   /* for GPX_ARG_SPLIT with an `array`: the job does not write it */
};

/* What a halo holds past the array's ends. */
enum {
    GPX_EDGE_CLAMP = 1,     /* the nearest item */
    GPX_EDGE_ZERO = 2,      /* zero bytes */
    GPX_EDGE_WRAP = 3,      /* the items at the other end */
    GPX_EDGE_PRESENT = 4,   /* the caller's memory goes on there; not for resident arrays */
    GPX_EDGE_MIRROR = 5,    /* the items mirrored about the end item: c b | a b c | b a */
    GPX_EDGE_SYMMETRIC = 6, /* the same with the end item repeated: b a | a b c | c b */
};

/* An unsigned sum wraps around. A signed one whose total does not fit gives GPX_ERROR_OVERFLOW if it goes to `to`; into
 * an `array` it wraps, as a kernel's atomics do, alike on any number of devices. A chunk's NaN makes any combination
 * NaN, and -0 counts as less than +0. The caller's floating-point modes have no effect. */
enum { GPX_COMBINE_SUM = 1, GPX_COMBINE_MIN = 2, GPX_COMBINE_MAX = 3 };

enum {
    GPX_TYPE_INT8 = 1,
    GPX_TYPE_UINT8 = 2,
    GPX_TYPE_INT16 = 3,
    GPX_TYPE_UINT16 = 4,
    GPX_TYPE_INT32 = 5,
    GPX_TYPE_UINT32 = 6,
    GPX_TYPE_INT64 = 7,
    GPX_TYPE_UINT64 = 8,
    GPX_TYPE_FLOAT = 9,
    GPX_TYPE_DOUBLE = 10,
};

/* Gives the items of a gathered array that a run of the job's items needs. It is called on the calling thread, before
 * the call that was given the job returns, and may make no call on a group. The range may pass either end of the array:
 * a `first` that has wrapped around below 0 counts as negative. */
typedef gpx_range (*gpx_reach)(gpx_range items, void *user);

/* One parameter of a job's kernel. It has no `struct_size`: the job's `arg_size` takes that place. */
typedef struct gpx_arg {
    uint32_t kind; /* GPX_ARG_* */
    uint32_t edge; /* GPX_EDGE_*; a halo needs one */
    const void *from;
    void *to;
    uint64_t size;
    int64_t stride;       /* host bytes from item to item, 0: `size`; on the device, items are packed */
    uint64_t halo_before; /* items around the chunk that the kernel may read */
    uint64_t halo_after;
    gpx_array *array;
    uint32_t type;    /* GPX_TYPE_* */
    uint32_t combine; /* GPX_COMBINE_* */
    const void *offsets;
    uint64_t capacity;
    uint64_t item_capacity;
    uint64_t *produced;
    uint64_t flags; /* GPX_NOT_SCRATCH, GPX_NEEDS_ARRAY, GPX_READ_ONLY */
    /* For any kind: the GPX_TYPE_* of the value or of the array's numbers, to be checked against the kernel; or 0. */
    uint64_t element_type;
    gpx_reach reach;
    void *reach_user;
    /* Not 0: an item has `size` bytes in each of this many planes, such as the columns of a column-major matrix or the
     * channels of a planar image. The kernel gets its chunk as such an array of its own: for a count of n, each plane
     * starts `halo_before` + n + `halo_after` items after the one before. */
    uint64_t planes;
    /* Host bytes from plane to plane. 0: they follow each other, under GPX_EDGE_PRESENT with their halos. */
    int64_t plane_stride;
} gpx_arg;

// clang-format off
/* The size of what `p` points to. Does not compile for a `void *`. */
#ifdef __cplusplus
#define GPX_SIZE_OF(p) sizeof(*(p))
#else
#define GPX_SIZE_OF(p) sizeof(__typeof__(*(p))[1])
#endif

/* The bytes of `n` elements at `p`, with `n` evaluated twice. A product that overflows gives a size that is refused. */
#define GPX_BYTES_OF(p, n) \
    ((double)(n) * (double)GPX_SIZE_OF(p) < 1e19 ? (uint64_t)(n) * GPX_SIZE_OF(p) : UINT64_MAX)

/* The GPX_TYPE_* of what `p` points to. The first does not compile for other types. The second gives 0 for those, and
 * for integers under 32 bits, which often hold bytes or halves. */
#ifdef __cplusplus
extern "C++" {
template <typename T> constexpr uint32_t gpx_type_of(const T *) {
    static_assert(T(1) % T(2) == T(1) && sizeof(T) <= 8, "GPX_TYPE_OF needs a pointer to numbers");
    return uint32_t(sizeof(T) == 1 ? GPX_TYPE_INT8 : sizeof(T) == 2 ? GPX_TYPE_INT16 :
                    sizeof(T) == 4 ? GPX_TYPE_INT32 : GPX_TYPE_INT64) + (T(-1) > T(0));
}
constexpr uint32_t gpx_type_of(const float *) { return GPX_TYPE_FLOAT; }
constexpr uint32_t gpx_type_of(const double *) { return GPX_TYPE_DOUBLE; }
template <typename T> struct gpx_element { enum { type = 0 }; };
template <typename T> struct gpx_element<const T> : gpx_element<T> {};
template <> struct gpx_element<int> { enum { type = GPX_TYPE_INT32 }; };
template <> struct gpx_element<unsigned> { enum { type = GPX_TYPE_UINT32 }; };
template <> struct gpx_element<long> { enum { type = GPX_TYPE_INT64 }; };
template <> struct gpx_element<unsigned long> { enum { type = GPX_TYPE_UINT64 }; };
template <> struct gpx_element<long long> : gpx_element<long> {};
template <> struct gpx_element<unsigned long long> : gpx_element<unsigned long> {};
template <> struct gpx_element<float> { enum { type = GPX_TYPE_FLOAT }; };
template <> struct gpx_element<double> { enum { type = GPX_TYPE_DOUBLE }; };
}
#define GPX_TYPE_OF(p) gpx_type_of(p)
#define GPX_ELEMENT_TYPE_OF(p) gpx_element<__typeof__(*(p))>::type
#else
#define GPX_TYPE_OF(p) _Generic(*(p), \
    signed char: GPX_TYPE_INT8, unsigned char: GPX_TYPE_UINT8, short: GPX_TYPE_INT16, unsigned short: GPX_TYPE_UINT16, \
    int: GPX_TYPE_INT32, unsigned: GPX_TYPE_UINT32, long: GPX_TYPE_INT64, unsigned long: GPX_TYPE_UINT64, \
    long long: GPX_TYPE_INT64, unsigned long long: GPX_TYPE_UINT64, float: GPX_TYPE_FLOAT, double: GPX_TYPE_DOUBLE)
#define GPX_ELEMENT_TYPE_OF(p) __extension__ _Generic(*(p), \
    int: GPX_TYPE_INT32, unsigned: GPX_TYPE_UINT32, long: GPX_TYPE_INT64, unsigned long: GPX_TYPE_UINT64, \
    long long: GPX_TYPE_INT64, unsigned long long: GPX_TYPE_UINT64, float: GPX_TYPE_FLOAT, double: GPX_TYPE_DOUBLE, \
    default: 0)
#endif

/* The last fields of an array that is split: NULL is refused, and its type is checked. */
#define GPX_HOST_ARRAY(p) .flags = GPX_NOT_SCRATCH, .element_type = GPX_ELEMENT_TYPE_OF(p)

/* Initialisers for a list of gpx_arg. An item or element is what `p` points to. */
#define GPX_IN(p) {.kind = GPX_ARG_SPLIT, .from = (p), .size = GPX_SIZE_OF(p), GPX_HOST_ARRAY(p)}
#define GPX_OUT(p) {.kind = GPX_ARG_SPLIT, .to = (p), .size = GPX_SIZE_OF(p), GPX_HOST_ARRAY(p)}
#define GPX_INOUT(p) {.kind = GPX_ARG_SPLIT, .from = (p), .to = (p), .size = GPX_SIZE_OF(p), GPX_HOST_ARRAY(p)}
#define GPX_WHOLE(p, n) {.kind = GPX_ARG_WHOLE, .from = (p), .size = GPX_BYTES_OF(p, n), \
    .element_type = GPX_ELEMENT_TYPE_OF(p)}
#define GPX_VALUE(v) {.kind = GPX_ARG_VALUE, .from = &(v), .size = sizeof(v), .element_type = GPX_ELEMENT_TYPE_OF(&(v))}
#define GPX_COUNT {.kind = GPX_ARG_COUNT}
#define GPX_FIRST {.kind = GPX_ARG_FIRST}
#define GPX_PASS {.kind = GPX_ARG_PASS}

/* The same for 64-bit parameters, which without PTX a driver before CUDA 12.4 cannot tell from 32-bit ones. */
#define GPX_COUNT64 {.kind = GPX_ARG_COUNT, .size = 8}
#define GPX_FIRST64 {.kind = GPX_ARG_FIRST, .size = 8}

/* Items that are packed rows of `n` elements. */
#define GPX_IN_ROWS(p, n) {.kind = GPX_ARG_SPLIT, .from = (p), .size = GPX_BYTES_OF(p, n), GPX_HOST_ARRAY(p)}
#define GPX_OUT_ROWS(p, n) {.kind = GPX_ARG_SPLIT, .to = (p), .size = GPX_BYTES_OF(p, n), GPX_HOST_ARRAY(p)}
#define GPX_INOUT_ROWS(p, n) {.kind = GPX_ARG_SPLIT, .from = (p), .to = (p), .size = GPX_BYTES_OF(p, n), \
    GPX_HOST_ARRAY(p)}

/* The same in each of `count` planes. A column-major matrix has `n` = 1, and a plane for each column. */
#define GPX_PLANES_OF(p, n, count) .size = (count) > 0 ? GPX_BYTES_OF(p, n) : 0, GPX_HOST_ARRAY(p), \
    .planes = (uint64_t)(count)
#define GPX_IN_PLANES(p, n, count) {.kind = GPX_ARG_SPLIT, .from = (p), GPX_PLANES_OF(p, n, count)}
#define GPX_OUT_PLANES(p, n, count) {.kind = GPX_ARG_SPLIT, .to = (p), GPX_PLANES_OF(p, n, count)}
#define GPX_INOUT_PLANES(p, n, count) {.kind = GPX_ARG_SPLIT, .from = (p), .to = (p), GPX_PLANES_OF(p, n, count)}

/* An input of which the kernel may also read `n` items on either side of its chunk. */
#define GPX_IN_HALO(p, n, edge_mode) {.kind = GPX_ARG_SPLIT, .edge = (uint32_t)(edge_mode), .from = (p), \
    .size = GPX_SIZE_OF(p), .halo_before = (uint64_t)(n), .halo_after = (uint64_t)(n), GPX_HOST_ARRAY(p)}

/* Resident arrays: a shard to read and write, the same with halos to read, and a replicated array to read. */
#define GPX_RESIDENT(a) {.kind = GPX_ARG_SPLIT, .array = (a), .flags = GPX_NEEDS_ARRAY}
#define GPX_RESIDENT_HALO(a, n, edge_mode) {.kind = GPX_ARG_SPLIT, .edge = (uint32_t)(edge_mode), \
    .halo_before = (uint64_t)(n), .halo_after = (uint64_t)(n), .array = (a), .flags = GPX_NEEDS_ARRAY}
#define GPX_REPLICATED(a) {.kind = GPX_ARG_WHOLE, .array = (a), .flags = GPX_NEEDS_ARRAY}

/* A shard that is only read, so that its halos and gathered copies stay fresh; a ragged array's offsets; and a replicated
 * array that every device updates alike. */
#define GPX_RESIDENT_IN(a) {.kind = GPX_ARG_SPLIT, .array = (a), .flags = GPX_NEEDS_ARRAY | GPX_READ_ONLY}
#define GPX_RESIDENT_OFFSETS(a) {.kind = GPX_ARG_OFFSETS, .array = (a)}
#define GPX_EACH_REPLICA(a) {.kind = GPX_ARG_EACH_REPLICA, .array = (a)}

/* A sharded array to read: all of it, or what the gpx_reach `needs` says. */
#define GPX_GATHERED(a) {.kind = GPX_ARG_GATHERED, .array = (a)}
#define GPX_GATHERED_PART(a, needs, user) {.kind = GPX_ARG_GATHERED, .array = (a), .reach = (needs), \
    .reach_user = (user)}

/* Reductions into a resident array, whose numbers have the GPX_TYPE_* `of`. */
#define GPX_COMBINE_INTO(a, of, how) {.kind = GPX_ARG_PARTIAL, .array = (a), .type = (uint32_t)(of), \
    .combine = (uint32_t)(how), .flags = GPX_NEEDS_ARRAY}
#define GPX_SUM_INTO(a, of) GPX_COMBINE_INTO(a, of, GPX_COMBINE_SUM)
#define GPX_MIN_INTO(a, of) GPX_COMBINE_INTO(a, of, GPX_COMBINE_MIN)
#define GPX_MAX_INTO(a, of) GPX_COMBINE_INTO(a, of, GPX_COMBINE_MAX)
#define GPX_BLOCK_SUM_INTO(a, of) {.kind = GPX_ARG_BLOCK_SUMS, .array = (a), .type = (uint32_t)(of)}

/* Reductions into the `n` numbers at `p`. */
#define GPX_COMBINE(p, n, how) {.kind = GPX_ARG_PARTIAL, .to = (p), .size = GPX_BYTES_OF(p, n), \
    .type = GPX_TYPE_OF(p), .combine = (how)}
#define GPX_SUM(p, n) GPX_COMBINE(p, n, GPX_COMBINE_SUM)
#define GPX_MIN(p, n) GPX_COMBINE(p, n, GPX_COMBINE_MIN)
#define GPX_MAX(p, n) GPX_COMBINE(p, n, GPX_COMBINE_MAX)

/* Ragged rows. GPX_OFFSETS passes the offsets themselves, with the one that ends the chunk's last row. */
#define GPX_RAGGED_IN(p, row_offsets) {.kind = GPX_ARG_RAGGED, .from = (p), .size = GPX_SIZE_OF(p), \
    .type = GPX_TYPE_OF(row_offsets), .offsets = (row_offsets), GPX_HOST_ARRAY(p)}
#define GPX_RAGGED_OUT(p, row_offsets) {.kind = GPX_ARG_RAGGED, .to = (p), .size = GPX_SIZE_OF(p), \
    .type = GPX_TYPE_OF(row_offsets), .offsets = (row_offsets), GPX_HOST_ARRAY(p)}
#define GPX_OFFSETS(p) {.kind = GPX_ARG_SPLIT, .edge = GPX_EDGE_PRESENT, .from = (p), .size = GPX_SIZE_OF(p), \
    .halo_after = 1, GPX_HOST_ARRAY(p)}

/* A filter's output: at most one element per item, into room for `n` at `p`. `count` points to a uint64_t. */
#define GPX_LENGTHS {.kind = GPX_ARG_LENGTHS}
#define GPX_VARIABLE(p, n, count) {.kind = GPX_ARG_VARIABLE, .to = (p), .size = GPX_SIZE_OF(p), \
    .capacity = (uint64_t)(n), .produced = (count), .element_type = GPX_ELEMENT_TYPE_OF(p)}
// clang-format on

#endif
