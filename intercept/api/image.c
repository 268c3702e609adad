/* Entry points that create and describe images. */
#include <string.h>

#include "intercept/api/regions.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/formats.h"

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

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    RUNTIME_SCOPE;
    const struct format_list *list;

    if (!handle_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    if (memory_check_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE, NULL) == CL_INVALID_VALUE ||
        !axis_limits(image_type) || (image_formats && !num_entries))
        return CL_INVALID_VALUE;
    cl_int status = formats_get(context, flags, image_type, &list);
    if (status != CL_SUCCESS)
        return status;
    const struct bytes formats = list->all;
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

    if (!context_most(context, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    if (status != CL_SUCCESS)
        return status;
    shape->element = format ? format_pixel_size(format) : 0;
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
    /* Pitches with nothing to describe are an error, but one that drivers overlook. */
    if (!host && !layout->buffer)
        *pitch = (struct pitch){0};
    if (!region_fill_pitch(shape, pitch) || pitch->row % shape->element ||
        pitch->slice % pitch->row)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (layout->buffer || layout->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        status = check_base(context, layout, shape, pitch, flags);
    if (status != CL_SUCCESS)
        return status;
    return pitch->slice > SIZE_MAX / 2 / shape->region[2] ? CL_INVALID_IMAGE_SIZE : CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    const struct format_list *formats = NULL;
    struct shape shape;
    struct pitch pitch;

    if (!handle_is(context, &context_type))
        return handle_return(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (properties && *properties)
        return handle_return(NULL, CL_INVALID_PROPERTY, errcode_ret);
    cl_int status = check_image(context, &flags, image_format, image_desc, host_ptr, &shape, &pitch)
                        ?: formats_get(context, flags, image_desc->image_type, &formats);
    if (status == CL_SUCCESS && !formats_contain(&formats->all, image_format))
        status = CL_IMAGE_FORMAT_NOT_SUPPORTED;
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
        image->formats = formats;
        image->layout = *image_desc;
        if (!host_ptr && !base)
            image->layout.image_row_pitch = image->layout.image_slice_pitch = 0;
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
        return INFO_VALUE(info, size_t, memory_row_pitch(image));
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
