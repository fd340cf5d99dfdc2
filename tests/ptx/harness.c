#include "harness.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ptx_module *parse_or_fail(const char *text) {
    char log[512];
    ptx_module *module = ptx_module_parse(text, log, sizeof log);
    if (!module)
        fail_msg("%s", log);
    return module;
}

char *read_compiled_kernels(void) {
    char program[PATH_MAX], path[PATH_MAX], *text = NULL;
    assert_non_null(realpath("/proc/self/exe", program));
    snprintf(path, sizeof path, "%s/kernels.ptx", dirname(program));
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return text;
}

static bool find_region(void *user, uint64_t address, ptx_region *region, char *why, size_t why_size) {
    const trial *t = user;
    *region = (ptx_region){DEVICE_ADDRESS, t->size, t->data, t->read_only};
    snprintf(why, why_size, "not the test's memory");
    return address - DEVICE_ADDRESS < t->size;
}

ptx_outcome run_kernel(const ptx_module *module, const char *name, trial *t) {
    const ptx_kernel *kernel = ptx_module_kernel(module, name);
    uint64_t params[16] = {DEVICE_ADDRESS};
    if (t->more_params)
        memcpy(&params[1], t->more_params, t->more_param_bytes);
    assert_non_null(kernel);
    assert_int_equal(ptx_kernel_describe(kernel)->param_bytes, sizeof *params + t->more_param_bytes);

    ptx_launch launch = {
        .dynamic_shared_bytes = t->dynamic_shared_bytes, .params = params, .find_region = find_region, .user = t};
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = t->grid[axis] ? t->grid[axis] : 1;
        launch.block[axis] = t->block[axis] ? t->block[axis] : 1;
    }
    return ptx_run(kernel, &launch, t->report, sizeof t->report);
}

ptx_outcome run_body(const char *declarations, const char *body, trial *t) {
    char text[4096];
    snprintf(text, sizeof text,
             PREAMBLE "%s\n"
                      ".entry k(.param .u64 data)\n"
                      "{\n"
                      ".reg .pred %%p<4>; .reg .b16 %%h<4>;\n"
                      ".reg .b32 %%r<8>; .reg .b64 %%d<8>, %%data;\n"
                      "ld.param.u64 %%data, [data];\n"
                      "%s\n"
                      "}\n",
             declarations, body);
    ptx_module *module = parse_or_fail(text);
    ptx_outcome outcome = run_kernel(module, "k", t);
    ptx_module_free(module);
    return outcome;
}

void assert_mentions(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" does not mention \"%s\"", text, part);
}
