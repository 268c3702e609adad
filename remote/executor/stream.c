/* Takes commands into the driver, in order, as their dependencies allow. */
#include "remote/executor/stream.h"

#include <string.h>

/* Commands between checkpoints, so that the library can let go of those that have ended. */
#define CHECKPOINT_EVERY 256
/* Commands in a driver queue at once. A full queue would block the thread that feeds them all. */
#define DRIVER_DEPTH 1024

struct watch {
    struct link link;
    struct message_watch message;
};

void stream_create(struct executor *executor, const struct message_create_stream *message)
{
    struct stream *stream = object_create(executor, message->id, OBJECT_STREAM, sizeof(*stream));
    cl_int status = CL_SUCCESS;

    if (!stream)
        return;
    stream->id = message->id;
    stream->context = object_find(executor, message->context, OBJECT_CONTEXT, &status);
    struct object *device = object_find(executor, message->device, OBJECT_DEVICE, &status);
    if (stream->context && device)
        stream->object.queue =
            DRIVER(device->device)
                ->clCreateCommandQueue(stream->context->object.context, device->device,
                                       message->properties, NULL);
    if (!stream->object.queue)
        executor->port.fail("the driver cannot create a command queue");
}

/* The library releases a stream only after it has seen all of its commands end. */
void stream_fini(struct executor *executor, struct stream *stream)
{
    if (stream->is_active)
        list_remove(&executor->active, &stream->link);
    for (size_t i = 0; i < COUNT_OF(stream->sending); i++)
        packet_release(stream->sending[i]);
    ARRAY_FINI(&stream->failures);
}

void stream_activate(struct executor *executor, struct stream *stream)
{
    if (!stream->is_active)
        list_append(&executor->active, &stream->link);
    stream->is_active = true;
}

static struct stream *find_stream(struct executor *executor, uint64_t id)
{
    cl_int status;

    return object_find(executor, id, OBJECT_STREAM, &status);
}

void stream_flush(struct stream *stream)
{
    if (stream->needs_flush)
        DRIVER(stream->object.queue)->clFlush(stream->object.queue);
    stream->needs_flush = false;
}

static struct command *command_at(struct link *link)
{
    return &LIST_ITEM(link, struct operation, link)->message.command;
}

/* From both ends: a user event can let a million commands go at once, and the one asked for is
 * about to run or has just come. */
static struct command *find_waiting(const struct stream *stream, uint64_t sequence)
{
    struct link *front = stream->operations.first, *back = stream->operations.last;

    for (; front; front = front->next, back = back->previous) {
        if (command_at(front)->point.sequence >= sequence)
            back = front;
        else if (command_at(back)->point.sequence > sequence)
            continue;
        return command_at(back)->point.sequence == sequence ? command_at(back) : NULL;
    }
    return NULL;
}

void stream_want(struct executor *executor, struct stream *stream, uint64_t sequence)
{
    if (sequence <= stream->ended)
        return;
    stream->wanted = MAX(stream->wanted, sequence);
    stream_activate(executor, stream);
    struct command *command = find_waiting(stream, sequence);
    if (command)
        command->flags |= COMMAND_EVENT;
    if (sequence > stream->covered && sequence <= stream->issued)
        checkpoint_cover(executor, stream);
}

static void fire_watches(struct executor *executor, struct stream *stream)
{
    LIST_EACH (struct watch, watch, &stream->watches, link) {
        uint64_t sequence = watch->message.point.sequence;

        if (sequence > stream->ended)
            break;
        executor->port.send(watch->message.rank,
                            MESSAGE_OF(signal, .token = watch->message.token,
                                       .status = stream_status(stream, sequence)));
        list_remove(&stream->watches, &watch->link);
        free(watch);
    }
}

void stream_watch(struct executor *executor, const struct message_watch *message)
{
    struct stream *stream = find_stream(executor, message->point.stream);

    if (!stream)
        return;
    stream_want(executor, stream, message->point.sequence);
    if (!message->token)
        return;
    struct watch *watch = malloc(sizeof(*watch));
    if (!watch) {
        executor->port.fail("out of memory");
        return;
    }
    watch->message = *message;
    struct link *before = stream->watches.last;
    while (before &&
           LIST_ITEM(before, struct watch, link)->message.point.sequence > message->point.sequence)
        before = before->previous;
    list_insert(&stream->watches, before, &watch->link);
    stream_activate(executor, stream);
}

