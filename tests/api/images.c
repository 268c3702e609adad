/* Images of every kind. */
#include "tests/api/picture.h"

#define IMAGE_INFO(type, picture, name) INFO(type, clGetImageInfo, (picture)->image, name)

static const struct sample {
    const char *name;
    struct picture shape;
    const char *load, *store; /* kernels, where there is one */
} samples[] = {
    {"1D", SHAPE(IMAGE1D, 301, 1, 1, RGBA8), "load_1d", NULL},
    {"1D buffer", SHAPE(IMAGE1D_BUFFER, 5001, 1, 1, RGBA8), "load_1d_buffer", "store_1d_buffer"},
    {"1D array", SHAPE(IMAGE1D_ARRAY, 37, 9, 1, RGBA8), "load_1d_array", "store_1d_array"},
    {"2D", SHAPE(IMAGE2D, 322, 242, 1, RGBA8), "load_2d", "store_2d"},
    {"2D array", SHAPE(IMAGE2D_ARRAY, 21, 13, 6, RGBA8), "load_2d_array", "store_2d_array"},
    {"3D", SHAPE(IMAGE3D, 19, 11, 7, RGBA8), "load_3d", NULL},
    {"2D of bytes", SHAPE(IMAGE2D, 161, 121, 1, {CL_R, CL_UNSIGNED_INT8}, 1), NULL, NULL},
    {"3D with slices over 1 MiB", SHAPE(IMAGE3D, 331, 211, 2, {CL_RGBA, CL_UNSIGNED_INT32}, 16),
     NULL, NULL},
};

static const struct sample *sample;

/* A region that keeps clear of the edges wherever the image is thick enough. */
static size_t origin[3], region[3];

static void for_each_sample(void (*check)(struct picture *))
{
    need_images();
    for (sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        in_case("%s", sample->name);
        for (int axis = 0; axis < 3; axis++) {
            size_t extent = sample->shape.extent[axis];
            origin[axis] = extent > 4 ? 2 : 0;
            region[axis] = extent > 4 ? extent - 3 : extent;
        }
        struct picture picture = picture_create(sample->shape, CL_MEM_COPY_HOST_PTR, NULL);
        check(&picture);
        release_kept();
    }
}

/* Leaves the only current copy on the queue's device. */
static void repaint(cl_command_queue queue, struct picture *picture)
{
    random_fill(picture->model, picture->size);
    cl_mem from = device_buffer(queue, picture->model, picture->size);
    if (nvidia_cannot_copy(picture))
        launch(queue, picture_kernel("store_1d_array", picture, from),
               picture->size / picture->pixel);
    else
        OK(clEnqueueCopyBufferToImage(queue, from, picture->image, 0, ORIGIN, picture->extent, 0,
                                      NULL, NULL));
    OK(clFinish(queue));
}

static bool pocl_misplaces_layers(const struct picture *picture)
{
    return picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY &&
           departs(POCL, NATIVELY,
                   "steps through a 1D array by the row pitch, not the slice pitch");
}

static void check_queries(struct picture *picture)
{
    cl_image_desc expected = picture_description(picture);
    cl_image_format format = IMAGE_INFO(cl_image_format, picture, CL_IMAGE_FORMAT);
    assert_memory_equal(&format, &picture->format, sizeof format);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_ELEMENT_SIZE), picture->pixel);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_WIDTH), expected.image_width);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_HEIGHT), expected.image_height);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_DEPTH), expected.image_depth);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_ARRAY_SIZE), expected.image_array_size);
    assert_ptr_equal(IMAGE_INFO(cl_mem, picture, CL_IMAGE_BUFFER), picture->buffer);
    assert_int_equal(IMAGE_INFO(cl_uint, picture, CL_IMAGE_NUM_MIP_LEVELS), 0);
    assert_int_equal(IMAGE_INFO(cl_uint, picture, CL_IMAGE_NUM_SAMPLES), 0);
    assert_true(IMAGE_INFO(size_t, picture, CL_IMAGE_ROW_PITCH) >=
                picture->extent[0] * picture->pixel);
    assert_int_equal(INFO(cl_mem_object_type, clGetMemObjectInfo, picture->image, CL_MEM_TYPE),
                     picture->type);
    assert_true(INFO(size_t, clGetMemObjectInfo, picture->image, CL_MEM_SIZE) >= picture->size);
    assert_int_equal(IMAGE_INFO(size_t, picture, CL_IMAGE_SLICE_PITCH) != 0,
                     expected.image_depth || expected.image_array_size);
}

