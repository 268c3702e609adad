/* clspan-worker: one rank of the job, which runs an executor on its node's drivers. */
#include <stdlib.h>

#include "base/clock.h"
#include "remote/executor/executor.h"
#include "remote/protocol/fragment.h"
#include "remote/worker/outbox.h"
#include "remote/worker/output.h"

static struct mesh *mesh;
static struct executor *executor;
static struct bytes assembly; /* only the library sends fragments to a worker */

static void fail(const char *cause)
{
    mesh_fail(mesh, cause);
}

static struct packet *allocate(void *user, unsigned tag, size_t size)
{
    (void)user;
    return executor_landing(executor, tag, size);
}

/* A command that is seen together with a watch on it can carry the driver event, which saves a
 * marker. */
static bool is_watched(const union any_message *message, struct reader rest)
{
    union any_message next;

    return message_is_command(&message->header) && rest.left &&
           ((const struct message *)rest.next)->type == MESSAGE_watch &&
           message_read(&rest, &next) && !next.watch.is_last &&
           next.watch.point.stream == message->command.point.stream &&
           next.watch.point.sequence == message->command.point.sequence;
}

/* With nothing else to do and nothing more to come, the worker waits as a program would. */
static bool waits_in_driver(const union any_message *message, struct reader rest)
{
    if (message->header.type != MESSAGE_watch || !message->watch.is_last || rest.left ||
        !outbox_is_empty())
        return false;
    return executor_block(executor, message->watch.point);
}

static void handle_frame(struct packet *packet, unsigned rank)
{
    struct reader reader = {packet->data, packet->size};
    union any_message message;

    while (rank ? message_read(&reader, &message) : fragments_read(&assembly, &reader, &message))
        if (!waits_in_driver(&message, reader))
            executor_handle(executor, &message.header, packet, is_watched(&message, reader));
    if (reader.left)
        fail(assembly.failed ? "out of memory" : "received a malformed message");
    packet_release(packet);
}

int main(int argc, char **argv)
{
    struct backoff backoff = {0};

    mesh = mesh_open(argc, argv);
    outbox_init(mesh);
    if (!output_capture())
        fail("cannot capture standard output");

    const struct executor_port port = {.send = outbox_send,
                                       .send_bulk = outbox_send_bulk,
                                       .send_output = output_forward,
                                       .fail = fail,
                                       .rank = mesh_rank(mesh)};
    const char *vendors = getenv("CLSPAN_VENDORS");
    executor = executor_create(&port, vendors && *vendors ? vendors : NULL);
    if (!executor)
        fail("cannot list the OpenCL devices");

    for (;;) {
        unsigned rank = port.rank;
        struct packet *packet = outbox_take_own();

        if (!packet)
            packet = mesh_receive(mesh, &rank, allocate, NULL);
        if (packet) {
            handle_frame(packet, rank);
            outbox_flush();
        }
        bool moved = executor_progress(executor);
        outbox_flush();
        if (packet || moved || mesh_busy(mesh))
            backoff_reset(&backoff);
        if (!packet && !moved)
            backoff_pause(&backoff);
    }
}
