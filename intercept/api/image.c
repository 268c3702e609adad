/* Entry points that create and describe images. */
#include <string.h>

#include "intercept/api/regions.h"
#include "intercept/core/runtime.h"

/* The bytes in a pixel, or 0 if OpenCL has no such format. */
static size_t pixel_size(const cl_image_format *format)
{
    static const struct {
        cl_channel_order order;
        size_t channels;
        bool has_bytes_only;
    } orders[] = {
        {CL_R, 1, false},    {CL_A, 1, false},         {CL_RG, 2, false},
        {CL_RA, 2, false},   {CL_RGBA, 4, false},      {CL_BGRA, 4, true},
        {CL_ARGB, 4, true},  {CL_ABGR, 4, true},       {CL_Rx, 2, false},
        {CL_RGx, 3, false},  {CL_INTENSITY, 1, false}, {CL_DEPTH, 1, false},
        {CL_sRGB, 3, true},  {CL_LUMINANCE, 1, false}, {CL_sRGBx, 4, true},
        {CL_sRGBA, 4, true}, {CL_sBGRA, 4, true},
    };
    static const struct {
        cl_channel_type type;
        size_t size;
    } types[] = {
        {CL_SNORM_INT8, 1},     {CL_UNORM_INT8, 1},  {CL_SIGNED_INT8, 1},  {CL_UNSIGNED_INT8, 1},
        {CL_SNORM_INT16, 2},    {CL_UNORM_INT16, 2}, {CL_SIGNED_INT16, 2}, {CL_UNSIGNED_INT16, 2},
        {CL_UNSIGNED_INT32, 4}, {CL_HALF_FLOAT, 2},  {CL_SIGNED_INT32, 4}, {CL_FLOAT, 4},
    };
    cl_channel_order order = format->image_channel_order;
    cl_channel_type type = format->image_channel_data_type;

    if (order == CL_RGB || order == CL_RGBx)
        return type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ? 2
               : type == CL_UNORM_INT_101010                            ? 4
                                                                        : 0;
    if (type == CL_UNORM_INT_101010_2)
        return order == CL_RGBA ? 4 : 0;
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        for (size_t j = 0; orders[i].order == order && j < COUNT_OF(types); j++)
            if (types[j].type == type)
                return orders[i].channels * types[j].size;
    return 0;
}