static void images_answer_their_queries(void)
{
    for_each_sample(check_queries);
}

static void check_creation(struct picture *shape)
{
    if (pocl_misplaces_layers(shape))
        return;
    struct pixels given;
    struct picture copied = picture_create(*shape, CL_MEM_COPY_HOST_PTR, &given);
    memset(given.data, 0, given.size);
    assert_picture(fx.queue, &copied);
    if (shape->extent[2] > 1 &&
        departs(NVIDIA, IN_PROCESS, "ignores the slice pitch of host memory that an image uses"))
        return;
    struct picture used = picture_create(*shape, CL_MEM_USE_HOST_PTR, &given);
    assert_picture(fx.queue, &used);
}

static void creation_honours_host_pitches(void)
{
    for_each_sample(check_creation);
}

static void check_write(struct picture *picture)
{
    struct layout inside = picture_layout(picture, origin);
    repaint(fx.other, picture);
    for (size_t padding = 0; padding < (pocl_misplaces_layers(picture) ? 1 : 3); padding++) {
        struct pixels host = picture_pixels(picture, region, padding);
        OK(clEnqueueWriteImage(fx.queue, picture->image, padding % 2, origin, region,
                               host.row_pitch, host.slice_pitch, host.data, 0, NULL, NULL));
        copy_box(picture->model, &inside, host.data, &host.layout, IN_BYTES(picture, region));
        assert_picture(fx.queue, picture);
    }
}

static void writes_honour_pitches_and_change_only_their_region(void)
{
    for_each_sample(check_write);
}

static void check_read(struct picture *picture)
{
    struct layout inside = picture_layout(picture, origin);
    for (size_t padding = 0; padding < (pocl_misplaces_layers(picture) ? 1 : 3); padding++) {
        repaint(padding % 2 ? fx.queue : fx.other, picture);
        struct pixels host = picture_pixels(picture, region, padding);
        char *expected = host_copy(host.data, host.size);
        OK(clEnqueueReadImage(fx.queue, picture->image, CL_TRUE, origin, region, host.row_pitch,
                              host.slice_pitch, host.data, 0, NULL, NULL));
        copy_box(expected, &host.layout, picture->model, &inside, IN_BYTES(picture, region));
        ASSERT_BYTES(host.data, expected, host.size);
    }
}

static void reads_honour_pitches_and_spare_padding(void)
{
    for_each_sample(check_read);
}

static void check_copy(struct picture *to)
{
    if (pocl_cannot_copy(to))
        return;
    struct picture from = picture_create(sample->shape, CL_MEM_COPY_HOST_PTR, NULL);
    repaint(fx.other, &from);
    OK(clEnqueueCopyImage(fx.queue, from.image, to->image, ORIGIN, origin, region, 0, NULL, NULL));
    struct layout inside = picture_layout(to, origin), corner = picture_layout(&from, ORIGIN);
    copy_box(to->model, &inside, from.model, &corner, IN_BYTES(to, region));
    assert_picture(fx.queue, to);
}

static void copies_change_only_their_region(void)
{
    for_each_sample(check_copy);
}

static void check_copy_across_kinds(struct picture *from)
{
    if (pocl_cannot_copy(from))
        return;
    struct picture to = {.type = CL_MEM_OBJECT_IMAGE3D, {12, 4, 3}, from->format, from->pixel};
    to = picture_create(to, CL_MEM_COPY_HOST_PTR, NULL);
    const size_t *line = XYZ(9, 1, 1), *target = XYZ(1, 2, 1);
    OK(clEnqueueCopyImage(fx.queue, from->image, to.image, origin, target, line, 0, NULL, NULL));
    struct layout source = picture_layout(from, origin), inside = picture_layout(&to, target);
    copy_box(to.model, &inside, from->model, &source, IN_BYTES(from, line));
    assert_picture(fx.queue, &to);
}

static void copies_cross_from_one_kind_to_another(void)
{
    for_each_sample(check_copy_across_kinds);
}

