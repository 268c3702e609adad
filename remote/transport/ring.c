#include "remote/transport/ring.h"

/* In place of a size: the next frame did not fit here, and is at the start of the ring. */
#define WRAPPED UINT32_MAX

static struct ring_frame *frame_at(struct ring *ring, uint64_t position)
{
    return (struct ring_frame *)(ring->data + position % RING_SIZE);
}

static uint64_t span(size_t size)
{
    return sizeof(struct ring_frame) + align_up(size, 8);
}

struct ring_frame *ring_place(struct ring *ring, struct ring_writer *writer, unsigned rank,
                              unsigned tag, size_t size)
{
    uint64_t start = writer->cursor;

    if (start % RING_SIZE + span(size) > RING_SIZE)
        start = align_up(start, RING_SIZE);
    uint64_t end = start + span(size);
    if (end - writer->tail > RING_SIZE) {
        writer->tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        if (end - writer->tail > RING_SIZE)
            return NULL;
    }
    if (start != writer->cursor)
        frame_at(ring, writer->cursor)->size = WRAPPED;
    writer->cursor = end;

    struct ring_frame *frame = frame_at(ring, start);
    *frame = (struct ring_frame){(uint32_t)size, (uint16_t)rank, (uint16_t)tag};
    return frame;
}

struct ring_frame *ring_next(struct ring *ring, uint64_t *cursor)
{
    /* Sequentially consistent, as each side announces its sleep and then looks here again. */
    if (*cursor == atomic_load(&ring->head))
        return NULL;
    if (frame_at(ring, *cursor)->size == WRAPPED)
        *cursor = align_up(*cursor, RING_SIZE);

    struct ring_frame *frame = frame_at(ring, *cursor);
    *cursor += span(frame->size);
    return frame;
}
