/* Entry points that read, write, copy, fill and map images. */
#include <string.h>

#include "intercept/api/regions.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/map.h"

static cl_int move_host(const struct order *order, cl_mem image, const size_t *origin,
                        const size_t *region, struct pitch pitch, const void *host)
{
    RUNTIME_SCOPE;
    bool is_write = order->type == CL_COMMAND_WRITE_IMAGE;
    struct move move = {0};
    cl_int status = order_check(order)
                        ?: region_of_image(order, image, origin, region, &move.shape,
                                           is_write ? &move.to : &move.from);

    if (status != CL_SUCCESS)
        return status;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        pitch = (struct pitch){pitch.slice ?: pitch.row, 0};
    /* The specification forbids a slice pitch where there are no slices, and drivers ignore it. */
    if (move.shape.region[2] == 1)
        pitch.slice = 0;
    if (!host || !region_fill_pitch(&move.shape, &pitch))
        return CL_INVALID_VALUE;
    *(is_write ? &move.from : &move.to) = (struct end){.host = (char *)host, .pitch = pitch};
    return move_enqueue(order, &move);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    return move_host(&ORDER(CL_COMMAND_READ_IMAGE, blocking_read), image, origin, region,
                     (struct pitch){row_pitch, slice_pitch}, ptr);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    return move_host(&ORDER(CL_COMMAND_WRITE_IMAGE, blocking_write), image, origin, region,
                     (struct pitch){input_row_pitch, input_slice_pitch}, ptr);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_COPY_IMAGE, CL_FALSE);
    struct move move = {0};
    cl_int status = order_check(&order)
                        ?: region_of_image(&order, src_image, src_origin, region, &move.shape, &move.from)
                        ?: region_of_image(&order, dst_image, dst_origin, region, &move.shape, &move.to);

    if (status != CL_SUCCESS)
        return status;
    if (memcmp(&src_image->format, &dst_image->format, sizeof(cl_image_format)) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;
    return regions_check_apart(&move) ?: move_enqueue(&order, &move);
}

static cl_int move_buffer(const struct order *order, cl_mem image, const size_t *origin,
                          const size_t *region, cl_mem buffer, size_t offset)
{
    RUNTIME_SCOPE;
    bool is_write = order->type == CL_COMMAND_COPY_BUFFER_TO_IMAGE;
    struct move move = {0};
    cl_int status =
        order_check(order)
            ?: region_of_image(order, image, origin, region, &move.shape, is_write ? &move.to : &move.from)
            ?: region_of_buffer(order, buffer, offset, &move.shape, is_write ? &move.from : &move.to);

    if (status != CL_SUCCESS)
        return status;
    return image->parent == buffer ? CL_INVALID_MEM_OBJECT : move_enqueue(order, &move);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    return move_buffer(&ORDER(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE), src_image, src_origin,
                       region, dst_buffer, dst_offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    return move_buffer(&ORDER(CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE), dst_image, dst_origin,
                       region, src_buffer, src_offset);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_FILL_IMAGE, CL_FALSE);
    struct shape shape;
    struct end end;
    cl_int status =
        order_check(&order) ?: region_of_image(&order, image, origin, region, &shape, &end);

    if (status != CL_SUCCESS)
        return status;
    if (!fill_color)
        return CL_INVALID_VALUE;
    return move_fill(&order, &end, &shape, fill_color,
                     image->format.image_channel_order == CL_DEPTH ? sizeof(cl_float)
                                                                   : sizeof(cl_uint4));
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_MAP_IMAGE, blocking_map);
    struct mapped mapped = {0};
    struct shape shape;
    struct end end;
    cl_int status =
        order_check(&order) ?: region_of_image(&order, image, origin, region, &shape, &end);

    if (status == CL_SUCCESS &&
        (!image_row_pitch ||
         (!image_slice_pitch && pitch_between_layers(image->host_pitch, image->type))))
        status = CL_INVALID_VALUE;
    status = status ?: map_enqueue(&order, &end, &shape, map_flags, &mapped);
    if (errcode_ret)
        *errcode_ret = status;
    if (status != CL_SUCCESS)
        return NULL;
    *image_row_pitch = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY
                           ? MIN(memory_row_pitch(image), mapped.pitch.row)
                           : mapped.pitch.row;
    if (image_slice_pitch)
        *image_slice_pitch = pitch_between_layers(mapped.pitch, image->type);
    return mapped.pointer;
}
