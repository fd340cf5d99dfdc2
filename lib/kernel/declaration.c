#include "kernel/declaration.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "kernel/spelling.h"

#include <gpx/arg.h>

#include <stdlib.h>
#include <string.h>

static const struct number {
    const char *name;
    uint8_t type, size;
} numbers[] = {
    {"bool", 0, 1},
    {"char", 0, 1},
    {"signed char", GPX_TYPE_INT8, 1},
    {"unsigned char", GPX_TYPE_UINT8, 1},
    {"short", GPX_TYPE_INT16, 2},
    {"unsigned short", GPX_TYPE_UINT16, 2},
    {"int", GPX_TYPE_INT32, 4},
    {"unsigned", GPX_TYPE_UINT32, 4},
    {"long", GPX_TYPE_INT64, 8},
    {"unsigned long", GPX_TYPE_UINT64, 8},
    {"long long", GPX_TYPE_INT64, 8},
    {"unsigned long long", GPX_TYPE_UINT64, 8},
    {"float", GPX_TYPE_FLOAT, 4},
    {"double", GPX_TYPE_DOUBLE, 8},
};

/* Up to the comma or bracket that ends a parameter. */
static size_t parameter_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(",)", text[length])); length++)
        depth += (strchr("<(", text[length]) != NULL) - (strchr(">)", text[length]) != NULL);
    return length;
}

static bool drop_ending(const char *text, size_t *length, const char *ending) {
    bool has_it = *length >= strlen(ending) && memcmp(text + *length - strlen(ending), ending, strlen(ending)) == 0;
    *length -= has_it ? strlen(ending) : 0;
    return has_it;
}

/* A class and an enumeration look alike, so both stay unknown, with a size of 0. */
static gpx_parameter read_parameter(const char *text, size_t length) {
    gpx_parameter read = {0};
    if (drop_ending(text, &length, "*"))
        read = (gpx_parameter){sizeof(void *), .declared_kind = GPX_PARAMETER_POINTER};
    drop_ending(text, &length, " volatile");
    drop_ending(text, &length, " const");
    for (const struct number *number = numbers; number < numbers + GPX_LENGTH(numbers); number++) {
        if (strlen(number->name) != length || memcmp(number->name, text, length) != 0)
            continue;
        read.declared_type = number->type;
        if (read.size == 0) {
            bool is_float = number->type == GPX_TYPE_FLOAT || number->type == GPX_TYPE_DOUBLE;
            read.declared_kind = is_float ? GPX_PARAMETER_FLOAT : GPX_PARAMETER_INTEGER;
            read.size = number->size;
        }
    }
    return read;
}

static bool agrees(const char *at, const gpx_signature *signature) {
    for (uint32_t i = 0; i < signature->count; i++) {
        if (*at != (i == 0 ? '(' : ','))
            return false;
        size_t length = parameter_length(++at), size = read_parameter(at, length).size;
        if (size != 0 && size != signature->parameters[i].size)
            return false;
        at += length;
    }
    return *at == ')';
}

static void declare(gpx_parameter *parameter, gpx_parameter read, bool has_ptx) {
    parameter->declared_kind = read.declared_kind;
    parameter->declared_type = read.declared_type;
    /* Of an integer, `kind` would also say that the kernel is seen to compute with it. */
    if (has_ptx || read.declared_kind == GPX_PARAMETER_INTEGER)
        return;
    parameter->kind = read.declared_kind;
    if (read.declared_kind == GPX_PARAMETER_POINTER)
        parameter->element = read.declared_type == GPX_TYPE_FLOAT    ? GPX_AS_FLOAT
                             : read.declared_type == GPX_TYPE_DOUBLE ? GPX_AS_DOUBLE
                                                                     : 0;
}

gpx_status gpx_read_declaration(const char *name, bool has_ptx, gpx_signature *signature) {
    if (!strchr(name, '('))
        return GPX_OK;
    char *key = gpx_name_key(name);
    if (!key)
        return GPX_OUT_OF_HOST_MEMORY("a name");
    const char *at = key + gpx_name_stem_length(key);
    for (uint32_t i = 0, count = agrees(at, signature) ? signature->count : 0; i < count; i++) {
        size_t length = parameter_length(++at);
        declare(&signature->parameters[i], read_parameter(at, length), has_ptx);
        at += length;
    }
    free(key);
    return GPX_OK;
}