static void check_buffer_copies(struct picture *picture)
{
    if (pocl_cannot_copy(picture) || nvidia_cannot_copy(picture))
        return;
    struct pixels packed = picture_pixels(picture, region, 0);
    size_t offset = 3 * picture->pixel, size = packed.size + 2 * offset;
    char *model = host_random(size);
    cl_mem buffer = device_buffer(fx.other, model, size);
    struct layout inside = picture_layout(picture, origin),
                  corner = picture_layout(picture, ORIGIN);

    OK(clEnqueueCopyBufferToImage(fx.queue, buffer, picture->image, offset, origin, region, 0, NULL,
                                  NULL));
    copy_box(picture->model, &inside, model + offset, &packed.layout, IN_BYTES(picture, region));
    assert_picture(fx.queue, picture);

    OK(clEnqueueCopyImageToBuffer(fx.other, picture->image, buffer, ORIGIN, region, offset, 0, NULL,
                                  NULL));
    copy_box(model + offset, &packed.layout, picture->model, &corner, IN_BYTES(picture, region));
    ASSERT_BUFFER(fx.other, buffer, model, size);
}

static void regions_move_to_and_from_buffers(void)
{
    for_each_sample(check_buffer_copies);
}

static void check_fill(struct picture *picture)
{
    if (picture->buffer && departs(POCL_TO_5, EVERYWHERE, "crashes in a fill of a buffer image"))
        return;
    const cl_uint color[4] = {11, 22, 33, 44};
    const cl_uchar narrow[4] = {11, 22, 33, 44};
    OK(clEnqueueFillImage(fx.queue, picture->image, color, origin, region, 0, NULL, NULL));
    struct pixels filled = picture_pixels(picture, region, 0);
    fill_model(filled.data, filled.size, picture->pixel > 4 ? (const void *)color : narrow,
               picture->pixel);
    struct layout inside = picture_layout(picture, origin);
    copy_box(picture->model, &inside, filled.data, &filled.layout, IN_BYTES(picture, region));
    assert_picture(fx.queue, picture);
}

static void fills_change_only_their_region(void)
{
    for_each_sample(check_fill);
}

static void fill_converts_its_colour_to_the_format(void)
{
    need_images();
    struct picture picture = SHAPE(IMAGE2D, 5, 3, 1, {CL_BGRA, CL_UNORM_INT8}, 4);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    OK(clEnqueueFillImage(fx.queue, picture.image, (cl_float[]){1, 0.2F, 0, 2}, ORIGIN,
                          picture.extent, 0, NULL, NULL));
    fill_model(picture.model, picture.size, (cl_uchar[]){0, 51, 255, 255}, 4);
    assert_picture(fx.queue, &picture);
}

/* Maps the region, checks and changes it, and returns where it was. */
static char *check_map_with(struct picture *picture, cl_map_flags flags, struct layout *mapping)
{
    repaint(fx.other, picture);
    *mapping = (struct layout){0};
    char *mapped = CREATE(clEnqueueMapImage, fx.queue, picture->image, CL_TRUE, flags, origin,
                          region, &mapping->row, &mapping->slice, 0, NULL, NULL);
    if (picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        mapping->row = mapping->slice;
    const size_t *bytes = IN_BYTES(picture, region);
    struct layout inside = picture_layout(picture, origin);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        char *seen = host_copy(picture->model, picture->size);
        copy_box(seen, &inside, mapped, mapping, bytes);
        ASSERT_BYTES(seen, picture->model, picture->size);
    }
    if (flags != CL_MAP_READ) {
        struct pixels fresh = picture_pixels(picture, region, 0);
        copy_box(mapped, mapping, fresh.data, &fresh.layout, bytes);
        copy_box(picture->model, &inside, fresh.data, &fresh.layout, bytes);
    }
    OK(clEnqueueUnmapMemObject(fx.queue, picture->image, mapped, 0, NULL, NULL));
    assert_picture(fx.queue, picture);
    return mapped;
}

static void check_maps(struct picture *picture)
{
    struct layout mapping;
    check_map_with(picture, CL_MAP_READ, &mapping);
    check_map_with(picture, CL_MAP_WRITE, &mapping);
    check_map_with(picture, CL_MAP_WRITE_INVALIDATE_REGION, &mapping);
}

static void maps_show_and_change_their_region(void)
{
    for_each_sample(check_maps);
}

static void check_map_in_place(struct picture *shape)
{
    if (pocl_misplaces_layers(shape))
        return;
    struct pixels given;
    struct picture picture = picture_create(*shape, CL_MEM_USE_HOST_PTR, &given);
    struct layout mapping;
    char *mapped = check_map_with(&picture, CL_MAP_READ | CL_MAP_WRITE, &mapping);
    if (departs(NVIDIA, IN_PROCESS, "maps an image apart from the program's memory"))
        return;
    if (picture.extent[1] > 1)
        assert_int_equal(mapping.row, given.layout.row);
    assert_ptr_equal(mapped, given.data + origin[0] * picture.pixel +
                                 layout_offset(&given.layout, origin[1], origin[2]));
}

