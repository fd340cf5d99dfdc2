/* Loaded modules and their functions. */
#ifndef GPX_SIM_MODULE_H
#define GPX_SIM_MODULE_H

#include "ptx/ptx.h"
#include "simulated/object.h"

typedef struct function {
    object base;
    SLIST_ENTRY(function) in_module;
    const ptx_kernel *kernel;
    const ptx_kernel_info *info;
    size_t max_dynamic_shared_bytes;
    unsigned max_threads;
    char name[];
} function;

CUresult usable_function(CUfunction handle, function **found);

#endif
