/* A worker's end of the job: frames to and from every other rank, over MPI.
 *
 * One thread makes all these calls, and packets are touched on that thread alone. Heartbeats go
 * on while that thread is stuck in a driver. When the job ends or the gateway falls silent, the
 * mesh ends the process itself, whatever is still running in it. */
#ifndef CLSPAN_REMOTE_TRANSPORT_MESH_H
#define CLSPAN_REMOTE_TRANSPORT_MESH_H

#include <stdbool.h>

#include "base/packet.h"
#include "remote/transport/frame.h"

struct mesh;

/* Where a frame of `size` bytes with a bulk tag should land. NULL leaves it to the mesh. */
typedef struct packet *mesh_allocator(void *user, unsigned tag, size_t size);

/* The first thing a worker's main does. On return the working directory is an empty folder that
 * is private to the user and goes with the process, however that ends. Never returns NULL. */
struct mesh *mesh_open(int argc, char **argv);
unsigned mesh_rank(const struct mesh *mesh);
/* The number of ranks, the gateway's included. */
unsigned mesh_size(const struct mesh *mesh);

/* Starts sending, and takes over the caller's reference. A bulk packet is released only once
 * the other end has begun to receive it, which is what holds a fast sender back. */
void mesh_send(struct mesh *mesh, unsigned rank, unsigned tag, struct packet *packet);
/* Makes progress and returns the next frame that has arrived, or NULL. */
struct packet *mesh_receive(struct mesh *mesh, unsigned *rank, mesh_allocator *allocate,
                            void *user);
/* Whether a send or receive is under way, which moves at speed only while mesh_receive is called:
 * yield, but do not sleep. One that has stalled does not count. */
bool mesh_busy(const struct mesh *mesh);

/* Ends the job; the user is told this node's name and `cause`. */
_Noreturn void mesh_fail(struct mesh *mesh, const char *cause);

#endif
