/* Gathers a worker's messages into one frame for each rank. For the worker's main thread. */
#ifndef CLSPAN_REMOTE_WORKER_OUTBOX_H
#define CLSPAN_REMOTE_WORKER_OUTBOX_H

#include "remote/protocol/message.h"
#include "remote/transport/mesh.h"

void outbox_init(struct mesh *mesh);
void outbox_send(unsigned rank, const struct message *message);
void outbox_send_bulk(unsigned rank, unsigned tag, struct packet *packet);
void outbox_flush(void);
bool outbox_is_empty(void);

/* The next frame that this worker has sent to itself, or NULL. */
struct packet *outbox_take_own(void);

#endif
