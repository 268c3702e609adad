/* Moves the contents of memory objects to and from other ranks, a chunk at a time, so that the
 * device, the link and the other end all work at once. */
#include <string.h>

#include "remote/executor/staging.h"
#include "remote/executor/stream.h"

/* Data up to this size joins the control messages around it, at the price of a copy. */
#define JOIN_LIMIT (32 * KIB)
#define HEADER_SIZE sizeof(struct message_data)

bool transfer_is_staged(const union any_message *command)
{
    return (command->header.type == MESSAGE_read && !command->read.to.memory) ||
           (command->header.type == MESSAGE_write && !command->write.from.memory);
}

/* Moves one chunk of `place`, in the object with id `id`, to or from packed memory. */
static cl_int move_chunk(struct executor *executor, struct stream *stream, bool is_write,
                         uint64_t id, struct place place, const struct chunk *chunk, void *memory,
                         cl_event *event)
{
    cl_int status = CL_SUCCESS;
    const struct object *object = object_find(executor, id, OBJECT_MEMORY, &status);
    struct peer host = {.memory = memory, .pitch = shape_packed(&chunk->shape)};

    if (!object)
        return status;
    if (object->kind == OBJECT_BUFFER)
        place.origin[0] += pitch_offset(place.pitch, 1, chunk->origin);
    else
        for (int axis = 0; axis < 3; axis++)
            place.origin[axis] += chunk->origin[axis];
    status = command_move(stream, is_write, object, &place, &chunk->shape, &host, !event, event);
    if (status != CL_SUCCESS && event)
        *event = NULL;
    return status;
}

/* Adds the checkpoint for the operation's next `chunk.size` bytes. */
static void end_chunk(struct executor *executor, struct stream *stream, struct operation *operation,
                      size_t total, struct checkpoint chunk)
{
    const struct command *command = &operation->message.command;

    operation->moved += chunk.size;
    chunk.is_partial = operation->moved < total;
    chunk.sequence = command->point.sequence - chunk.is_partial;
    chunk.status = operation->status;
    chunk.is_profiled = command->flags & COMMAND_PROFILE;
    checkpoint_add(executor, stream, chunk);
}

/* ---- Reading ---- */

static bool has_room(struct stream *stream, size_t size)
{
    size_t held = stream->staged, slots = 0;

    for (size_t i = 0; i < COUNT_OF(stream->sending); i++) {
        struct packet **slot = &stream->sending[i];

        if (*slot && (*slot)->references == 1) {
            packet_release(*slot);
            *slot = NULL;
        }
        held += *slot ? (*slot)->size - HEADER_SIZE : 0;
        slots += !*slot;
    }
    return held + size <= STREAM_WINDOW && (size <= JOIN_LIMIT || slots > stream->bulk_reads);
}

/* Whether the write that is filling the region has got past the byte `end` of the transfer. */
static bool has_landed(struct executor *executor, struct operation *operation, size_t end)
{
    const struct message_read *read = &operation->message.read;
    struct stream *source = map_get(&executor->objects, read->follows.stream);

    if (!source)
        return true;
    if (source->ended < read->follows.sequence)
        return source->ended + 1 == read->follows.sequence &&
               source->landed >= read->from.origin[0] + end;
    if (stream_status(source, read->follows.sequence) != CL_SUCCESS)
        operation->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return true;
}

static void read_chunk(struct executor *executor, struct stream *stream,
                       struct operation *operation, const struct chunk *chunk)
{
    const struct message_read *read = &operation->message.read;
    struct checkpoint checkpoint = {.size = shape_size(&chunk->shape), .to = read->to};
    size_t payload = checkpoint.size * (read->twin ? 2 : 1);
    cl_int *status = &operation->status;

