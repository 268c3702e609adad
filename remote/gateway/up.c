#include "remote/gateway/up.h"

#include "remote/gateway/slice.h"

/* While the ring is full the frame stays on offer, and flow control stops the workers. */
static bool accept_next(struct up *up)
{
    const struct arrival *arrival = wire_probe(up->wire);
    uint64_t start = up->writer.cursor;

    if (!arrival)
        return false;

    struct ring_frame *frame =
        ring_place(&up->region->up, &up->writer, arrival->rank, arrival->tag, arrival->size);
    if (up->starved != !frame) {
        up->starved = !frame;
        atomic_store(&up->region->gateway_starved, up->starved);
    }
    if (frame)
        wire_accept(up->wire, slice_create(&up->slices, frame, start));
    return frame;
}

bool up_step(struct up *up)
{
    struct region *region = up->region;
    bool worked = accept_next(up);
    struct packet *received;
    unsigned rank;

    while ((received = wire_take_received(up->wire, &rank))) {
        packet_release(received);
        worked = true;
    }

    uint64_t frontier = slice_frontier(&up->slices, up->writer.cursor);
    if (frontier != up->published) {
        up->published = frontier;
        /* Sequentially consistent, against a poller that signs off and then looks once more. */
        atomic_store(&region->up.head, frontier);
        if (!atomic_load(&region->pollers))
            bell_ring(&region->program_bell);
    }
    return worked;
}
