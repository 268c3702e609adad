#include "remote/protocol/message.h"

#include <string.h>

#include "base/hash.h"
#include "config.h"

/* A field that points elsewhere. A text has no item size, and on the wire its pointer's place
 * holds its length with the NUL. */
struct field {
    uint16_t offset, item_size;
};

struct items {
    const void *items;
    size_t count;
};

struct layout {
    const char *declaration;
    size_t size;
    bool is_command;
    const struct field *fields; /* ends at offset 0 */
};

#define VALUE(type, name)
#define ITEMS(type, name) {offsetof(self, name), sizeof(type)},
#define TEXT(name) {offsetof(self, name), 0},
#define NESTED(name) ITEMS(char, name)
#define LAYOUT(name, declaration, is_command, ...)                                                 \
    case MESSAGE_##name: {                                                                         \
        typedef struct message_##name self;                                                        \
        static const struct field fields[] = {__VA_ARGS__{0, 0}};                                  \
        static const struct layout layout = {#name declaration, sizeof(self), is_command, fields}; \
        return &layout;                                                                            \
    }
#define MESSAGE(name, fields) LAYOUT(name, #fields, false, fields)
#define COMMAND(name, fields) LAYOUT(name, #fields, true, ITEMS(struct point, command.after) fields)

static const struct layout *layout_of(uint32_t type)
{
    switch (type) {
#include "remote/protocol/messages.def"
    default:
        return NULL;
    }
}

uint64_t protocol_version(void)
{
    uint64_t hash = hash_bytes(HASH_START, PACKAGE_VERSION, sizeof(PACKAGE_VERSION));

    for (uint32_t type = 0; type < MESSAGE_TYPES; type++) {
        const struct layout *layout = layout_of(type);

        hash = hash_bytes(hash, layout->declaration, strlen(layout->declaration));
        hash = hash_bytes(hash, &layout->size, sizeof(layout->size));
    }
    return hash;
}

bool message_is_command(const struct message *message)
{
    return layout_of(message->type)->is_command;
}

size_t message_struct_size(const struct message *message)
{
    return layout_of(message->type)->size;
}

/* What a field points to, counted in bytes. */
static struct items field_bytes(const struct message *message, const struct field *field)
{
    const char *at = (const char *)message + field->offset;
    struct items bytes;

    if (field->item_size) {
        memcpy(&bytes, at, sizeof(bytes));
        bytes.count *= field->item_size;
    } else {
        memcpy(&bytes.items, at, sizeof(bytes.items));
        if (!bytes.items)
            bytes.items = "";
        bytes.count = strlen(bytes.items) + 1;
    }
    return bytes;
}

size_t message_size(const struct message *message)
{
    const struct layout *layout = layout_of(message->type);
    size_t size = align_up(layout->size, 8);

    for (const struct field *field = layout->fields; field->offset; field++)
        size += align_up(field_bytes(message, field).count, 8);
    return size;
}

void *message_encode(const struct message *message, void *out)
{
    const struct layout *layout = layout_of(message->type);
    char *start = out, *next = start + align_up(layout->size, 8), *unfilled = NULL;

    memset(next - 8, 0, 8);
    memcpy(start, message, layout->size);
    for (const struct field *field = layout->fields; field->offset; field++) {
        struct items bytes = field_bytes(message, field);
        size_t padded = align_up(bytes.count, 8);
        uint64_t in_pointer = field->item_size ? 0 : bytes.count;

        memcpy(start + field->offset, &in_pointer, sizeof(in_pointer));
        if (!bytes.count)
            continue;
        if (bytes.items)
            memcpy(next, bytes.items, bytes.count);
        else
            unfilled = next;
        memset(next + bytes.count, 0, padded - bytes.count);
        next += padded;
    }
    ((struct message *)out)->size = next - start;
    return unfilled;
}

void message_copy(const struct message *message, void *room, union any_message *copy)
{
    message_encode(message, room);
    message_read(&(struct reader){room, ((const struct message *)room)->size}, copy);
}

void message_append(struct bytes *bytes, const struct message *message)
{
    void *room = bytes_extend(bytes, message_size(message));

    if (room)
        message_encode(message, room);
}

/* Points a decoded field at the front of `rest`, and moves past it. */
static bool read_field(char *at, const struct field *field, struct reader *rest)
{
    size_t count, size;

    memcpy(&count, field->item_size ? at + offsetof(struct items, count) : at, sizeof(count));
    if (__builtin_mul_overflow(count, MAX(field->item_size, 1), &size) || size > rest->left)
        return false;
    if (!field->item_size && (!size || strnlen(rest->next, size) != size - 1))
        return false;
    memcpy(at, &rest->next, sizeof(rest->next));
    size = align_up(size, 8);
    rest->next += size;
    rest->left -= size;
    return true;
}

bool message_read(struct reader *reader, union any_message *message)
{
    struct message header;

    if (reader->left < sizeof(header))
        return false;
    memcpy(&header, reader->next, sizeof(header));
    const struct layout *layout = layout_of(header.type);
    if (!layout || header.size % 8 || header.size < layout->size || header.size > reader->left)
        return false;

    size_t fixed = align_up(layout->size, 8);
    struct reader rest = {reader->next + fixed, header.size - fixed};
    memcpy(message, reader->next, layout->size);
    for (const struct field *field = layout->fields; field->offset; field++)
        if (!read_field((char *)message + field->offset, field, &rest))
            return false;
    if (rest.left)
        return false;
    reader->next += header.size;
    reader->left -= header.size;
    return true;
}

bool message_read_as(struct reader *reader, enum message_type type, union any_message *message)
{
    struct reader after = *reader;

    if (!message_read(&after, message) || message->header.type != type)
        return false;
    *reader = after;
    return true;
}
