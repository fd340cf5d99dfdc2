/* The headers' structs as Python types, and their constants. An address is an integer, and keeps nothing alive. */
#include "core.h"

#include <string.h>

typedef struct record {
    PyObject base;
    uint64_t words[];
} record;

typedef struct field {
    const char *name;
    size_t offset, size;
    enum { UNSIGNED, SIGNED, CHARACTERS, STRING } form;
} field;

static void *place_of(PyObject *self, const field *which) {
    return (char *)((record *)self)->words + which->offset;
}

static PyObject *get_field(PyObject *self, void *closure) {
    const field *which = closure;
    const void *place = place_of(self, which);
    if (which->form == CHARACTERS || which->form == STRING) {
        const char *text = which->form == STRING ? *(const char *const *)place : place;
        return PyUnicode_DecodeUTF8(text, text ? (Py_ssize_t)strlen(text) : 0, "replace");
    }
    bool is_wide = which->size == sizeof(uint64_t);
    if (which->form == SIGNED)
        return PyLong_FromLongLong(is_wide ? *(const int64_t *)place : *(const int32_t *)place);
    return PyLong_FromUnsignedLongLong(is_wide ? *(const uint64_t *)place : *(const uint32_t *)place);
}

/* The only signed fields that are written have 64 bits. */
static int set_field(PyObject *self, PyObject *value, void *closure) {
    const field *which = closure;
    PyObject *number = PyNumber_Index(value ? value : Py_None);
    if (!number) {
        PyErr_Format(PyExc_TypeError, "%s must be an integer, not %R", which->name, value);
        return -1;
    }
    uint64_t bits = which->form == SIGNED ? (uint64_t)PyLong_AsLongLong(number) : PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    bool is_wide = which->size == sizeof(uint64_t);
    if ((bits == UINT64_MAX && PyErr_Occurred()) || (!is_wide && bits > UINT32_MAX)) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%s is out of range: %R", which->name, value);
        return -1;
    }
    if (is_wide)
        *(uint64_t *)place_of(self, which) = bits;
    else
        *(uint32_t *)place_of(self, which) = (uint32_t)bits;
    return 0;
}

// clang-format off
#define MEMBER(member) (((STRUCT *)NULL)->member)
#define FIELD(name, member, setter) {name, get_field, setter, NULL, &(field){name, offsetof(STRUCT, member), \
    sizeof MEMBER(member), \
    _Generic(MEMBER(member), int32_t: SIGNED, int64_t: SIGNED, char *: CHARACTERS, const char *: STRING, \
             default: UNSIGNED)}}
#define GIVEN(member) FIELD(#member, member, set_field)
#define GIVEN_AXIS(member, axis, index) FIELD(#member #axis, member[index], set_field) /* NOLINT(bugprone-macro-*) */
#define GIVEN_XY(member) GIVEN_AXIS(member, _x, 0), GIVEN_AXIS(member, _y, 1)
#define GIVEN_XYZ(member) GIVEN_XY(member), GIVEN_AXIS(member, _z, 2)
#define TOLD(member) FIELD(#member, member, NULL)

#define STRUCT gpx_arg
static PyGetSetDef arg_fields[] = {
    GIVEN(kind), GIVEN(edge), FIELD("source", from, set_field), GIVEN(to), GIVEN(size), GIVEN(stride),
    GIVEN(halo_before), GIVEN(halo_after), GIVEN(array), GIVEN(type), GIVEN(combine), GIVEN(offsets), GIVEN(capacity),
    GIVEN(item_capacity), GIVEN(produced), GIVEN(flags), GIVEN(element_type), GIVEN(reach), GIVEN(reach_user),
    GIVEN(planes), GIVEN(plane_stride), {0}};
#undef STRUCT
#define STRUCT gpx_job
static PyGetSetDef job_fields[] = {
    GIVEN(items), GIVEN(kernel), GIVEN(item_threads), GIVEN(chunk_items), GIVEN(align_items), GIVEN(flags),
    GIVEN(block_threads), GIVEN(shared_bytes), GIVEN_XY(item_shape), GIVEN_XYZ(block), GIVEN_XYZ(tile),
    GIVEN(least_items), GIVEN(overlap_items), {0}};
#undef STRUCT
#define STRUCT gpx_array_layout
static PyGetSetDef array_layout_fields[] = {
    GIVEN(items), GIVEN(item_size), GIVEN(halo_before), GIVEN(halo_after), GIVEN(flags), GIVEN(align_items),
    GIVEN(offsets), GIVEN(offset_type), GIVEN(planes), {0}};
#undef STRUCT
#define STRUCT gpx_loop_options
static PyGetSetDef loop_options_fields[] = {
    GIVEN(most_passes), GIVEN(until), GIVEN(check_every), GIVEN(first_pass), {0}};
#undef STRUCT
#define STRUCT gpx_group_options
static PyGetSetDef group_options_fields[] = {GIVEN(host_threads), GIVEN(device_memory_limit), {0}};
#undef STRUCT
#define STRUCT gpx_shape
static PyGetSetDef shape_fields[] = {
    GIVEN_XYZ(threads), GIVEN_XYZ(grid), GIVEN_XYZ(block), GIVEN(shared_bytes), {0}};
#undef STRUCT
#define STRUCT gpx_device_info
static PyGetSetDef device_info_fields[] = {
    TOLD(name), TOLD(uuid), TOLD(pci_bus_id), TOLD(memory_bytes), TOLD(index), TOLD(compute_major),
    TOLD(compute_minor), TOLD(multiprocessors), TOLD(numa_node), {0}};
