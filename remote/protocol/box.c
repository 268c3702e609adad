#include "remote/protocol/box.h"

#include <string.h>

#include "remote/transport/frame.h"

/* A transfer has several stages. Cutting it in at least this many chunks keeps them all busy,
 * down to the size at which a chunk's fixed costs outweigh that. */
#define CHUNKS_WANTED 8
#define SMALLEST_CHUNK (128 * KIB)

size_t shape_span(const struct shape *shape, struct pitch pitch)
{
    const size_t last[3] = {shape->region[0], shape->region[1] - 1, shape->region[2] - 1};

    return pitch_offset(pitch, shape->element, last);
}

struct chunk shape_chunk(const struct shape *shape, size_t offset, bool doubled)
{
    size_t wanted = align_up(shape_size(shape) / CHUNKS_WANTED, 4 * KIB);
    size_t limit = MIN(MAX(wanted, SMALLEST_CHUNK), doubled ? FRAME_CHUNK / 2 : FRAME_CHUNK);
    struct pitch packed = shape_packed(shape);
    struct chunk chunk = {
        .origin = {offset % packed.row / shape->element, offset % packed.slice / packed.row,
                   offset / packed.slice},
        .shape = *shape,
    };

    /* As many as fit of the largest unit that does: slices, rows or elements. */
    const size_t units[3] = {shape->element, packed.row, packed.slice};
    int axis = 2;
    for (; axis > 0 && units[axis] > limit; axis--)
        chunk.shape.region[axis] = 1;
    chunk.shape.region[axis] = MIN(limit / units[axis], shape->region[axis] - chunk.origin[axis]);
    return chunk;
}

void shape_copy(const struct shape *shape, void *to, struct pitch to_pitch, const void *from,
                struct pitch from_pitch)
{
    size_t row = shape->element * shape->region[0];

    for (size_t z = 0; z < shape->region[2]; z++)
        for (size_t y = 0; y < shape->region[1]; y++)
            memcpy((char *)to + z * to_pitch.slice + y * to_pitch.row,
                   (const char *)from + z * from_pitch.slice + y * from_pitch.row, row);
}