/* The driver can order two of its own queues with no help from this thread. It cannot know when
 * data has left for the library, which a later upload from the same memory depends on. */
static bool can_chain(const struct executor *executor, const struct stream *stream,
                      const struct stream *other, uint64_t sequence)
{
    return !executor->plain && other->context == stream->context && other->issued >= sequence &&
           !other->downloads;
}

static bool is_reachable(struct executor *executor, struct stream *stream, struct point point,
                         bool is_late)
{
    if (!point.stream)
        return map_find(&executor->signals, point.sequence);
    struct stream *other = find_stream(executor, point.stream);
    if (!other || other->ended >= point.sequence)
        return true;
    if (!is_late && can_chain(executor, stream, other, point.sequence))
        return true;
    stream_want(executor, other, point.sequence);
    return false;
}

static cl_int order_after(struct executor *executor, struct stream *stream, struct point point)
{
    if (!point.stream) {
        cl_int status = (cl_int)map_find(&executor->signals, point.sequence)->number;

        map_remove(&executor->signals, point.sequence);
        return status;
    }
    struct stream *other = find_stream(executor, point.stream);
    if (!other)
        return CL_OUT_OF_RESOURCES;
    cl_int status = stream_status(other, point.sequence);
    if (status != CL_SUCCESS || other->ended >= point.sequence)
        return status;
    if (other->covered < point.sequence)
        checkpoint_cover(executor, other);
    cl_event event = checkpoint_event(other, point.sequence);
    stream_flush(other);
    return event
               ? DRIVER(event)->clEnqueueBarrierWithWaitList(stream->object.queue, 1, &event, NULL)
               : CL_SUCCESS;
}

static bool clear(struct executor *executor, struct stream *stream, struct operation *operation)
{
    const struct command *command = &operation->message.command;

    bool is_late = command->flags & COMMAND_LATE;

    if (is_late &&
        !is_reachable(executor, stream, (struct point){stream->id, stream->issued}, true))
        return false;
    for (size_t i = 0; i < command->after.count; i++)
        if (!is_reachable(executor, stream, command->after.items[i], is_late))
            return false;
    for (size_t i = 0; i < command->after.count; i++)
        if (order_after(executor, stream, command->after.items[i]) != CL_SUCCESS)
            operation->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    /* A failure takes down the commands that were queued behind it in good faith. */
    if (stream->failures.count &&
        stream->failures.items[stream->failures.count - 1].last > command->known)
        operation->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    operation->is_cleared = true;
    return true;
}

static cl_int move_unlocked(struct executor *executor, struct stream *stream,
                            const union any_message *message, cl_bool blocks, cl_event *event)
{
    bool is_write = message->header.type == MESSAGE_write;
    const struct place *place = is_write ? &message->write.to : &message->read.from;
    cl_int status = CL_SUCCESS;
    const struct object *memory = object_find(executor, place->object, OBJECT_MEMORY, &status);

    if (!memory)
        return status;
    stream->is_entered = true;
    executor_unlock(executor);
    status = command_move(stream, is_write, memory, place,
                          is_write ? &message->write.shape : &message->read.shape,
                          is_write ? &message->write.from : &message->read.to, blocks, event);
    executor_relock(executor);
    stream->is_entered = false;
    return status;
}

/* Returns the driver's refusal, if the command's sender is there to hear it. */
static cl_int issue(struct executor *executor, struct stream *stream, struct operation *operation)
{
    const union any_message *message = &operation->message;
    uint64_t sequence = message->command.point.sequence, flags = message->command.flags;
    bool is_move = message->header.type == MESSAGE_read || message->header.type == MESSAGE_write;
    /* Blocking would hold up other work, and some drivers cannot take two threads at once. */
    bool may_block = is_move && flags & COMMAND_CALLED && !executor_has_duties(executor);
    bool blocks = may_block && flags & COMMAND_BLOCKS && !(flags & COMMAND_PROFILE);
    bool needs_event = flags & (COMMAND_EVENT | COMMAND_PROFILE) ||
                       sequence - stream->covered >= CHECKPOINT_EVERY || executor->plain;
    cl_event event = NULL, *wanted = needs_event && !blocks ? &event : NULL;
    cl_int status = operation->status, refusal = CL_SUCCESS;

    if (status == CL_SUCCESS) {
        status = may_block ? move_unlocked(executor, stream, message, blocks, wanted)
                           : command_issue(executor, stream, message, wanted);
        if (message->command.request || flags & COMMAND_CALLED) {
            refusal = status;
            status = CL_SUCCESS;
        }
    }
    if (refusal != CL_SUCCESS || status != CL_SUCCESS)
        event = NULL;
    if (flags & COMMAND_PRINTS)
        stream->printing = sequence;
    if (event || status != CL_SUCCESS || refusal != CL_SUCCESS)
        checkpoint_add(executor, stream,
                       (struct checkpoint){.event = event,
                                           .sequence = sequence,
                                           .status = status,
                                           .is_profiled = flags & COMMAND_PROFILE});
    stream->issued = sequence;
    stream->needs_flush = true;
    executor_reply(executor, message->command.request, refusal, NULL);
    if (blocks && status == CL_SUCCESS && refusal == CL_SUCCESS)
        stream_end(executor, stream, sequence, CL_SUCCESS);
    return refusal;
}

