#include "support/files.h"

#include "support/asserts.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

test_path test_program(void) {
    test_path path;
    assert_non_null(realpath("/proc/self/exe", path.text));
    return path;
}

test_path test_file(const char *name) {
    test_path program = test_program(), path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", dirname(dirname(program.text)), name);
    assert_in_range(length, 1, sizeof path.text - 1);
    return path;
}

char *test_read_file(const char *name, size_t *size) {
    test_path path = test_file(name);
    FILE *file = fopen(path.text, "rb");
    struct stat facts;
    if (!file || fstat(fileno(file), &facts) != 0)
        test_fail("cannot read %s", path.text);
    size_t length = (size_t)facts.st_size;
    char *bytes = test_zeros(length + 1);
    assert_int_equal(fread(bytes, 1, length, file), length);
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}

gpx_module *test_module(const char *name) {
    test_path path = test_file(name);
    gpx_module *module;
    assert_ok(gpx_module_from_file(path.text, &module));
    return module;
}

gpx_kernel *test_kernel(gpx_module *module, const char *name) {
    gpx_kernel *kernel;
    assert_ok(gpx_module_kernel(module, name, &kernel));
    return kernel;
}
