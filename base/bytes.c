#include "base/bytes.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

void *bytes_extend(struct bytes *bytes, size_t size)
{
    size_t end = bytes->size + size;

    if (bytes->failed || size >= SIZE_MAX - bytes->size ||
        (end >= bytes->capacity && !array_grow(&bytes->data, &bytes->capacity, end + 1, 1))) {
        bytes->failed = true;
        return NULL;
    }
    bytes->size = end;
    bytes->data[end] = '\0';
    return bytes->data + end - size;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    void *room = bytes_extend(bytes, size);

    if (room && size)
        memcpy(room, data, size);
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        bytes->failed = true;
        return;
    }
    bytes_append(bytes, text, size);
    free(text);
}

void bytes_clear(struct bytes *bytes)
{
    bytes->size = 0;
    bytes->failed = false;
    if (bytes->data)
        bytes->data[0] = '\0';
}

void bytes_fini(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
