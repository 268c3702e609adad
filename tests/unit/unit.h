/* CMocka, and what the unit tests share. One thread. */
#ifndef CLSPAN_TESTS_UNIT_UNIT_H
#define CLSPAN_TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))

/* A linear congruential generator's high bits, so that every run sees the same cases. */
static inline unsigned random_below(uint64_t *seed, unsigned bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*seed >> 33) % bound;
}

/* `expected` has a '|' between the strings. */
static inline void expect_strings(const string_array *strings, const char *expected)
{
    struct bytes joined = {0};

    ARRAY_EACH (string, strings)
        bytes_printf(&joined, "%s%s", string == strings->items ? "" : "|", *string);
    assert_string_equal(bytes_text(&joined), expected);
    bytes_fini(&joined);
}

/* The error is one line that holds `part`. Frees it. */
static inline void expect_error(struct bytes *error, const char *part)
{
    if (!strstr(bytes_text(error), part) || strpbrk(bytes_text(error), "\r\n\x1b"))
        fail_msg("wanted one line with \"%s\", got \"%s\"", part, bytes_text(error));
    bytes_fini(error);
}

#endif
