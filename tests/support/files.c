#include "support/files.h"

#include "support/cases.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static test_path join(const char *folder, const char *name) {
    test_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    assert_in_range(length, 1, sizeof path.text - 1);
    return path;
}

test_path test_program(void) {
    test_path path;
    assert_non_null(realpath("/proc/self/exe", path.text));
    return path;
}

test_path test_file(const char *name) {
    test_path program = test_program();
    return join(dirname(dirname(program.text)), name);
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

void test_need_file(const char *name) {
    test_path path = test_file(name);
    if (access(path.text, R_OK) != 0)
        test_skip(name);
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

test_path test_make_folder(void) {
    const char *temporary = getenv("TMPDIR");
    test_path folder = join(temporary ? temporary : P_tmpdir, "gpx-test-XXXXXX");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void test_remove_folder(const test_path *folder) {
    enum { OPEN_FOLDERS = 8 };
    assert_int_equal(nftw(folder->text, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS), 0);
}

test_path test_path_in(const test_path *folder, const char *name) {
    return join(folder->text, name);
}

test_path test_write_file(const test_path *folder, const char *name, const void *bytes, size_t size) {
    test_path path = test_path_in(folder, name);
    FILE *file = fopen(path.text, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        test_fail("cannot write %s", path.text);
    return path;
}

test_path test_write_text(const test_path *folder, const char *name, const char *text) {
    return test_write_file(folder, name, text, strlen(text));
}
