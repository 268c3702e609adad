#include "remote/protocol/fragment.h"

#include "remote/transport/frame.h"

bool fragments_send(const struct message *message, fragment_sender *send, void *user, unsigned rank)
{
    struct bytes whole = {0};

    if (message_size(message) > MESSAGE_MAX)
        return false;
    message_append(&whole, message);
    for (size_t offset = 0; offset < whole.size; offset += FRAME_CHUNK)
        send(user, rank,
             MESSAGE_OF(fragment, .total = whole.size,
                        .data = {whole.data + offset, MIN(FRAME_CHUNK, whole.size - offset)}));
    bool sent = !whole.failed;
    bytes_fini(&whole);
    return sent;
}

static bool is_whole(const struct bytes *assembly)
{
    return assembly->size >= sizeof(struct message) &&
           assembly->size == ((const struct message *)assembly->data)->size;
}

bool fragments_read(struct bytes *assembly, struct reader *reader, union any_message *message)
{
    if (is_whole(assembly))
        bytes_fini(assembly);
    for (struct reader after = *reader; message_read(&after, message); *reader = after) {
        if (message->header.type == MESSAGE_fragment) {
            size_t total = message->fragment.total;

            bytes_append(assembly, message->fragment.data.items, message->fragment.data.count);
            if (assembly->failed || total > MESSAGE_MAX || assembly->size > total)
                return false;
            if (assembly->size < total)
                continue;
            if (!is_whole(assembly) ||
                !message_read(&(struct reader){assembly->data, total}, message))
                return false;
        }
        *reader = after;
        return true;
    }
    return false;
}
