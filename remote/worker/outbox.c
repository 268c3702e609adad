#include "remote/worker/outbox.h"

#include "base/array.h"
#include "base/list.h"
#include "remote/protocol/fragment.h"

#define BATCH_SIZE (60 * KIB)

struct batch {
    struct link link; /* among the open ones */
    struct packet *packet;
    size_t used;
};

static struct mesh *mesh;
static struct batch *batches; /* by rank */
static struct list open_batches;
static ARRAY(struct packet *) own;
static size_t own_taken;

void outbox_init(struct mesh *opened)
{
    mesh = opened;
    batches = calloc(mesh_size(mesh), sizeof(*batches));
    if (!batches)
        mesh_fail(mesh, "out of memory");
}

static void send_frame(unsigned rank, unsigned tag, struct packet *packet)
{
    if (rank != mesh_rank(mesh))
        mesh_send(mesh, rank, tag, packet);
    else if (!ARRAY_PUSH(&own, packet))
        mesh_fail(mesh, "out of memory");
}

static void close_batch(struct batch *batch)
{
    if (!batch->packet)
        return;
    batch->packet->size = batch->used;
    send_frame(batch - batches, FRAME_CONTROL, batch->packet);
    list_remove(&open_batches, &batch->link);
    *batch = (struct batch){0};
}

static struct batch *batch_for(unsigned rank)
{
    if (rank >= mesh_size(mesh))
        mesh_fail(mesh, "a message for an unknown rank");
    return &batches[rank];
}

static void send_fragment(void *user, unsigned rank, const struct message *fragment)
{
    (void)user;
    outbox_send(rank, fragment);
}

void outbox_send(unsigned rank, const struct message *message)
{
    struct batch *batch = batch_for(rank);
    size_t size = message_size(message);

    if (size > FRAME_MAX) {
        if (!fragments_send(message, send_fragment, NULL, rank))
            mesh_fail(mesh, "out of memory");
        return;
    }
    if (batch->packet && batch->used + size > batch->packet->size)
        close_batch(batch);
    if (!batch->packet) {
        batch->packet = packet_create(MAX(size, BATCH_SIZE));
        if (!batch->packet)
            mesh_fail(mesh, "out of memory");
        list_append(&open_batches, &batch->link);
    }
    message_encode(message, batch->packet->data + batch->used);
    batch->used += size;
}

void outbox_send_bulk(unsigned rank, unsigned tag, struct packet *packet)
{
    close_batch(batch_for(rank));
    send_frame(rank, tag, packet);
}

void outbox_flush(void)
{
    LIST_EACH (struct batch, batch, &open_batches, link)
        close_batch(batch);
}

bool outbox_is_empty(void)
{
    return !open_batches.first && own_taken == own.count;
}

struct packet *outbox_take_own(void)
{
    if (own_taken < own.count)
        return own.items[own_taken++];
    own_taken = own.count = 0;
    return NULL;
}
