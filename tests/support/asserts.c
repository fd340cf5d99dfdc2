#include "support/asserts.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void test_fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _fail(file, line);
    abort();
}

void test_check_status(gpx_status actual, gpx_status expected, const char *call, const char *file, int line) {
    if (actual != expected)
        test_fail_at(file, line, "%s gave %s, not %s. Last error: %s", call, gpx_status_name(actual),
                     gpx_status_name(expected), gpx_last_error());
    if (actual < 0 && !gpx_last_error()[0])
        test_fail_at(file, line, "%s gave %s with no message", call, gpx_status_name(actual));
}

void test_check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strcasestr(text, part))
        test_fail_at(file, line, "\"%s\" is missing from \"%s\"", part, text ? text : "(null)");
}

void test_check_number(const char *text, long long number, const char *file, int line) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", number);
    for (const char *at = strstr(text, digits); at; at = strstr(at + 1, digits))
        if ((at == text || !isdigit((unsigned char)at[-1])) && !isdigit((unsigned char)at[length]))
            return;
    test_fail_at(file, line, "%s is missing from \"%s\"", digits, text);
}

void test_check_device(const char *text, int index, const char *file, int line) {
    char name[32];
    snprintf(name, sizeof name, "device %d", index);
    test_check_contains(text, name, file, line);
}

void test_check_driver_result(int result, const char *call, const char *file, int line) {
    if (result != 0)
        test_fail_at(file, line, "%s gave CUresult %d", call, result);
}

void test_check_bytes(const void *actual, const void *expected, size_t size, const char *file, int line) {
    if (size == 0 || memcmp(actual, expected, size) == 0)
        return;
    const unsigned char *got = actual, *wanted = expected;
    size_t at = 0;
    while (at + 1 < size && got[at] == wanted[at])
        at++;
    test_fail_at(file, line, "byte %zu of %zu is 0x%02x, not 0x%02x", at, size, got[at], wanted[at]);
}

void *test_zeros(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    if (!memory)
        test_fail("no memory for %zu bytes", size);
    return memory;
}
