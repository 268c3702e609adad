/* A growable byte string. All zero is empty. Running out of memory sets `failed`, which sticks,
 * so a writer checks once at the end. The owner does the locking. */
#ifndef CLSPAN_BASE_BYTES_H
#define CLSPAN_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>

struct bytes {
    char *data; /* NULL, or followed by a NUL that `size` does not count */
    size_t size, capacity;
    bool failed;
};

/* Adds `size` bytes for the caller to fill; NULL on failure. */
void *bytes_extend(struct bytes *bytes, size_t size);
void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_printf(struct bytes *bytes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Empties the string and keeps its memory. */
void bytes_clear(struct bytes *bytes);
void bytes_fini(struct bytes *bytes);

static inline const char *bytes_text(const struct bytes *bytes)
{
    return bytes->data ? bytes->data : "";
}

#endif
