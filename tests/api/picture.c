#include "tests/api/picture.h"

static const char source[] =
    "#define KERNEL(name, image_type, statement) \\\n"
    "    kernel void name(global uchar4 *data, image_type image, int w, int h, int count) { \\\n"
    "        int i = get_global_id(0); \\\n"
    "        int4 at = (int4)(i % w, i / w % h, i / w / h, 0); \\\n"
    "        if (i < count) statement; \\\n"
    "    }\n"
    "#define LOAD(name, type, where) \\\n"
    "    KERNEL(name, read_only type, data[i] = convert_uchar4(read_imageui(image, where)))\n"
    "LOAD(load_1d, image1d_t, at.x)\n"
    "LOAD(load_1d_buffer, image1d_buffer_t, at.x)\n"
    "LOAD(load_1d_array, image1d_array_t, at.xy)\n"
    "LOAD(load_2d, image2d_t, at.xy)\n"
    "LOAD(load_2d_array, image2d_array_t, at)\n"
    "LOAD(load_3d, image3d_t, at)\n"
    "#define STORE(name, type, where) \\\n"
    "    KERNEL(name, write_only type, write_imageui(image, where, convert_uint4(data[i])))\n"
    "STORE(store_1d_buffer, image1d_buffer_t, at.x)\n"
    "STORE(store_1d_array, image1d_array_t, at.xy)\n"
    "STORE(store_2d, image2d_t, at.xy)\n"
    "STORE(store_2d_array, image2d_array_t, at)\n";

cl_kernel picture_kernel(const char *name, const struct picture *picture, cl_mem buffer)
{
    static cl_program program;
    if (!program)
        program = lasting_program(source, NULL);
    return WITH_ARGS(kernel_of(program, name), MEM(buffer), MEM(picture->image),
                     UINT(picture->extent[0]), UINT(picture->extent[1]),
                     UINT(picture->size / picture->pixel));
}

cl_image_desc picture_description(const struct picture *picture)
{
    cl_image_desc description = {.image_type = picture->type, .image_width = picture->extent[0]};
    switch (picture->type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        description.image_array_size = picture->extent[1];
        break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        description.image_array_size = picture->extent[2];
        description.image_height = picture->extent[1];
        break;
    case CL_MEM_OBJECT_IMAGE3D:
        description.image_depth = picture->extent[2];
        /* fall through */
    case CL_MEM_OBJECT_IMAGE2D:
        description.image_height = picture->extent[1];
        break;
    default:
        description.buffer = picture->buffer;
    }
    return description;
}

struct layout picture_layout(const struct picture *picture, const size_t origin[3])
{
    size_t row = picture->extent[0] * picture->pixel;
    return (struct layout){
        {origin[0] * picture->pixel, origin[1], origin[2]}, row, row * picture->extent[1]};
}

struct pixels picture_pixels(const struct picture *picture, const size_t region[3], size_t padding)
{
    struct pixels pixels = {.row_pitch = (region[0] + padding) * picture->pixel};
    pixels.layout.row = pixels.row_pitch;
    if (picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        pixels.layout.row = pixels.slice_pitch = pixels.row_pitch * (1 + padding);
    pixels.layout.slice = pixels.layout.row * (region[1] + padding);
    if (picture->type == CL_MEM_OBJECT_IMAGE2D_ARRAY || picture->type == CL_MEM_OBJECT_IMAGE3D)
        pixels.slice_pitch = pixels.layout.slice;
    if (padding == 0)
        pixels.row_pitch = pixels.slice_pitch = 0;
    pixels.size = pixels.layout.slice * region[2];
    pixels.data = host_random(pixels.size);
    return pixels;
}

struct picture picture_create(struct picture shape, cl_mem_flags flags, struct pixels *given)
{
    bool on_buffer = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    struct pixels pixels = picture_pixels(&shape, shape.extent, given && !on_buffer ? 3 : 0);
    struct layout whole = picture_layout(&shape, ORIGIN);
    shape.size = whole.slice * shape.extent[2];
    shape.model = host_zeros(shape.size);
    copy_box(shape.model, &whole, pixels.data, &pixels.layout, IN_BYTES(&shape, shape.extent));

    if (on_buffer)
        shape.buffer = NEW(clCreateBuffer, fx.context, flags, shape.size, pixels.data);
    cl_image_desc description = picture_description(&shape);
    description.image_row_pitch = pixels.row_pitch;
    description.image_slice_pitch = pixels.slice_pitch;
    shape.image = NEW(clCreateImage, fx.context, on_buffer ? 0 : flags, &shape.format, &description,
                      on_buffer ? NULL : pixels.data);
    if (given)
        *given = pixels;
    return shape;
}

bool pocl_cannot_copy(const struct picture *picture)
{
    return picture->buffer &&
           departs(POCL, NATIVELY, "refuses or hangs in copies of a buffer image");
}

bool nvidia_cannot_copy(const struct picture *picture)
{
    return picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY &&
           departs(NVIDIA, EVERYWHERE, "refuses copies between a 1D array and a buffer");
}

void assert_picture(cl_command_queue queue, const struct picture *picture)
{
    cl_mem copy = picture->buffer;
    if (nvidia_cannot_copy(picture)) {
        copy = empty_buffer(picture->size);
        launch(queue, picture_kernel("load_1d_array", picture, copy),
               picture->size / picture->pixel);
    } else if (!pocl_cannot_copy(picture)) {
        copy = empty_buffer(picture->size);
        OK(clEnqueueCopyImageToBuffer(queue, picture->image, copy, ORIGIN, picture->extent, 0, 0,
                                      NULL, NULL));
    }
    ASSERT_BYTES(read_by_kernel(queue, copy, picture->size), picture->model, picture->size);
    void *result = host_zeros(picture->size);
    OK(clEnqueueReadImage(queue, picture->image, CL_TRUE, ORIGIN, picture->extent, 0, 0, result, 0,
                          NULL, NULL));
    ASSERT_BYTES(result, picture->model, picture->size);
}