static void maps_of_used_host_memory_keep_its_address_and_pitches(void)
{
    for_each_sample(check_map_in_place);
}

static void check_kernels(struct picture *picture)
{
    size_t count = picture->size / picture->pixel;
    if (sample->store) {
        random_fill(picture->model, picture->size);
        cl_mem from = buffer_from(picture->model, picture->size);
        launch(fx.other, picture_kernel(sample->store, picture, from), count);
        OK(clFinish(fx.other));
    }
    if (sample->load) {
        cl_mem to = empty_buffer(picture->size);
        launch(fx.queue, picture_kernel(sample->load, picture, to), count);
        ASSERT_BYTES(read_buffer(fx.queue, to, picture->size), picture->model, picture->size);
        assert_picture(fx.queue, picture);
    }
}

static void kernels_read_and_write_images(void)
{
    for_each_sample(check_kernels);
}

static void buffer_image_shares_its_buffers_bytes(void)
{
    need_images();
    struct picture picture = SHAPE(IMAGE1D_BUFFER, 1000, 1, 1, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    assert_ptr_equal(INFO(cl_mem, clGetMemObjectInfo, picture.image, CL_MEM_ASSOCIATED_MEMOBJECT),
                     picture.buffer);
    repaint(fx.other, &picture);
    advance(fx.queue, picture.buffer, picture.model, 1000, 1);
    ASSERT_BUFFER(fx.queue, picture.buffer, picture.model, picture.size);
    release_now(picture.buffer);
    assert_picture(fx.other, &picture);
}

static void flat_image_over_a_buffer_honours_its_row_pitch(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        need(has_extension(fx.devices[i], "cl_khr_image2d_from_buffer"), "2D images of buffers");
    struct picture picture = SHAPE(IMAGE2D, 30, 7, 1, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    size_t pitch = align_up(31, DEVICE_INFO(cl_uint, CL_DEVICE_IMAGE_PITCH_ALIGNMENT)) * 4;
    char *padded = host_random(7 * pitch);
    cl_image_desc description = picture_description(&picture);
    description.image_row_pitch = pitch;
    description.buffer = device_buffer(fx.other, padded, 7 * pitch);
    picture.image = NEW(clCreateImage, fx.context, 0, &picture.format, &description, NULL);
    struct layout rows = {.row = pitch}, whole = picture_layout(&picture, ORIGIN);
    copy_box(picture.model, &whole, padded, &rows, IN_BYTES(&picture, picture.extent));
    assert_picture(fx.queue, &picture);
}

static void every_listed_format_makes_an_image(void)
{
    need_images();
    cl_image_format formats[256];
    cl_uint count = 0;
    OK(clGetSupportedImageFormats(fx.context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D,
                                  COUNT_OF(formats), formats, &count));
    assert_in_range(count, 11, COUNT_OF(formats)); /* the specification's least */
    for (cl_uint i = 0; i < count; i++) {
        in_case("order %#x, type %#x", formats[i].image_channel_order,
                formats[i].image_channel_data_type);
        struct picture picture = SHAPE(IMAGE2D, 6, 3, 1, formats[i], 0);
        cl_image_desc description = picture_description(&picture);
        picture.image = NEW(clCreateImageWithProperties, fx.context, NULL, CL_MEM_READ_ONLY,
                            &formats[i], &description, NULL);
        picture.pixel = IMAGE_INFO(size_t, &picture, CL_IMAGE_ELEMENT_SIZE);
        picture.size = picture.pixel * 6 * 3;
        picture.model = host_zeros(picture.size);
        repaint(fx.queue, &picture);
        assert_picture(fx.queue, &picture);
    }
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(images_answer_their_queries),
        TEST(creation_honours_host_pitches),
        TEST(writes_honour_pitches_and_change_only_their_region),
        TEST(reads_honour_pitches_and_spare_padding),
        TEST(copies_change_only_their_region),
        TEST(copies_cross_from_one_kind_to_another),
        TEST(regions_move_to_and_from_buffers),
        TEST(fills_change_only_their_region),
        TEST(fill_converts_its_colour_to_the_format),
        TEST(maps_show_and_change_their_region),
        TEST(maps_of_used_host_memory_keep_its_address_and_pitches),
        TEST(kernels_read_and_write_images),
        TEST(buffer_image_shares_its_buffers_bytes),
        TEST(flat_image_over_a_buffer_honours_its_row_pitch),
        TEST(every_listed_format_makes_an_image),
    };
    return RUN_TESTS(tests, argc, argv);
}
