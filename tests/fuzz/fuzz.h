/* What a fuzz target supplies. `make check` links it with driver.c; tests/fuzz/run links it with
 * libFuzzer. One thread. */
#ifndef CLSPAN_TESTS_FUZZ_FUZZ_H
#define CLSPAN_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Appends the well-formed input of that number to `seed`; false past the last. */
bool fuzz_seed(size_t number, struct bytes *seed);

/* Unlike assert, it cannot be compiled out. */
#define FUZZ_CHECK(condition)                                                                      \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : ((void)fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