#undef STRUCT
#define STRUCT gpx_device_stats
static PyGetSetDef device_stats_fields[] = {
    TOLD(chunks), TOLD(items), TOLD(bytes_uploaded), TOLD(bytes_downloaded), TOLD(bytes_from_peers),
    TOLD(bytes_relayed), TOLD(launches), {0}};
#undef STRUCT
#define STRUCT gpx_kernel_info
static PyGetSetDef kernel_info_fields[] = {TOLD(name), TOLD(parameter_count), {0}};
#undef STRUCT
#define STRUCT gpx_parameter_info
static PyGetSetDef parameter_info_fields[] = {TOLD(size), TOLD(kind), TOLD(type), TOLD(element_size), {0}};
// clang-format on

static struct {
    const char *name;
    size_t size;
    PyGetSetDef *fields;
    PyObject *type;
} kinds[RECORD_KINDS] = {
    [RECORD_ARG] = {"libgpx._core.Arg", sizeof(gpx_arg), arg_fields},
    [RECORD_JOB] = {"libgpx._core.Job", sizeof(gpx_job), job_fields},
    [RECORD_ARRAY_LAYOUT] = {"libgpx._core.ArrayLayout", sizeof(gpx_array_layout), array_layout_fields},
    [RECORD_LOOP_OPTIONS] = {"libgpx._core.LoopOptions", sizeof(gpx_loop_options), loop_options_fields},
    [RECORD_GROUP_OPTIONS] = {"libgpx._core.GroupOptions", sizeof(gpx_group_options), group_options_fields},
    [RECORD_SHAPE] = {"libgpx._core.Shape", sizeof(gpx_shape), shape_fields},
    [RECORD_DEVICE_INFO] = {"libgpx._core.DeviceInfo", sizeof(gpx_device_info), device_info_fields},
    [RECORD_DEVICE_STATS] = {"libgpx._core.DeviceStats", sizeof(gpx_device_stats), device_stats_fields},
    [RECORD_KERNEL_INFO] = {"libgpx._core.KernelInfo", sizeof(gpx_kernel_info), kernel_info_fields},
    [RECORD_PARAMETER_INFO] = {"libgpx._core.ParameterInfo", sizeof(gpx_parameter_info), parameter_info_fields},
};

static PyObject *show_record(PyObject *self) {
    PyObject *shown = PyDict_New();
    for (const PyGetSetDef *each = PyType_GetSlot(Py_TYPE(self), Py_tp_getset); shown && each->name; each++) {
        PyObject *value = get_field(self, each->closure);
        if (!value || PyDict_SetItemString(shown, each->name, value) < 0)
            Py_CLEAR(shown);
        Py_XDECREF(value);
    }
    PyObject *text = shown ? PyObject_Repr(shown) : NULL;
    Py_XDECREF(shown);
    return text;
}

bool add_records(PyObject *module) {
    for (int i = 0; i < RECORD_KINDS; i++) {
        PyType_Slot slots[] = {{Py_tp_getset, kinds[i].fields}, {Py_tp_repr, __extension__(void *) show_record}, {0}};
        PyType_Spec spec = {kinds[i].name, (int)(sizeof(record) + kinds[i].size), 0, Py_TPFLAGS_DEFAULT, slots};
        kinds[i].type = PyType_FromSpec(&spec);
        if (!kinds[i].type || PyModule_AddType(module, (PyTypeObject *)kinds[i].type) < 0)
            return false;
    }
    return true;
}

void *struct_of(PyObject *object, record_kind kind) {
    if ((PyObject *)Py_TYPE(object) != kinds[kind].type)
        return PyErr_Format(PyExc_TypeError, "expected a %s", kinds[kind].name);
    uint64_t *words = ((record *)object)->words;
    if (kind != RECORD_ARG && kind != RECORD_SHAPE)
        words[0] = kinds[kind].size;
    return words;
}

// clang-format off
#define CONSTANTS(X) \
    X(ARG_SPLIT) X(ARG_WHOLE) X(ARG_VALUE) X(ARG_COUNT) X(ARG_FIRST) X(ARG_PARTIAL) X(ARG_RAGGED) X(ARG_LENGTHS) \
    X(ARG_VARIABLE) X(ARG_GATHERED) X(ARG_OFFSETS) X(ARG_BLOCK_SUMS) X(ARG_EACH_REPLICA) X(ARG_PASS) X(READ_ONLY) \
    X(EDGE_CLAMP) X(EDGE_ZERO) X(EDGE_WRAP) X(EDGE_PRESENT) X(EDGE_MIRROR) X(EDGE_SYMMETRIC) \
    X(COMBINE_SUM) X(COMBINE_MIN) X(COMBINE_MAX) \
    X(TYPE_INT8) X(TYPE_UINT8) X(TYPE_INT16) X(TYPE_UINT16) X(TYPE_INT32) X(TYPE_UINT32) X(TYPE_INT64) X(TYPE_UINT64) \
    X(TYPE_FLOAT) X(TYPE_DOUBLE) X(JOB_EVEN_SPLIT) X(JOB_ASYNC) X(ARRAY_REPLICATED) \
    X(JOB_ITEMS_ALONG_X) X(JOB_ITEMS_ALONG_Y) X(JOB_COOPERATIVE) \
    X(PARAMETER_UNKNOWN) X(PARAMETER_INTEGER) X(PARAMETER_FLOAT) X(PARAMETER_POINTER)
// clang-format on

bool add_constants(PyObject *module) {
#define ADD(name) PyModule_AddIntConstant(module, #name, GPX_##name) == 0 &&
    return CONSTANTS(ADD) PyModule_AddIntConstant(module, "REACH_IN_PYTHON", (long)reach_in_python) == 0;
}
