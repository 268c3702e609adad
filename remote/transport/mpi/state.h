/* The inside of a wire, for the files that implement it. Threading is as in wire.h. */
#ifndef CLSPAN_REMOTE_TRANSPORT_MPI_STATE_H
#define CLSPAN_REMOTE_TRANSPORT_MPI_STATE_H

#include <mpi.h>

#include "base/list.h"
#include "remote/transport/wire.h"

struct peer {
    struct list waiting, sending, receiving; /* transfers, oldest first */
    struct link link;                        /* in the wire's active list, if `active` */
    bool active;

    /* Flow control, in the units of cost(). */
    size_t backlog;     /* waiting to be sent */
    size_t unconfirmed; /* sent, and not known to have been matched */
    size_t unmarked;    /* sent since the last synchronous send */

    bool watched; /* heartbeats go both ways */
    bool heard;   /* since the last tick */
    bool answered;
    uint64_t silence, until_beat;
    MPI_Request beat;
};

struct wire {
    unsigned rank;
    struct terms terms;
    /* Heartbeats have their own communicator, so they pass frames that are not being taken. */
    MPI_Comm frames, beats;
    uint64_t last_tick, last_moved;
    bool moved; /* a transfer has begun or ended since last_moved */

    MPI_Message offer; /* matched but not yet accepted, or MPI_MESSAGE_NULL */
    struct arrival arrival;

    struct list active;               /* peers with transfers */
    struct list sent, received, idle; /* transfers */
    struct peer peers[];
};

_Noreturn void wire_fail(const struct wire *wire, unsigned peer, int error);

/* `peer` is the rank to suspect if an MPI call has failed. */
static inline void wire_check(const struct wire *wire, unsigned peer, int error)
{
    if (error != MPI_SUCCESS)
        wire_fail(wire, peer, error);
}

#endif