/* The device's limit on each axis of each type of image; 0 where it has no such axis. */
static const cl_device_info *axis_limits(cl_mem_object_type type)
{
    static const struct {
        cl_mem_object_type type;
        cl_device_info limits[3];
    } table[] = {
        {CL_MEM_OBJECT_IMAGE1D, {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY,
         {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
        {CL_MEM_OBJECT_IMAGE2D, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY,
         {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT,
          CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
        {CL_MEM_OBJECT_IMAGE3D,
         {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}},
    };

    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].type == type)
            return table[i].limits;
    return NULL;
}

static bool has_format(const struct bytes *formats, const cl_image_format *format)
{
    for (size_t at = 0; at + sizeof(*format) <= formats->size; at += sizeof(*format))
        if (memcmp(formats->data + at, format, sizeof(*format)) == 0)
            return true;
    return false;
}

/* The formats that every device with images has, since an image may go to any. It waits. */
static cl_int ask_formats(cl_context context, struct format_list *list)
{
    bool is_first = true;

    for (size_t i = 0; i < context->site_count; i++) {
        const struct site *site = &context->sites[i];
        struct bytes answer, kept = {0};

        if ((!context->is_direct && !device_number(site->device, CL_DEVICE_IMAGE_SUPPORT)) ||
            site->node->is_lost)
            continue;
        cl_int status = node_ask(site->node,
                                 (struct message_query){.question = QUESTION_FORMATS,
                                                        .object = site->id,
                                                        .name = list->access,
                                                        .detail = list->type},
                                 &answer);
        const cl_image_format *formats = (const void *)answer.data;
        for (size_t j = 0; j < answer.size / sizeof(*formats); j++)
            if (pixel_size(&formats[j]) && (is_first || has_format(&list->formats, &formats[j])))
                bytes_append(&kept, &formats[j], sizeof(*formats));
        bytes_fini(&answer);
        bytes_fini(&list->formats);
        list->formats = kept;
        is_first = false;
        if (status != CL_SUCCESS || kept.failed)
            return status ?: CL_OUT_OF_HOST_MEMORY;
    }
    return CL_SUCCESS;
}

static cl_int get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                          struct bytes *formats)
{
    struct format_list list = {(flags & (MEMORY_KERNEL_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE))
                                   ?: CL_MEM_READ_WRITE,
                               type,
                               {0}};

    ARRAY_EACH (known, &context->formats) {
        if (known->access == list.access && known->type == type) {
            *formats = known->formats;
            return CL_SUCCESS;
        }
    }
    cl_int status = ask_formats(context, &list);
    if (status == CL_SUCCESS && !ARRAY_PUSH(&context->formats, list))
        status = CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS)
        bytes_fini(&list.formats);
    *formats = list.formats;
    return status;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    RUNTIME_SCOPE;
    struct bytes formats;

    if (!handle_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    if (memory_check_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE, NULL) == CL_INVALID_VALUE ||
        !axis_limits(image_type) || (image_formats && !num_entries))
        return CL_INVALID_VALUE;
    cl_int status = get_formats(context, flags, image_type, &formats);
    if (status != CL_SUCCESS)
        return status;
    if (image_formats && formats.size)
        memcpy(image_formats, formats.data,
               MIN(formats.size, num_entries * sizeof(*image_formats)));
    if (num_image_formats)
        *num_image_formats = formats.size / sizeof(*image_formats);
    return CL_SUCCESS;
}

static cl_int measure(cl_context context, const cl_image_desc *layout, struct shape *shape)
{
    const cl_device_info *limits = axis_limits(layout->image_type);
    const size_t given[3] = {layout->image_width, layout->image_height, layout->image_depth};

    if (!limits || layout->num_mip_levels || layout->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    for (int axis = 0; axis < 3; axis++) {
        shape->region[axis] = limits[axis] == CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
                                  ? layout->image_array_size
                              : limits[axis] ? given[axis]
                                             : 1;
        if (!shape->region[axis])
            return CL_INVALID_IMAGE_DESCRIPTOR;
        if (limits[axis] && shape->region[axis] > context_most(context, limits[axis]))
            return CL_INVALID_IMAGE_SIZE;
    }
    return CL_SUCCESS;
}

static cl_int check_base(cl_context context, const cl_image_desc *layout, const struct shape *shape,
                         struct pitch *pitch, cl_mem_flags *flags)
{
    cl_mem base = layout->buffer;

    if (!handle_is(base, &memory_type) || base->context != context)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (memory_is_image(base)) {
        *pitch = base->host_pitch;
        if (layout->image_type != CL_MEM_OBJECT_IMAGE2D || base->type != CL_MEM_OBJECT_IMAGE2D ||
            memcmp(shape, &base->shape, sizeof(*shape)) != 0)
            return CL_INVALID_IMAGE_DESCRIPTOR;
    } else if (layout->image_type == CL_MEM_OBJECT_IMAGE2D) {
        size_t alignment = context_most(context, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);

        if (!alignment)
            return CL_INVALID_OPERATION;
        if (pitch->row % (alignment * shape->element) || pitch->slice > base->size)
            return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    } else if (layout->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER ||
               shape_size(shape) > base->size) {
        return CL_INVALID_IMAGE_DESCRIPTOR;
    }
    return memory_inherit_flags(base, flags);
}

static cl_int check_image(cl_context context, cl_mem_flags *flags, const cl_image_format *format,
                          const cl_image_desc *layout, const void *host, struct shape *shape,
                          struct pitch *pitch)
{
    cl_int status = memory_check_flags(*flags, host);
    struct bytes formats;

    if (!context_most(context, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    if (status != CL_SUCCESS)
        return status;
    shape->element = format ? pixel_size(format) : 0;
    if (!shape->element)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    status = layout ? measure(context, layout, shape) : CL_INVALID_IMAGE_DESCRIPTOR;
    if (status != CL_SUCCESS)
        return status;

    bool has_slices = axis_limits(layout->image_type)[2];
    *pitch = (struct pitch){layout->image_row_pitch, has_slices ? layout->image_slice_pitch : 0};
    if (layout->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY && layout->image_slice_pitch) {
        if (layout->image_slice_pitch < pitch->row)
            return CL_INVALID_IMAGE_DESCRIPTOR;
        pitch->row = layout->image_slice_pitch;
    }
    if ((!host && !layout->buffer && (pitch->row || pitch->slice)) ||
        !region_fill_pitch(shape, pitch) || pitch->row % shape->element ||
        pitch->slice % pitch->row)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (layout->buffer || layout->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        status = check_base(context, layout, shape, pitch, flags);
    status = status ?: get_formats(context, *flags, layout->image_type, &formats);
    if (status != CL_SUCCESS)
        return status;
    if (!has_format(&formats, format))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    return pitch->slice > SIZE_MAX / 2 / shape->region[2] ? CL_INVALID_IMAGE_SIZE : CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    struct shape shape;
    struct pitch pitch;

    if (!handle_is(context, &context_type))
        return handle_return(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (properties && *properties)
        return handle_return(NULL, CL_INVALID_PROPERTY, errcode_ret);
    cl_int status =
        check_image(context, &flags, image_format, image_desc, host_ptr, &shape, &pitch);
    if (status != CL_SUCCESS)
        return handle_return(NULL, status, errcode_ret);

    cl_mem base = image_desc->buffer;
    cl_mem image =
        memory_create(context, image_desc->image_type, flags ?: CL_MEM_READ_WRITE, base, 0);
    if (image) {
        image->has_property_list = properties;
        image->size = pitch.slice * shape.region[2];
        image->shape = shape;
        image->host_pitch = pitch;
        image->format = *image_format;
        image->layout = *image_desc;
        status = memory_open(image, base ? base->host_pointer : host_ptr);
    }
    return handle_return(image, status, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    return clCreateImageWithProperties(context, NULL, flags, image_format, image_desc, host_ptr,
                                       errcode_ret);
}

/* The functions of OpenCL 1.1 have no descriptor to blame. */
static cl_mem create_old(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                         cl_image_desc layout, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = clCreateImage(context, flags, format, &layout, host_ptr, errcode_ret);

    if (errcode_ret && *errcode_ret == CL_INVALID_IMAGE_DESCRIPTOR)
        *errcode_ret = CL_INVALID_IMAGE_SIZE;
    return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    return create_old(context, flags, image_format,
                      (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D,
                                      .image_width = image_width,
                                      .image_height = image_height,
                                      .image_row_pitch = image_row_pitch},
                      host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    return create_old(context, flags, image_format,
                      (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE3D,
                                      .image_width = image_width,
                                      .image_height = image_height,
                                      .image_depth = image_depth > 1 ? image_depth : 0,
                                      .image_row_pitch = image_row_pitch,
                                      .image_slice_pitch = image_slice_pitch},
                      host_ptr, errcode_ret);
}

/* The extent along the axis that a limit is for, or 0 if the image has no such axis. */
static size_t extent(cl_mem image, int axis, bool is_array)
{
    cl_device_info limit = axis_limits(image->type)[axis];

    return limit && (limit == CL_DEVICE_IMAGE_MAX_ARRAY_SIZE) == is_array
               ? image->shape.region[axis]
               : 0;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(image, &memory_type) || !memory_is_image(image))
        return CL_INVALID_MEM_OBJECT;
    switch (param_name) {
    case CL_IMAGE_FORMAT:
        return info_bytes(info, &image->format, sizeof(image->format));
    case CL_IMAGE_ELEMENT_SIZE:
        return INFO_VALUE(info, size_t, image->shape.element);
    case CL_IMAGE_ROW_PITCH:
        return INFO_VALUE(info, size_t,
                          image->layout.image_row_pitch ?: shape_packed(&image->shape).row);
    case CL_IMAGE_SLICE_PITCH:
        return INFO_VALUE(info, size_t, pitch_between_layers(image->host_pitch, image->type));
    case CL_IMAGE_WIDTH:
        return INFO_VALUE(info, size_t, extent(image, 0, false));
    case CL_IMAGE_HEIGHT:
        return INFO_VALUE(info, size_t, extent(image, 1, false));
    case CL_IMAGE_DEPTH:
        return INFO_VALUE(info, size_t, extent(image, 2, false));
    case CL_IMAGE_ARRAY_SIZE:
        return INFO_VALUE(info, size_t, extent(image, 1, true) + extent(image, 2, true));
    case CL_IMAGE_BUFFER:
        return INFO_VALUE(info, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return INFO_VALUE(info, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}
