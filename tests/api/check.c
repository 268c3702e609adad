#include "tests/api/check.h"

#include <stdio.h>
#include <string.h>

cl_int last_error;
unsigned wrong_codes;

char current_case[256];

void in_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

static void report_code(cl_int code, cl_int expected, const char *call, const char *file, int line)
{
    print_error("%s:%d: %s gave %d, not %d [%s]\n", file, line, call, code, expected, current_case);
}

void require_success(cl_int code, const char *call, const char *file, int line)
{
    if (code == CL_SUCCESS)
        return;
    report_code(code, CL_SUCCESS, call, file, line);
    _fail(file, line);
}

void *require_result(void *result, const char *call, const char *file, int line)
{
    require_success(last_error, call, file, line);
    _assert_true(result != NULL, call, file, line);
    return result;
}

/* CMocka's own comparison prints a line for each byte that differs, of megabytes here. */
void require_bytes(const void *actual, const void *expected, size_t size, const char *file,
                   int line)
{
    if (memcmp(actual, expected, size) == 0)
        return;
    const uint8_t *got = actual, *wanted = expected;
    size_t first = 0, last = 0, count = 0;
    for (size_t i = 0; i < size; i++) {
        if (got[i] == wanted[i])
            continue;
        if (count++ == 0)
            first = i;
        last = i;
    }
    print_error("%zu of %zu bytes differ, from %zu (%#04x, not %#04x) to %zu [%s]\n", count, size,
                first, got[first], wanted[first], last, current_case);
    _fail(file, line);
}

void expect_code(cl_int code, cl_int expected, const char *call, const char *file, int line)
{
    if (code == expected)
        return;
    report_code(code, expected, call, file, line);
    wrong_codes++;
}

void expect_refusal(const void *result, cl_int expected, const char *call, const char *file,
                    int line)
{
    expect_code(result ? CL_SUCCESS : last_error, expected, call, file, line);
}
