/* Three-dimensional regions of buffers, images and host memory, and how a transfer cuts one into
 * chunks. Data on the wire is packed, without pitches. No state. */
#ifndef CLSPAN_REMOTE_PROTOCOL_BOX_H
#define CLSPAN_REMOTE_PROTOCOL_BOX_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A region's extent in elements: bytes of a buffer or pixels of an image. */
struct shape {
    size_t region[3];
    size_t element;
};

/* The bytes from one row, and from one slice, to the next. */
struct pitch {
    size_t row, slice;
};

/* Where a region starts in a memory object. A buffer's byte offset is origin[0] alone. */
struct place {
    uint64_t object;
    size_t origin[3];
    struct pitch pitch; /* buffers only */
};

/* A box within a shape whose bytes are consecutive on the wire. */
struct chunk {
    size_t origin[3];
    struct shape shape;
};

static inline struct shape shape_linear(size_t size)
{
    return (struct shape){{size, 1, 1}, 1};
}

static inline bool shape_is_linear(const struct shape *shape)
{
    return shape->region[1] == 1 && shape->region[2] == 1;
}

static inline size_t shape_size(const struct shape *shape)
{
    return shape->element * shape->region[0] * shape->region[1] * shape->region[2];
}

static inline struct pitch shape_packed(const struct shape *shape)
{
    size_t row = shape->element * shape->region[0];

    return (struct pitch){row, row * shape->region[1]};
}

static inline size_t pitch_offset(struct pitch pitch, size_t element, const size_t origin[3])
{
    return origin[0] * element + origin[1] * pitch.row + origin[2] * pitch.slice;
}

/* The slice pitch as OpenCL has it for a type of image. The layers of a 1D array count as rows
 * everywhere else in clspan. */
static inline size_t pitch_between_layers(struct pitch pitch, cl_mem_object_type type)
{
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return pitch.row;
    return type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D ? pitch.slice : 0;
}

/* The bytes from a region's first to just past its last. */
size_t shape_span(const struct shape *shape, struct pitch pitch);

/* The chunk that starts `offset` bytes into the transfer; both ends cut alike. It fits a frame,
 * twice over if `doubled`. */
struct chunk shape_chunk(const struct shape *shape, size_t offset, bool doubled);

void shape_copy(const struct shape *shape, void *to, struct pitch to_pitch, const void *from,
                struct pitch from_pitch);

#endif
