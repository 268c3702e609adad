#include "intercept/api/regions.h"

#include <string.h>

bool region_take(const size_t *region, struct shape *shape)
{
    if (!region || !region[0] || !region[1] || !region[2])
        return false;
    memcpy(shape->region, region, sizeof(shape->region));
    return true;
}

bool region_fill_pitch(const struct shape *shape, struct pitch *pitch)
{
    size_t row, slice;

    if (__builtin_mul_overflow(shape->region[0], shape->element, &row))
        return false;
    pitch->row = pitch->row ?: row;
    if (pitch->row < row || __builtin_mul_overflow(shape->region[1], pitch->row, &slice))
        return false;
    pitch->slice = pitch->slice ?: slice;
    return pitch->slice >= slice;
}

bool region_bounds(const struct shape *shape, const size_t origin[3], struct pitch pitch,
                   size_t *offset, size_t *limit)
{
    const size_t steps[3] = {shape->element, pitch.row, pitch.slice};

    *limit = shape->element;
    for (int axis = 0; axis < 3; axis++) {
        size_t last;

        if (__builtin_add_overflow(origin[axis], shape->region[axis] - 1, &last) ||
            __builtin_mul_overflow(last, steps[axis], &last) ||
            __builtin_add_overflow(*limit, last, limit))
            return false;
    }
    *offset = pitch_offset(pitch, shape->element, origin);
    return true;
}

cl_int region_of_buffer(const struct order *order, cl_mem buffer, size_t offset,
                        const struct shape *shape, struct end *end)
{
    cl_int status = move_check_memory(order, buffer, false);

    if (status != CL_SUCCESS)
        return status;
    *end = (struct end){.memory = buffer, .origin = {offset}, .pitch = shape_packed(shape)};
    return range_fits(offset, shape_size(shape), buffer->size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int region_of_image(const struct order *order, cl_mem image, const size_t *origin,
                       const size_t *region, struct shape *shape, struct end *end)
{
    cl_int status = move_check_memory(order, image, true);

    if (status != CL_SUCCESS)
        return status;
    if (!origin || !region_take(region, shape))
        return CL_INVALID_VALUE;
    shape->element = image->shape.element;
    *end = (struct end){.memory = image};
    for (int axis = 0; axis < 3; axis++) {
        if (!range_fits(origin[axis], region[axis], image->shape.region[axis]))
            return CL_INVALID_VALUE;
        end->origin[axis] = origin[axis];
    }
    return CL_SUCCESS;
}

static size_t row_start(const struct end *end, const struct shape *shape, size_t row)
{
    const size_t origin[3] = {end->origin[0], row % shape->region[1], row / shape->region[1]};

    return end->memory->offset + pitch_offset(end->pitch, 1, origin);
}

/* The rows of each region ascend, so one pass over both finds any that meet. */
static bool rows_meet(const struct move *move)
{
    size_t rows = move->shape.region[1] * move->shape.region[2], width = move->shape.region[0];

    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        size_t from = row_start(&move->from, &move->shape, i);
        size_t to = row_start(&move->to, &move->shape, j);

        if (from + width <= to)
            i++;
        else if (to + width <= from)
            j++;
        else
            return true;
    }
    return false;
}

cl_int regions_check_apart(const struct move *move)
{
    cl_mem from = move->from.memory, to = move->to.memory;
    bool is_exact, meet = true;

    if (!from || !to || from->root != to->root ||
        !ranges_overlap(end_range(&move->from, &move->shape, &is_exact),
                        end_range(&move->to, &move->shape, &is_exact)))
        return CL_SUCCESS;
    if (!memory_is_image(from))
        meet = rows_meet(move);
    for (int axis = 0; memory_is_image(from) && axis < 3; axis++)
        meet &= from == to &&
                move->from.origin[axis] < move->to.origin[axis] + move->shape.region[axis] &&
                move->to.origin[axis] < move->from.origin[axis] + move->shape.region[axis];
    return meet ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
}

cl_int region_check_pattern(const void *pattern, size_t pattern_size, size_t offset, size_t size)
{
    return pattern && pattern_size && pattern_size <= sizeof(cl_double16) &&
                   !(pattern_size & (pattern_size - 1)) && offset % pattern_size == 0 &&
                   size % pattern_size == 0
               ? CL_SUCCESS
               : CL_INVALID_VALUE;
}
