/* Assertions on OpenCL calls. Like CMocka's own, they belong to the thread that runs the test. */
#ifndef CLSPAN_TESTS_API_CHECK_H
#define CLSPAN_TESTS_API_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <CL/cl.h>
#include <cmocka.h>

/* Ends the test unless the call succeeds. */
#define OK(call) require_success((call), #call, __FILE__, __LINE__)

/* Fails the test unless the call returns `code`, but carries on, so that one run lists every
 * wrong code. */
#define GIVES(code, call) expect_code((call), (code), #call, __FILE__, __LINE__)

/* Calls a function whose last parameter receives the error code, and yields its result. */
#define CREATE(function, ...)                                                                      \
    require_result(function(__VA_ARGS__, &last_error), #function, __FILE__, __LINE__)

/* As GIVES, for such a function: it must also return NULL. */
#define REFUSES(code, function, ...)                                                               \
    expect_refusal(function(__VA_ARGS__, &last_error), (code), #function, __FILE__, __LINE__)

/* The answer to a clGet*Info query, which must have exactly the size of `type`. */
#define INFO(type, getter, ...)                                                                    \
    ({                                                                                             \
        type answer_;                                                                              \
        size_t answer_size_ = 0;                                                                   \
        OK(getter(__VA_ARGS__, sizeof(type), &answer_, &answer_size_));                            \
        assert_int_equal(answer_size_, sizeof(type));                                              \
        answer_;                                                                                   \
    })

#define ASSERT_BYTES(actual, expected, size)                                                       \
    require_bytes((actual), (expected), (size), __FILE__, __LINE__)

extern cl_int last_error;
extern unsigned wrong_codes; /* found by GIVES and REFUSES in the running test */

void require_success(cl_int code, const char *call, const char *file, int line);
void *require_result(void *result, const char *call, const char *file, int line);
void require_bytes(const void *actual, const void *expected, size_t size, const char *file,
                   int line);
void expect_code(cl_int code, cl_int expected, const char *call, const char *file, int line);
void expect_refusal(const void *result, cl_int expected, const char *call, const char *file,
                    int line);

/* Names the case that a looping test has reached; failures quote it. */
extern char current_case[256];
void in_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
