/* Frames that MPI is using in place in a ring. They finish in any order, but a ring is handed over
 * in order, up to the oldest that is unfinished. One thread. */
#ifndef CLSPAN_REMOTE_GATEWAY_SLICE_H
#define CLSPAN_REMOTE_GATEWAY_SLICE_H

#include "base/list.h"
#include "base/packet.h"
#include "remote/transport/ring.h"

/* A packet over `frame`, which the ring's cursor reached from `start`. Releasing it finishes it. */
struct packet *slice_create(struct list *slices, struct ring_frame *frame, uint64_t start);
/* Where the oldest unfinished slice starts, or `cursor` if there is none. */
uint64_t slice_frontier(const struct list *slices, uint64_t cursor);

#endif
