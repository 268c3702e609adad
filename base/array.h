/* Typed growable arrays. All zero is an empty array. The owner does the locking. */
#ifndef CLSPAN_BASE_ARRAY_H
#define CLSPAN_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `extra` more items; false when out of memory. */
#define ARRAY_RESERVE(array, extra)                                                                \
    ((array)->count + (extra) <= (array)->capacity ||                                              \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra),                     \
                sizeof(__typeof__(*(array)->items))))

/* Appends a value; false when out of memory. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Removes the item that `item` points to by moving the last one into its place. */
#define ARRAY_SWAP_OUT(array, item) (*(item) = (array)->items[--(array)->count])

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(&*(array)->items) item = (array)->items;                                       \
         item && item < (array)->items + (array)->count; item++)

#define ARRAY_FINI(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
