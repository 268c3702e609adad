/* Frames, with flow control. MPI would buffer small messages at the receiver without limit, so
 * now and then one is sent synchronously. Frames are matched in order, and its completion thus
 * confirms all before it, at the price of one acknowledgement. */
#include <stdlib.h>

#include "remote/transport/keeper.h"
#include "remote/transport/mpi/state.h"

/* What MPI may spend on holding a message, besides its bytes. */
#define MESSAGE_COST (16 * KIB)
#define MARK_EVERY (1 * MIB)
#define WINDOW (4 * MIB)
#define BACKLOG_MAX (8 * MIB)
/* A chunk at 4 Gbit/s. On slower links the socket buffers cover the usual short sleeps. */
#define BUSY_TIME (2 * MILLISECONDS)

struct transfer {
    struct link link;
    struct packet *packet;
    void *data; /* the packet's, for threads that may not touch it */
    size_t size;
    unsigned rank, tag;
    size_t confirms; /* the cost that its completion takes off the window */
    MPI_Request request;
};

static size_t cost(const struct transfer *transfer)
{
    return transfer->size + MESSAGE_COST;
}

static struct transfer *first(const struct list *list)
{
    return LIST_ITEM(list->first, struct transfer, link);
}

static void move_first(struct list *from, struct list *to)
{
    list_append(to, list_pop(from));
}

static struct transfer *add_transfer(struct wire *wire, struct list *list, unsigned rank,
                                     struct packet *packet)
{
    struct transfer *transfer = LIST_ITEM(list_pop(&wire->idle), struct transfer, link);
    struct peer *peer = &wire->peers[rank];

    if (!transfer)
        transfer = malloc(sizeof(*transfer));
    if (!transfer)
        keeper_fail(REPORT_CAUSE, wire->rank, "ran out of memory");
    *transfer = (struct transfer){
        .packet = packet, .data = packet->data, .size = packet->size, .rank = rank};
    list_append(list, &transfer->link);
    if (!peer->active)
        list_append(&wire->active, &peer->link);
    peer->active = peer->watched = wire->moved = true;
    return transfer;
}

static void start_sends(struct wire *wire, struct peer *peer)
{
    while (peer->waiting.first && peer->unconfirmed < WINDOW) {
        struct transfer *transfer = first(&peer->waiting);

        move_first(&peer->waiting, &peer->sending);
        peer->backlog -= cost(transfer);
        peer->unconfirmed += cost(transfer);
        peer->unmarked += cost(transfer);
        if (transfer->tag != FRAME_CONTROL || peer->unmarked >= MARK_EVERY) {
            transfer->confirms = peer->unmarked;
            peer->unmarked = 0;
        }
        wire_check(wire, transfer->rank,
                   (transfer->confirms ? MPI_Issend : MPI_Isend)(
                       transfer->data, (int)transfer->size, MPI_BYTE, (int)transfer->rank,
                       (int)transfer->tag, wire->frames, &transfer->request));
    }
}

void wire_send(struct wire *wire, unsigned rank, unsigned tag, struct packet *packet)
{
    if (rank >= wire->terms.size || tag > FRAME_TAG_MAX || packet->size > FRAME_MAX)
        keeper_fail(REPORT_CAUSE, wire->rank, "cannot send %zu bytes with tag %u to rank %u",
                    packet->size, tag, rank);

    struct peer *peer = &wire->peers[rank];
    struct transfer *transfer = add_transfer(wire, &peer->waiting, rank, packet);
    transfer->tag = tag;
    peer->backlog += cost(transfer);
    start_sends(wire, peer);
}

bool wire_congested(const struct wire *wire, unsigned rank)
{
    return wire->peers[rank].backlog >= BACKLOG_MAX;
}

const struct arrival *wire_probe(struct wire *wire)
{
    MPI_Message message;
    MPI_Status status;
    int found = 0;
    int size = 0;

    if (wire->offer != MPI_MESSAGE_NULL)
        return &wire->arrival;
    /* A probe may make progress only after it has looked. Without a second look, a frame that the
     * first brought in would wait out the caller's yield or sleep. */
    for (int look = 0; look < 2 && !found; look++)
        wire_check(
            wire, wire->rank,
            MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, wire->frames, &found, &message, &status));
    if (!found)
        return NULL;
    MPI_Get_count(&status, MPI_BYTE, &size);
    if ((size_t)size > FRAME_MAX)
        keeper_fail(REPORT_CAUSE, (unsigned)status.MPI_SOURCE, "sent a frame of %d bytes", size);
    wire->offer = message;
    wire->arrival =
        (struct arrival){(unsigned)status.MPI_SOURCE, (unsigned)status.MPI_TAG, (size_t)size};
    return &wire->arrival;
}

/* The oldest transfer in `from`, now moved to `to`, if it has completed. */
static struct transfer *complete_first(struct wire *wire, struct list *from, struct list *to)
{
    struct transfer *transfer = first(from);
    int done = 0;

    if (transfer)
        wire_check(wire, transfer->rank, MPI_Test(&transfer->request, &done, MPI_STATUS_IGNORE));
    if (!done)
        return NULL;
    move_first(from, to);
    wire->moved = true;
    return transfer;
}

static void complete_receives(struct wire *wire, struct peer *peer)
{
    while (complete_first(wire, &peer->receiving, &wire->received))
        peer->heard = true;
}

void wire_accept(struct wire *wire, struct packet *packet)
{
    unsigned rank = wire->arrival.rank;
    struct peer *peer = &wire->peers[rank];
    struct transfer *transfer = add_transfer(wire, &peer->receiving, rank, packet);

    wire_check(wire, rank,
               MPI_Imrecv(transfer->data, (int)wire->arrival.size, MPI_BYTE, &wire->offer,
                          &transfer->request));
    wire->offer = MPI_MESSAGE_NULL;
    complete_receives(wire, peer);
}

void wire_progress(struct wire *wire)
{
    LIST_EACH (struct peer, peer, &wire->active, link) {
        const struct transfer *sent;

        complete_receives(wire, peer);
        while ((sent = complete_first(wire, &peer->sending, &wire->sent))) {
            peer->unconfirmed -= sent->confirms;
            peer->heard |= sent->confirms != 0;
        }
        start_sends(wire, peer);
        if (!peer->sending.first && !peer->receiving.first) {
            list_remove(&wire->active, &peer->link);
            peer->active = false;
        }
    }
}

static struct packet *take(struct wire *wire, struct list *list, unsigned *rank)
{
    const struct transfer *transfer = first(list);

    if (!transfer)
        return NULL;
    move_first(list, &wire->idle);
    *rank = transfer->rank;
    return transfer->packet;
}

struct packet *wire_take_sent(struct wire *wire)
{
    unsigned rank;

    return take(wire, &wire->sent, &rank);
}

struct packet *wire_take_received(struct wire *wire, unsigned *rank)
{
    return take(wire, &wire->received, rank);
}

bool wire_busy(struct wire *wire)
{
    if (!wire_under_way(wire))
        return false;

    uint64_t now = clock_now();
    if (wire->moved)
        wire->last_moved = now;
    wire->moved = false;
    return now - wire->last_moved < BUSY_TIME;
}

bool wire_under_way(const struct wire *wire)
{
    return wire->active.first;
}
