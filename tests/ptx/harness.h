/* Runs the interpreter on host arrays, with no driver. */
#ifndef GPX_TESTS_PTX_HARNESS_H
#define GPX_TESTS_PTX_HARNESS_H

#include "ptx.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define PREAMBLE ".version 8.0\n.target sm_80\n.address_size 64\n"

/* Not the host's address, so that an access that skipped the look-up would crash. */
#define DEVICE_ADDRESS UINT64_C(0x1000000000)

/* The kernel's first parameter is the address of `data`, which is all the global memory that there is. */
typedef struct trial {
    void *data;
    size_t size;
    bool read_only;
    unsigned grid[3], block[3]; /* 0 means 1 */
    size_t dynamic_shared_bytes;
    const void *more_params;
    size_t more_param_bytes;
    char report[1024];
} trial;

#define MEMORY(object) .data = &(object), .size = sizeof(object)

ptx_module *parse_or_fail(const char *text);
/* Returns the text of kernels.ptx, for the caller to free. */
char *read_compiled_kernels(void);
ptx_outcome run_kernel(const ptx_module *module, const char *name, trial *t);
/* Runs `body`, which starts on line 10, as kernel "k". It has the registers %p0-3, %h0-3, %r0-7 and %d0-7, and the
 * data's address in %data. `declarations` go before the kernel, on one line. */
ptx_outcome run_body(const char *declarations, const char *body, trial *t);
void assert_mentions(const char *text, const char *part);

#endif
