/* Sends data from one place to another, and serves the host's end of such transfers. It knows
 * nothing of coherence: its callers have added what each lane must wait for. All calls are under
 * the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_MEMORY_SHIPMENT_H
#define CLSPAN_INTERCEPT_MEMORY_SHIPMENT_H

#include "intercept/graph/command.h"

/* A write of up to this size travels inside its command, without waiting for credit. */
#define SHIPMENT_INLINE (256 * KIB)

/* A copy between two regions. Each lane is at its end's site; where an end is host memory, or
 * both are at one site, the two are the same lane. */
struct crossing {
    struct end from, to;
    struct shape shape;
    struct lane *from_lane, *to_lane;
    uint64_t twin;       /* see the read message */
    struct mark follows; /* likewise */
};

/* Sends one command on each lane. With a `submission`, that of `to_lane` is its own message, and
 * it may wait as submission_send does. */
cl_int crossing_send(const struct crossing *crossing, struct submission *submission);
/* Whether the crossing is a write whose data can be taken from host memory at once. */
bool crossing_is_inline(const struct crossing *crossing);
/* Sends a command of the library's own. */
void freight_send(struct lane *lane, struct command *message);

/* Uploads a new root's first contents to its context's one site. It waits. */
cl_int shipment_initialize(const struct end *whole, void *contents);

/* Takes a credit or data message; false if its transfer is not the host's. */
bool shipment_take(const union any_message *message);
bool shipments_can_send(void);
/* Sends what there is credit and room for; true if anything went. */
bool shipments_send(void);

#endif