    if (*status == CL_SUCCESS)
        checkpoint.packet =
            staging_take(stream->context->staging, HEADER_SIZE + align_up(payload, 8));
    if (*status == CL_SUCCESS && !checkpoint.packet)
        *status = CL_OUT_OF_HOST_MEMORY;
    if (*status == CL_SUCCESS && read->twin) {
        checkpoint.has_twin = true;
        *status = move_chunk(executor, stream, false, read->twin, (struct place){0}, chunk,
                             checkpoint.packet->data + HEADER_SIZE + checkpoint.size, NULL);
    }
    if (*status == CL_SUCCESS)
        *status = move_chunk(executor, stream, false, read->from.object, read->from, chunk,
                             checkpoint.packet->data + HEADER_SIZE, &checkpoint.event);
    stream->bulk_reads += checkpoint.size > JOIN_LIMIT;
    end_chunk(executor, stream, operation, shape_size(&read->shape), checkpoint);
}

static bool advance_read(struct executor *executor, struct stream *stream,
                         struct operation *operation)
{
    const struct message_read *read = &operation->message.read;

    while (operation->moved < shape_size(&read->shape)) {
        struct chunk chunk = shape_chunk(&read->shape, operation->moved, read->twin);
        size_t size = shape_size(&chunk.shape), end = operation->moved + size;
        const struct map_entry *credit = map_find(&executor->credits, read->to.transfer);

        if ((read->to.tag && (!credit || (size_t)credit->number < end)) ||
            !has_room(stream, size) || !has_landed(executor, operation, end))
            return false;
        read_chunk(executor, stream, operation, &chunk);
    }
    map_remove(&executor->credits, read->to.transfer);
    return true;
}

static void count(cl_ulong *with_program, cl_ulong *with_workers, unsigned rank, size_t size)
{
    *(rank ? with_workers : with_program) += size;
}

void transfer_send(struct executor *executor, struct stream *stream, struct checkpoint *chunk)
{
    char *payload = chunk->status == CL_SUCCESS ? chunk->packet->data + HEADER_SIZE : NULL;
    size_t size = payload ? chunk->size : 0;

    if (payload && chunk->has_twin)
        size = memcmp(payload, payload + size, size) != 0 ? 2 * size : 0;
    struct message_data data = {.header = {MESSAGE_data, 0},
                                .transfer = chunk->to.transfer,
                                .status = chunk->status,
                                .payload = {payload, size}};
    stream->bulk_reads -= chunk->size > JOIN_LIMIT;
    if (chunk->is_abandoned)
        return;
    if (chunk->to.rank != executor->port.rank)
        count(&executor->counters.bytes_to_program, &executor->counters.bytes_to_workers,
              chunk->to.rank, size);
    if (!size || chunk->size <= JOIN_LIMIT) {
        executor->port.send(chunk->to.rank, &data.header);
        return;
    }
    /* The payload is where it belongs already. */
    data.payload.items = NULL;
    message_encode(&data.header, chunk->packet->data);
    struct packet **slot = stream->sending;
    while (*slot)
        slot++;
    *slot = packet_retain(chunk->packet);
    executor->port.send_bulk(chunk->to.rank, MAX(chunk->to.tag, 1), packet_retain(chunk->packet));
}

/* ---- Writing ---- */

/* Applies the bytes that differ between the two versions in `changes` to the device's chunk. */
static cl_int merge(struct executor *executor, struct stream *stream, const struct place *place,
                    const struct chunk *chunk, const char *changes, char *merged)
{
    size_t size = shape_size(&chunk->shape);
    cl_int status = move_chunk(executor, stream, false, place->object, *place, chunk, merged, NULL);

    for (size_t i = 0; i < size; i++)
        if (changes[i] != changes[size + i])
            merged[i] = changes[i];
    return status;
}