static bool can_start(struct executor *executor, struct stream *stream, struct operation *operation)
{
    if (stream->is_entered)
        return false;
    if (!(operation->message.command.flags & COMMAND_CALLED) &&
        stream->issued - stream->ended >= DRIVER_DEPTH) {
        stream_want(executor, stream, stream->ended + 1);
        return false;
    }
    return operation->is_cleared || clear(executor, stream, operation);
}

void stream_retire(struct stream *stream, struct operation *operation)
{
    stream->issued = operation->message.command.point.sequence;
    stream->needs_flush = true;
    list_remove(&stream->operations, &operation->link);
    free(operation);
}

static bool advance(struct executor *executor, struct stream *stream)
{
    bool moved = false;

    LIST_EACH (struct operation, operation, &stream->operations, link) {
        size_t before = operation->moved;

        if (!can_start(executor, stream, operation))
            break;
        if (!transfer_is_staged(&operation->message))
            issue(executor, stream, operation);
        else if (!transfer_advance(executor, stream, operation))
            return moved || operation->moved != before;
        stream_retire(stream, operation);
        moved = true;
    }
    return moved;
}

/* Keeps a copy of a command that has to wait. Its sender will have gone on by the time it runs. */
static void defer(struct executor *executor, struct stream *stream, const struct operation *waiting)
{
    size_t size = message_size(&waiting->message.header);
    struct operation *operation = malloc(sizeof(*operation) + size);

    if (!operation) {
        executor->port.fail("out of memory");
        return;
    }
    *operation = *waiting;
    operation->arrival = ++executor->arrivals;
    message_copy(&waiting->message.header, operation + 1, &operation->message);
    operation->message.command.flags &= ~(uint64_t)(COMMAND_CALLED | COMMAND_BLOCKS);
    if (operation->message.header.type == MESSAGE_map)
        operation->message.header.type = MESSAGE_marker;
    list_append(&stream->operations, &operation->link);
}

cl_int stream_submit(struct executor *executor, const struct message *command, bool watched)
{
    struct operation operation;

    memcpy(&operation.message, command, message_struct_size(command));
    struct stream *stream = find_stream(executor, operation.message.command.point.stream);
    if (!stream) {
        executor->port.fail("a command for an unknown stream");
        return CL_OUT_OF_RESOURCES;
    }
    operation.is_cleared = operation.is_abandoned = false;
    operation.status = CL_SUCCESS;
    operation.moved = operation.granted = 0;
    if (watched)
        operation.message.command.flags |= COMMAND_EVENT;
    stream_activate(executor, stream);
    if (!stream->operations.first && can_start(executor, stream, &operation)) {
        if (!transfer_is_staged(&operation.message))
            return issue(executor, stream, &operation);
        if (transfer_advance(executor, stream, &operation)) {
            stream->issued = operation.message.command.point.sequence;
            stream->needs_flush = true;
            return CL_SUCCESS;
        }
    }
    defer(executor, stream, &operation);
    return CL_SUCCESS;
}

bool stream_progress(struct executor *executor, struct stream *stream)
{
    stream_flush(stream);
    bool moved = checkpoints_poll(executor, stream);

    fire_watches(executor, stream);
    moved |= advance(executor, stream);
    if (stream->wanted > stream->covered && (stream->wanted <= stream->issued))
        checkpoint_cover(executor, stream);
    stream_flush(stream);
    if (!stream->operations.first && !stream->checkpoints.first && !stream->watches.first &&
        !stream->is_entered) {
        list_remove(&executor->active, &stream->link);
        stream->is_active = false;
    }
    return moved;
}
