#include "base/array.h"

#include <string.h>

#include "base/util.h"

bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = MAX(needed, 2 * *capacity);
    void *memory;

    memcpy(&memory, items, sizeof(memory));
    memory = reallocarray(memory, grown, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof(memory));
    *capacity = grown;
    return true;
}
