/* Frames and heartbeats between ranks, over MPI, for the gateway and the workers alike. Nothing
 * here blocks, and any failure ends the process through its keeper.
 *
 * One thread at a time. The wire holds the references it is given but never counts or releases
 * them, so a thread that may not touch packets can still make progress. */
#ifndef CLSPAN_REMOTE_TRANSPORT_WIRE_H
#define CLSPAN_REMOTE_TRANSPORT_WIRE_H

#include <stdbool.h>

#include "base/packet.h"
#include "remote/transport/frame.h"
#include "remote/transport/terms.h"

struct wire;

struct arrival {
    unsigned rank, tag;
    size_t size;
};

/* Starts MPI, and so waits for every other rank. `threaded` allows calls from several threads. */
struct wire *wire_open(unsigned rank, const struct terms *terms, bool threaded);

/* Sends now, or queues the packet while the receiver is too far behind. */
void wire_send(struct wire *wire, unsigned rank, unsigned tag, struct packet *packet);
/* Whether so much is queued for `rank` that a sender who can wait should. */
bool wire_congested(const struct wire *wire, unsigned rank);

/* The next frame on offer, or NULL. It stays on offer until wire_accept says where it lands. */
const struct arrival *wire_probe(struct wire *wire);
void wire_accept(struct wire *wire, struct packet *packet);

/* Moves the transfers that are under way. */
void wire_progress(struct wire *wire);
/* Give back a packet that has been sent, or filled, or else NULL. Each rank's come in order. */
struct packet *wire_take_sent(struct wire *wire);
struct packet *wire_take_received(struct wire *wire, unsigned *rank);
/* Whether any transfer has yet to complete. */
bool wire_under_way(const struct wire *wire);
/* Whether one has, and also one began or ended so lately that a sleep would cost bandwidth. A
 * transfer may wait for hours on a stopped program, which is no reason to spin. */
bool wire_busy(struct wire *wire);

/* Exchanges heartbeats, and fails over a silent rank. Call it about every TERMS_TICK. Returns
 * whether every rank that it watches has been heard from. */
bool wire_tick(struct wire *wire);

#endif
