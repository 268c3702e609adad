/* Keys for maps, which are never zero. No state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_KEY_H
#define CLSPAN_INTERCEPT_SOURCE_KEY_H

#include <string.h>

#include "base/hash.h"

static inline uint64_t key_of_bytes(const void *data, size_t size)
{
    return hash_bytes(HASH_START, data, size) | UINT64_C(1) << 63;
}

static inline uint64_t key_of_pair(uint64_t first, uint64_t second)
{
    char pair[sizeof(first) + sizeof(second)];

    memcpy(pair, &first, sizeof(first));
    memcpy(pair + sizeof(first), &second, sizeof(second));
    return key_of_bytes(pair, sizeof(pair));
}

#endif
