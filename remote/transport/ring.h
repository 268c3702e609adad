/* A ring of frames in shared memory, between one producer and one consumer, with no lock.
 *
 * Positions count bytes and never wrap. Each side keeps its own cursor, which may run ahead of
 * what it has published: that is how MPI sends from the ring and receives into it. */
#ifndef CLSPAN_REMOTE_TRANSPORT_RING_H
#define CLSPAN_REMOTE_TRANSPORT_RING_H

#include <stdalign.h>
#include <stdatomic.h>

#include "remote/transport/frame.h"

/* Enough for the chunks in flight and those being filled, and small enough to stay in cache. */
#define RING_SIZE (8 * MIB)
/* Two cache lines, since processors fetch them in pairs. */
#define RING_APART 128

struct ring_frame {
    uint32_t size;
    uint16_t rank, tag;
    char data[];
};

struct ring {
    alignas(RING_APART) _Atomic uint64_t head; /* frames before this are complete */
    _Atomic uint64_t flushed;                  /* frames before this should not wait for more */
    alignas(RING_APART) _Atomic uint64_t tail; /* room before this is free again */
    alignas(RING_APART) char data[RING_SIZE];
};

/* The producer's private state. All zero is the start of a new ring. */
struct ring_writer {
    uint64_t cursor;
    uint64_t tail; /* as last seen, which spares a cache miss a frame */
};

/* Lays a frame out at the cursor and moves the cursor past it; NULL while there is no room. */
struct ring_frame *ring_place(struct ring *ring, struct ring_writer *writer, unsigned rank,
                              unsigned tag, size_t size);
/* The frame at `*cursor`, which moves past it; NULL if none has been published. */
struct ring_frame *ring_next(struct ring *ring, uint64_t *cursor);

#endif
