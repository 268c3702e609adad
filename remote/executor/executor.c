/* Hands each message to the part that deals with it. */
#include <unistd.h>

#include "remote/executor/build.h"
#include "remote/executor/staging.h"
#include "remote/executor/stream.h"
#include "remote/executor/task.h"

struct release {
    struct link link;
    uint64_t id;
    uint64_t after; /* the last command that was waiting when it came */
    size_t use_count;
    struct point uses[];
};

struct executor *executor_create(const struct executor_port *port, const char *vendors)
{
    struct executor *executor = malloc(sizeof(*executor));

    if (!executor)
        return NULL;
    *executor = (struct executor){.port = *port, .counters.process_id = getpid()};
    if (devices_greet(executor, vendors))
        return executor;
    free(executor);
    return NULL;
}

void executor_unlock(struct executor *executor)
{
    if (executor_in_process(executor))
        pthread_mutex_unlock(executor->port.lock);
}

void executor_relock(struct executor *executor)
{
    if (executor_in_process(executor))
        pthread_mutex_lock(executor->port.lock);
}

void executor_reply(struct executor *executor, uint64_t request, cl_int status,
                    const struct bytes *data)
{
    static const struct bytes nothing;

    if (!request)
        return;
    if (data && (data->failed || data->size > MESSAGE_MAX - sizeof(struct message_reply))) {
        status = CL_OUT_OF_HOST_MEMORY;
        data = NULL;
    }
    if (!data)
        data = &nothing;
    executor->port.send(0, MESSAGE_OF(reply, .request = request, .status = status,
                                      .data = {data->data, data->size}));
}

/* When the oldest command that has yet to reach the driver arrived. */
static uint64_t oldest_arrival(const struct executor *executor)
{
    uint64_t oldest = UINT64_MAX;

    LIST_EACH (struct stream, stream, &executor->active, link) {
        const struct operation *first = LIST_ITEM(stream->operations.first, struct operation, link);

        if (stream->is_entered)
            return 0;
        if (first)
            oldest = MIN(oldest, first->arrival);
    }
    return oldest;
}

/* The driver keeps alive what its own commands use. Only those not yet in it need protecting. */
static bool run_releases(struct executor *executor)
{
    uint64_t oldest = executor->releases.first ? oldest_arrival(executor) : 0;
    bool released = false;

    LIST_EACH (struct release, release, &executor->releases, link) {
        if (release->after >= oldest)
            break;
        object_destroy(executor, release->id);
        list_remove(&executor->releases, &release->link);
        free(release);
        released = true;
    }
    return released;
}

/* A release that lists its uses waits for those alone, so that a backlog on one stream does not
 * keep all others' temporary buffers alive. */
static void follow_uses(struct executor *executor, struct release *release)
{
    for (; release->use_count; release->use_count--) {
        struct point use = release->uses[release->use_count - 1];
        struct stream *stream = object_find(executor, use.stream, OBJECT_STREAM, &(cl_int){0});

        if (stream && stream->issued < use.sequence) {
            list_append(&stream->releases, &release->link);
            return;
        }
    }
    object_destroy(executor, release->id);
    free(release);
}

static void pass_releases(struct executor *executor, struct stream *stream)
{
    LIST_EACH (struct release, release, &stream->releases, link) {
        if (stream->issued < release->uses[release->use_count - 1].sequence)
            break;
        list_remove(&stream->releases, &release->link);
        follow_uses(executor, release);
    }
}

static void add_release(struct executor *executor, const struct message_release *message)
{
    struct release *release = malloc(sizeof(*release) + message->uses.count * sizeof(struct point));

    if (!release) {
        executor->port.fail("out of memory");
        return;
    }
    *release = (struct release){.id = message->id, .after = executor->arrivals};
    if (message->lists_uses) {
        for (; release->use_count < message->uses.count; release->use_count++)
            release->uses[release->use_count] = message->uses.items[release->use_count];
        follow_uses(executor, release);
        return;
    }
    list_append(&executor->releases, &release->link);
    run_releases(executor);
}

static void remember(struct executor *executor, struct map *map, uint64_t key, int64_t number)
{
    struct map_entry *entry = map_insert(map, key);

    if (entry)
        entry->number = number;
    else
        executor->port.fail("out of memory");
}

cl_int executor_handle(struct executor *executor, const struct message *header,
                       struct packet *packet, bool watched)
{
    const void *message = header;

    if (message_is_command(header))
        return stream_submit(executor, header, watched);
    switch (header->type) {
    case MESSAGE_signal: {
        const struct message_signal *signal = message;

        remember(executor, &executor->signals, signal->token, signal->status);
        break;
    }
    case MESSAGE_credit: {
        const struct message_credit *credit = message;

        remember(executor, &executor->credits, credit->transfer, (int64_t)credit->limit);
        break;
    }
    case MESSAGE_data:
        transfer_receive(executor, message, packet);
        break;
    case MESSAGE_watch:
        stream_watch(executor, message);
        break;
    case MESSAGE_create_context:
        context_create(executor, message);
        break;
    case MESSAGE_create_devices:
        devices_partition(executor, message);
        break;
    case MESSAGE_create_stream:
        stream_create(executor, message);
        break;
    case MESSAGE_create_buffer:
        buffer_create(executor, message);
        break;
    case MESSAGE_create_image:
        image_create(executor, message);
        break;
    case MESSAGE_create_sampler:
        sampler_create(executor, message);
        break;
    case MESSAGE_build:
        program_build(executor, message);
        break;
    case MESSAGE_release:
        add_release(executor, message);
        break;
    case MESSAGE_query:
        query_answer(executor, message);
        break;
    default:
        executor->port.fail("a message that is not for an executor");
    }
    return CL_SUCCESS;
}

bool executor_progress(struct executor *executor)
{
    bool moved = tasks_reap(executor);

    LIST_EACH (struct stream, stream, &executor->active, link) {
        moved |= stream_progress(executor, stream);
        pass_releases(executor, stream);
    }
    return run_releases(executor) || moved;
}

bool executor_has_duties(const struct executor *executor)
{
    LIST_EACH (struct stream, stream, &executor->active, link)
        if (stream->operations.first || stream->watches.first || stream->staged ||
            stream->wanted > stream->ended)
            return true;
    return executor->tasks.first || executor->releases.first;
}

unsigned executor_bulk_tag(uint64_t context)
{
    return 1 + context % FRAME_TAG_MAX;
}

struct packet *executor_landing(struct executor *executor, unsigned tag, size_t size)
{
    LIST_EACH (struct context, context, &executor->contexts, link)
        if (context->tag == tag && context->staging)
            return staging_take(context->staging, size);
    return NULL;
}
