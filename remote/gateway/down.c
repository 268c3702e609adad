#include "remote/gateway/down.h"

#include <stdlib.h>
#include <string.h>

#include "remote/gateway/slice.h"
#include "remote/transport/keeper.h"

/* Just under what MPI libraries send over TCP in one piece, with no handshake. */
#define BATCH_MAX (8 * KIB - 128)
/* How long an unflushed frame waits for company. */
#define BATCH_DELAY (30 * MICROSECONDS)
/* A bound on one step, so that a fast program cannot starve the other direction. */
#define STEP_FRAMES 256

/* Control frames for one rank, copied end to end. */
struct batch {
    struct packet *packet; /* NULL while it holds none */
    struct link link;
    uint64_t start; /* in the ring, of its first frame */
    uint64_t deadline;
};

void down_init(struct down *down, struct region *region, struct wire *wire)
{
    *down = (struct down){.ring = &region->down, .wire = wire, .size = region->terms.size};
    down->batches = calloc(down->size, sizeof(*down->batches));
    if (!down->batches)
        keeper_fail(REPORT_CAUSE, 0, "ran out of memory");
}

static void send_batch(struct down *down, struct batch *batch)
{
    if (!batch->packet)
        return;
    wire_send(down->wire, (unsigned)(batch - down->batches), FRAME_CONTROL, batch->packet);
    batch->packet = NULL;
    list_remove(&down->open, &batch->link);
}

static void forward(struct down *down, struct ring_frame *frame, uint64_t now)
{
    struct batch *batch = &down->batches[frame->rank];

    if (frame->tag != FRAME_CONTROL || frame->size > BATCH_MAX) {
        send_batch(down, batch);
        wire_send(down->wire, frame->rank, frame->tag,
                  slice_create(&down->slices, frame, down->cursor));
        return;
    }
    if (batch->packet && batch->packet->size + frame->size > BATCH_MAX)
        send_batch(down, batch);
    if (!batch->packet) {
        *batch = (struct batch){.packet = packet_create(BATCH_MAX),
                                .start = down->cursor,
                                .deadline = now + BATCH_DELAY};
        if (!batch->packet)
            keeper_fail(REPORT_CAUSE, 0, "ran out of memory");
        batch->packet->size = 0;
        list_append(&down->open, &batch->link);
    }
    memcpy(batch->packet->data + batch->packet->size, frame->data, frame->size);
    batch->packet->size += frame->size;
}

/* Returns false if it stopped at the bound, with frames left that could go now. */
static bool read_ring(struct down *down, uint64_t now)
{
    down->head = atomic_load(&down->ring->head);
    for (int count = 0; count < STEP_FRAMES; count++) {
        uint64_t next = down->cursor;
        struct ring_frame *frame = ring_next(down->ring, &next);

        if (!frame)
            return true;
        if (frame->rank == 0 || frame->rank >= down->size || frame->size > FRAME_MAX)
            keeper_fail(REPORT_CAUSE, 0, "found its ring damaged by the program");
        if (wire_congested(down->wire, frame->rank))
            return true;
        forward(down, frame, now);
        down->cursor = next;
    }
    return false;
}

static void send_due_batches(struct down *down, uint64_t now, bool caught_up)
{
    uint64_t flushed = atomic_load_explicit(&down->ring->flushed, memory_order_acquire);

    LIST_EACH (struct batch, batch, &down->open, link) {
        if (now < batch->deadline && !(caught_up && batch->start < flushed))
            break;
        send_batch(down, batch);
    }
}

bool down_step(struct down *down, uint64_t now)
{
    uint64_t before = down->cursor;
    bool caught_up = read_ring(down, now);
    bool worked = down->cursor != before;
    struct packet *sent;

    send_due_batches(down, now, caught_up);
    while ((sent = wire_take_sent(down->wire))) {
        packet_release(sent);
        worked = true;
    }

    uint64_t frontier = slice_frontier(&down->slices, down->cursor);
    if (frontier != down->released)
        atomic_store_explicit(&down->ring->tail, frontier, memory_order_release);
    down->released = frontier;
    return worked;
}

bool down_has_news(const struct down *down)
{
    return atomic_load(&down->ring->head) != down->head;
}
