/* The files that tests read. They are found from the program's own place, so a build folder may be moved. */
#ifndef TEST_FILES_H
#define TEST_FILES_H

#include <gpx/kernel.h>

#include <limits.h>

typedef struct test_path {
    char text[PATH_MAX];
} test_path;

test_path test_program(void);

/* `name`, such as "kernels/basic.ptx", is relative to tests/ in the build folder. Programs lie one folder below it. */
test_path test_file(const char *name);

/* The file's bytes and a closing NUL, for free(). `size` may be NULL. */
char *test_read_file(const char *name, size_t *size);

/* Skips the case unless the build made this file. */
void test_need_file(const char *name);

/* A module of such a file, for gpx_module_release, and a kernel of a module. */
gpx_module *test_module(const char *name);
gpx_kernel *test_kernel(gpx_module *module, const char *name);

/* A new folder under the temporary one. Removing it removes all that is in it. */
test_path test_make_folder(void);
void test_remove_folder(const test_path *folder);

test_path test_path_in(const test_path *folder, const char *name);
test_path test_write_file(const test_path *folder, const char *name, const void *bytes, size_t size);
test_path test_write_text(const test_path *folder, const char *name, const char *text);

#endif
