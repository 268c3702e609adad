/* Entry points that read, write, copy, fill and map buffers. */
#include "intercept/api/regions.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/map.h"

static cl_int move_linear(const struct order *order, cl_mem buffer, size_t offset, size_t size,
                          const void *host, bool is_write)
{
    RUNTIME_SCOPE;
    struct move move = {.shape = shape_linear(size)};
    cl_int status = order_check(order)
                        ?: region_of_buffer(order, buffer, offset, &move.shape,
                                            is_write ? &move.to : &move.from);

    if (status != CL_SUCCESS)
        return status;
    if (!host)
        return CL_INVALID_VALUE;
    *(is_write ? &move.from : &move.to) =
        (struct end){.host = (char *)host, .pitch = shape_packed(&move.shape)};
    return move_enqueue(order, &move);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    return move_linear(&ORDER(CL_COMMAND_READ_BUFFER, blocking_read), buffer, offset, size, ptr,
                       false);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    return move_linear(&ORDER(CL_COMMAND_WRITE_BUFFER, blocking_write), buffer, offset, size, ptr,
                       true);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_COPY_BUFFER, CL_FALSE);
    struct move move = {.shape = shape_linear(size)};

    return order_check(&order)
               ?: region_of_buffer(&order, src_buffer, src_offset, &move.shape, &move.from)
               ?: region_of_buffer(&order, dst_buffer, dst_offset, &move.shape, &move.to)
               ?: regions_check_apart(&move)
               ?: move_enqueue(&order, &move);
}

/* One side of a rectangular transfer, as the program gave it. */
struct rect {
    cl_mem buffer;
    const void *host;
    const size_t *origin;
    struct pitch pitch;
};

static cl_int check_rect(const struct order *order, const struct rect *rect, bool is_host,
                         const struct shape *shape, struct end *end)
{
    struct pitch pitch = rect->pitch;
    size_t offset, limit;
    cl_int status = is_host ? CL_SUCCESS : move_check_memory(order, rect->buffer, false);

    if (status != CL_SUCCESS)
        return status;
    if (!rect->origin || (is_host && !rect->host) || !region_fill_pitch(shape, &pitch) ||
        pitch.slice % pitch.row || !region_bounds(shape, rect->origin, pitch, &offset, &limit) ||
        (!is_host && limit > rect->buffer->size))
        return CL_INVALID_VALUE;
    *end = is_host ? (struct end){.host = (char *)rect->host + offset, .pitch = pitch}
                   : (struct end){.memory = rect->buffer, .origin = {offset}, .pitch = pitch};
    return CL_SUCCESS;
}

static cl_int move_rect(const struct order *order, struct rect from, struct rect to,
                        const size_t *region)
{
    RUNTIME_SCOPE;
    struct move move = {.shape.element = 1};
    cl_int status = order_check(order);

    if (status == CL_SUCCESS && !region_take(region, &move.shape))
        status = CL_INVALID_VALUE;
    status = status
                 ?: check_rect(order, &from, order->type == CL_COMMAND_WRITE_BUFFER_RECT,
                               &move.shape, &move.from)
                 ?: check_rect(order, &to, order->type == CL_COMMAND_READ_BUFFER_RECT, &move.shape,
                               &move.to);
    if (status != CL_SUCCESS)
        return status;
    if (from.buffer == to.buffer && move.from.pitch.row != move.to.pitch.row &&
        move.from.pitch.slice != move.to.pitch.slice)
        return CL_INVALID_VALUE;

    size_t size = shape_size(&move.shape);
    if (shape_span(&move.shape, move.from.pitch) == size &&
        shape_span(&move.shape, move.to.pitch) == size) {
        move.shape = shape_linear(size);
        move.from.pitch = move.to.pitch = shape_packed(&move.shape);
    }
    return regions_check_apart(&move) ?: move_enqueue(order, &move);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    return move_rect(
        &ORDER(CL_COMMAND_READ_BUFFER_RECT, blocking_read),
        (struct rect){buffer, NULL, buffer_origin, {buffer_row_pitch, buffer_slice_pitch}},
        (struct rect){NULL, ptr, host_origin, {host_row_pitch, host_slice_pitch}}, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    return move_rect(
        &ORDER(CL_COMMAND_WRITE_BUFFER_RECT, blocking_write),
        (struct rect){NULL, ptr, host_origin, {host_row_pitch, host_slice_pitch}},
        (struct rect){buffer, NULL, buffer_origin, {buffer_row_pitch, buffer_slice_pitch}}, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    return move_rect(&ORDER(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE),
                     (struct rect){src_buffer, NULL, src_origin, {src_row_pitch, src_slice_pitch}},
                     (struct rect){dst_buffer, NULL, dst_origin, {dst_row_pitch, dst_slice_pitch}},
                     region);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_FILL_BUFFER, CL_FALSE);
    struct shape shape = shape_linear(size);
    struct end end;

    return order_check(&order)
               ?: region_of_buffer(&order, buffer, offset, &shape, &end)
               ?: region_check_pattern(pattern, pattern_size, offset, size)
               ?: move_fill(&order, &end, &shape, pattern, pattern_size);
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_MAP_BUFFER, blocking_map);
    struct shape shape = shape_linear(size);
    struct mapped mapped = {0};
    struct end end;
    cl_int status = order_check(&order) ?: region_of_buffer(&order, buffer, offset, &shape, &end);

    if (status == CL_SUCCESS)
        status = size ? map_enqueue(&order, &end, &shape, map_flags, &mapped) : CL_INVALID_VALUE;
    if (errcode_ret)
        *errcode_ret = status;
    return status == CL_SUCCESS ? mapped.pointer : NULL;
}
