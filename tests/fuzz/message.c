/* Fuzzes the message decoder: whatever it accepts lies within the input, and encodes to a message
 * of the same size and fields. */
#include <string.h>

#include "remote/protocol/message.h"
#include "tests/fuzz/fuzz.h"

#define MAX_NESTING 4
#define SEED_ITEMS 3

/* Each function below walks the table with its own meaning for the fields of `NAME`. */
#define MESSAGE(name, fields)                                                                      \
    case MESSAGE_##name: {                                                                         \
        __attribute__((unused)) struct message_##name *self = &message->name,                      \
                                                      *other = &second->name;                      \
        fields break;                                                                              \
    }
#define COMMAND(name, fields) MESSAGE(name, ITEMS(struct point, command.after) fields)

static void check_run(struct reader reader, unsigned nesting);

static void check_bytes(struct reader wire, const void *read, const void *again, size_t size)
{
    size_t offset = (const char *)read - wire.next;

    FUZZ_CHECK(offset % 8 == 0 && offset <= wire.left && size <= wire.left - offset);
    FUZZ_CHECK(!memcmp(read, again, size));
}

static void check_fields(struct reader wire, union any_message *message, union any_message *second,
                         unsigned nesting)
{
#define VALUE(type, name)                                                                          \
    FUZZ_CHECK(!memcmp((char *)&self->name, (char *)&other->name, sizeof(type)));
#define ITEMS(type, name)                                                                          \
    FUZZ_CHECK(self->name.count == other->name.count && self->name.count <= wire.left);            \
    check_bytes(wire, self->name.items, other->name.items, self->name.count * sizeof(type));
#define TEXT(name) check_bytes(wire, self->name, other->name, strlen(self->name) + 1);
#define NESTED(name) ITEMS(char, name) check_run(READER_OF(self->name), nesting + 1);
    switch ((enum message_type)message->header.type) {
#include "remote/protocol/messages.def"
    default:
        FUZZ_CHECK(!"a known type");
    }
#undef VALUE
#undef ITEMS
#undef TEXT
#undef NESTED
}

static void check_run(struct reader reader, unsigned nesting)
{
    union any_message message, second;
    struct reader wire = reader;

    if (nesting > MAX_NESTING)
        return;
    for (; message_read(&reader, &message); wire = reader) {
        struct bytes encoded = {0};

        wire.left -= reader.left;
        FUZZ_CHECK(wire.left == message.header.size && wire.left == message_size(&message.header));
        message_append(&encoded, &message.header);
        struct reader again = {encoded.data, encoded.size};
        FUZZ_CHECK(message_read_as(&again, message.header.type, &second) && !again.left);
        check_fields(wire, &message, &second, nesting);
        bytes_fini(&encoded);
    }
    FUZZ_CHECK(reader.next == wire.next && reader.left == wire.left);
}

/* Both drivers pass a block from malloc, which is aligned as a run must be. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_run((struct reader){(const char *)data, size}, 0);
    return 0;
}

static void fill_fields(union any_message *message, const struct bytes *nested)
{
    static const uint64_t items[SEED_ITEMS * 8] = {1, 2, 3};
    union any_message *second = message;

#define VALUE(type, name) memset(&self->name, 1, sizeof(type));
#define ITEMS(type, name)                                                                          \
    _Static_assert(SEED_ITEMS * sizeof(type) <= sizeof(items), "the items of a seed must exist");  \
    self->name.items = (const void *)items;                                                        \
    self->name.count = SEED_ITEMS;
#define TEXT(name) self->name = #name;
#define NESTED(name)                                                                               \
    self->name.items = nested->data;                                                               \
    self->name.count = nested->size;
    switch ((enum message_type)message->header.type) {
#include "remote/protocol/messages.def"
    default:
        break;
    }
}

/* One of each type, with another message after it. */
bool fuzz_seed(size_t number, struct bytes *seed)
{
    union any_message message, read;
    struct bytes nested = {0};

    if (number >= MESSAGE_TYPES)
        return false;
    memset(&message, 0, sizeof(message));
    message.header.type = number;
    message_append(&nested, MESSAGE_OF(file, .path = "path", .text = {"text", 4}));
    fill_fields(&message, &nested);
    message_append(seed, &message.header);
    bytes_append(seed, nested.data, nested.size);
    bytes_fini(&nested);
    FUZZ_CHECK(message_read_as(&(struct reader){seed->data, seed->size}, number, &read));
    return true;
}
