/* Checks the regions that programs name, with arithmetic that cannot overflow. All calls are under
 * the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_API_REGIONS_H
#define CLSPAN_INTERCEPT_API_REGIONS_H

#include "intercept/memory/move.h"

/* Copies a region into a shape; false if it is missing or empty. */
bool region_take(const size_t *region, struct shape *shape);
/* Replaces pitches of 0 by the smallest possible; false if one is too small. */
bool region_fill_pitch(const struct shape *shape, struct pitch *pitch);
/* The offsets of a region's first byte and of the one past its last; false on overflow. */
bool region_bounds(const struct shape *shape, const size_t origin[3], struct pitch pitch,
                   size_t *offset, size_t *limit);

/* Packed bytes of a buffer that the queue may use. */
cl_int region_of_buffer(const struct order *order, cl_mem buffer, size_t offset,
                        const struct shape *shape, struct end *end);
/* Pixels of an image that the queue may use. It also sets the shape. */
cl_int region_of_image(const struct order *order, cl_mem image, const size_t *origin,
                       const size_t *region, struct shape *shape, struct end *end);

/* CL_MEM_COPY_OVERLAP if a copy's two regions share any byte. */
cl_int regions_check_apart(const struct move *move);
cl_int region_check_pattern(const void *pattern, size_t pattern_size, size_t offset, size_t size);

#endif
