/* cmocka, and assertions about statuses and messages. */
#ifndef TEST_ASSERTS_H
#define TEST_ASSERTS_H

#include <gpx/status.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A mismatch prints gpx_last_error(). An expected error must come with a message. */
#define assert_status(call, expected) test_check_status((call), (expected), #call, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, GPX_OK)

/* Letter case is ignored. */
#define assert_contains(text, part) test_check_contains((text), (part), __FILE__, __LINE__)
#define assert_message(part) assert_contains(gpx_last_error(), part)

#define assert_fails(call, expected, part) (assert_status(call, expected), assert_message(part))

/* The message has this number in decimal, with no digit next to it. */
#define assert_message_number(number) test_check_number(gpx_last_error(), (number), __FILE__, __LINE__)

#define assert_names_device(text, index) test_check_device((text), (index), __FILE__, __LINE__)

/* Also checks that the call clears `handle`, its output. */
#define assert_gives_no_handle(call, expected, handle) \
    ((handle) = (void *)&(handle), assert_status(call, expected), assert_null(handle))

/* For plain driver calls. */
#define assert_cu(call) test_check_driver_result((call), #call, __FILE__, __LINE__)

/* As assert_memory_equal, but quick, and it reports only the first difference. */
#define assert_same_bytes(actual, expected, size) test_check_bytes((actual), (expected), (size), __FILE__, __LINE__)

/* As fail_msg, but compilers and analysers know that it does not return. */
#define test_fail(...) test_fail_at(__FILE__, __LINE__, __VA_ARGS__)

_Noreturn void test_fail_at(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
void test_check_status(gpx_status actual, gpx_status expected, const char *call, const char *file, int line);
void test_check_contains(const char *text, const char *part, const char *file, int line);
void test_check_number(const char *text, long long number, const char *file, int line);
void test_check_device(const char *text, int index, const char *file, int line);
void test_check_driver_result(int result, const char *call, const char *file, int line);
void test_check_bytes(const void *actual, const void *expected, size_t size, const char *file, int line);

/* Zeroed memory for free(), never NULL. */
void *test_zeros(size_t size) __attribute__((returns_nonnull));

#endif
