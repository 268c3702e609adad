/* An executor carries out messages on one node's OpenCL drivers. A worker has one, and so has
 * the library, for the devices in its own process.
 *
 * One thread at a time calls it. It never calls back into itself through its port. */
#ifndef CLSPAN_REMOTE_EXECUTOR_EXECUTOR_H
#define CLSPAN_REMOTE_EXECUTOR_EXECUTOR_H

#include <pthread.h>

#include "base/packet.h"
#include "remote/protocol/message.h"

struct executor;

struct executor_port {
    /* Messages to one rank must arrive in order, whichever of the two functions sends them. */
    void (*send)(unsigned rank, const struct message *message);
    /* Sends an encoded data message as a bulk frame, and takes over the reference. */
    void (*send_bulk)(unsigned rank, unsigned tag, struct packet *packet);
    /* Sends what kernels have printed since the last call. NULL if that needs no forwarding. */
    void (*send_output)(void);
    /* The executor cannot go on; it must not be called again. */
    void (*fail)(const char *cause);
    /* In process: the callers' lock, which is dropped while a driver blocks. NULL in a worker. */
    pthread_mutex_t *lock;
    unsigned rank;
};

/* Loads the drivers and sends `hello`. `vendors` is the setting of that name. NULL when out of
 * memory. */
struct executor *executor_create(const struct executor_port *port, const char *vendors);

/* `packet` holds the message if it came in a frame. `watched` says that the next message is a
 * watch on this command. Returns the driver's refusal of a COMMAND_CALLED, else CL_SUCCESS. */
cl_int executor_handle(struct executor *executor, const struct message *message,
                       struct packet *packet, bool watched);

/* Does what can be done without blocking; true if anything moved. */
bool executor_progress(struct executor *executor);
/* Whether someone is waiting for something that only executor_progress brings about. */
bool executor_has_duties(const struct executor *executor);

/* Waits inside the driver for `point` to be reached, which is faster than polling. False, at once,
 * if the driver alone cannot get there or the executor has other duties. */
bool executor_block(struct executor *executor, struct point point);

/* In process: the workers are gone, so every transfer with one of them fails. */
void executor_abandon_peers(struct executor *executor);

/* The tag under which bulk data for a context is sent. */
unsigned executor_bulk_tag(uint64_t context);
/* Pinned memory for an incoming bulk frame, or NULL. */
struct packet *executor_landing(struct executor *executor, unsigned tag, size_t size);

#endif
