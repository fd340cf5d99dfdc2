/* Where the kernels, functions and variables of a PTX text are, found in one pass. */
#ifndef GPX_PTX_OUTLINE_H
#define GPX_PTX_OUTLINE_H

#include "base/vector.h"
#include "ptx/declarations.h"

#include <gpx/status.h>

typedef GPX_VECTOR(gpx_token) gpx_outline_names;

/* Each list is in the order of the names. */
typedef struct gpx_outline {
    GPX_VECTOR(gpx_ptx_function) functions; /* those with a body */
    gpx_outline_names variables;            /* the .global and .const ones */
    gpx_outline_names statics;              /* the kernels and variables that no other file can refer to */
} gpx_outline;

/* Destroy it after a failure too. */
gpx_status gpx_outline_read(const char *text, gpx_outline *outline);
void gpx_outline_destroy(const gpx_outline *outline);

/* NULL if there is none. */
gpx_ptx_function *gpx_outline_find(const gpx_outline *outline, gpx_token name);

bool gpx_outline_has_variable(const gpx_outline *outline, gpx_token name);
bool gpx_outline_has_static(const gpx_outline *outline, gpx_token name);

/* Such as those of strings, and of the tables of sinf. */
bool gpx_ptx_is_compilers_name(const char *name, size_t length);

#endif