static void write_chunk(struct executor *executor, struct stream *stream,
                        struct operation *operation, const struct chunk *chunk, const char *payload,
                        size_t payload_size, struct packet *packet)
{
    const struct message_write *write = &operation->message.write;
    struct staging *staging = stream->context->staging;
    struct checkpoint checkpoint = {.size = shape_size(&chunk->shape)};
    bool is_unchanged = write->merges && !payload_size;
    cl_int *status = &operation->status;

    if (*status == CL_SUCCESS && !is_unchanged &&
        payload_size != checkpoint.size * (write->merges ? 2 : 1))
        *status = CL_OUT_OF_RESOURCES;
    if (*status == CL_SUCCESS && !is_unchanged) {
        bool is_pinned = packet && !write->merges && staging_owns(staging, packet);

        checkpoint.packet =
            is_pinned ? packet_retain(packet) : staging_take(staging, checkpoint.size);
        char *source = is_pinned || !checkpoint.packet ? (char *)payload : checkpoint.packet->data;
        if (!checkpoint.packet)
            *status = CL_OUT_OF_HOST_MEMORY;
        else if (write->merges)
            *status = merge(executor, stream, &write->to, chunk, payload, source);
        else if (!is_pinned)
            memcpy(source, payload, checkpoint.size);
        if (*status == CL_SUCCESS)
            *status = move_chunk(executor, stream, true, write->to.object, write->to, chunk, source,
                                 &checkpoint.event);
    }
    if (write->from.rank != executor->port.rank)
        count(&executor->counters.bytes_from_program, &executor->counters.bytes_from_workers,
              write->from.rank, payload_size);
    if (operation->moved + checkpoint.size < shape_size(&write->shape))
        checkpoint.landed = write->to.origin[0] + operation->moved + checkpoint.size;
    end_chunk(executor, stream, operation, shape_size(&write->shape), checkpoint);
}

static bool advance_write(struct executor *executor, struct stream *stream,
                          struct operation *operation)
{
    const struct message_write *write = &operation->message.write;
    size_t total = shape_size(&write->shape);

    if (write->contents.count) {
        write_chunk(executor, stream, operation, &(struct chunk){.shape = write->shape},
                    write->contents.items, write->contents.count, NULL);
        return true;
    }
    /* The program's memory may be read only after earlier reads into it have gone out. */
    if (stream->downloads || stream->staged >= STREAM_WINDOW)
        return false;
    size_t limit = MIN(total, operation->moved + STREAM_WINDOW - stream->staged);
    if (limit <= operation->granted)
        return false;
    if (!operation->granted) {
        struct map_entry *entry = map_insert(&executor->receivers, write->from.transfer);

        if (!entry) {
            executor->port.fail("out of memory");
            return false;
        }
        entry->pointer = stream;
    }
    operation->granted = limit;
    executor->port.send(write->from.rank,
                        MESSAGE_OF(credit, .transfer = write->from.transfer, .limit = limit));
    return false;
}

void transfer_receive(struct executor *executor, const struct message_data *data,
                      struct packet *packet)
{
    struct stream *stream = map_get(&executor->receivers, data->transfer);

    if (!stream) {
        executor->port.fail("data for an unknown transfer");
        return;
    }
    struct operation *operation = LIST_ITEM(stream->operations.first, struct operation, link);
    const struct message_write *write = &operation->message.write;
    struct chunk chunk = shape_chunk(&write->shape, operation->moved, write->merges);

    if (operation->status == CL_SUCCESS)
        operation->status = data->status;
    write_chunk(executor, stream, operation, &chunk, data->payload.items, data->payload.count,
                packet);
    if (operation->moved == shape_size(&write->shape)) {
        map_remove(&executor->receivers, data->transfer);
        stream_retire(stream, operation);
    }
}

static const struct peer *peer_of(const union any_message *command)
{
    return command->header.type == MESSAGE_read ? &command->read.to : &command->write.from;
}

void executor_abandon_peers(struct executor *executor)
{
    LIST_EACH (struct stream, stream, &executor->active, link) {
        LIST_EACH (struct operation, operation, &stream->operations, link)
            operation->is_abandoned =
                transfer_is_staged(&operation->message) && peer_of(&operation->message)->rank;
        LIST_EACH (struct checkpoint, chunk, &stream->checkpoints, link)
            chunk->is_abandoned = chunk->to.rank;
    }
}

bool transfer_advance(struct executor *executor, struct stream *stream, struct operation *operation)
{
    if (operation->is_abandoned) {
        map_remove(&executor->credits, peer_of(&operation->message)->transfer);
        map_remove(&executor->receivers, peer_of(&operation->message)->transfer);
        operation->status = CL_OUT_OF_RESOURCES;
        end_chunk(executor, stream, operation, 0, (struct checkpoint){0});
        return true;
    }
    return operation->message.header.type == MESSAGE_read
               ? advance_read(executor, stream, operation)
               : advance_write(executor, stream, operation);
}
