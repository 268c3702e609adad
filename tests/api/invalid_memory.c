/* Bad flags, sizes, offsets and pitches. A refused command must leave its objects as they were. */
#include "tests/api/picture.h"

enum {
    SIZE = 4096
};

static char host[4 * SIZE];

static void bad_buffers_are_not_created(void)
{
    static const struct {
        cl_int code;
        cl_mem_flags flags;
        size_t size;
        void *host;
    } cases[] = {
        {CL_INVALID_BUFFER_SIZE, 0, 0, NULL},
        {CL_INVALID_BUFFER_SIZE, 0, SIZE_MAX, NULL},
        {CL_INVALID_HOST_PTR, CL_MEM_COPY_HOST_PTR, 8, NULL},
        {CL_INVALID_HOST_PTR, CL_MEM_USE_HOST_PTR, 8, NULL},
        {CL_INVALID_HOST_PTR, CL_MEM_READ_WRITE, 8, host},
        {CL_INVALID_VALUE, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, NULL},
        {CL_INVALID_VALUE, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 8, host},
        {CL_INVALID_VALUE, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 8, host},
        {CL_INVALID_VALUE, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 8, NULL},
        {CL_INVALID_VALUE, 1ULL << 50, 8, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("row %zu", i);
        REFUSES(cases[i].code, clCreateBuffer, fx.context, cases[i].flags, cases[i].size,
                cases[i].host);
    }
    REFUSES(CL_INVALID_PROPERTY, clCreateBufferWithProperties, fx.context,
            ((cl_mem_properties[]){0x0BAD, 1, 0}), 0, 8, NULL);
    assert_queue_works(fx.queue);
}

static void buffer_past_the_stated_limit_gets_the_drivers_verdict(void)
{
    size_t most = 0;
    for (cl_uint i = 0; i < fx.device_count; i++)
        most =
            MAX(most, INFO(cl_ulong, clGetDeviceInfo, fx.devices[i], CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    if (runs_on(NVIDIA))
        NEW(clCreateBuffer, fx.context, 0, most + 1, NULL);
    else
        REFUSES(CL_INVALID_BUFFER_SIZE, clCreateBuffer, fx.context, 0, most + 1, NULL);
}

static void refuse_part(cl_int code, cl_mem parent, cl_mem_flags flags, size_t origin, size_t size)
{
    in_case("flags %#lx, %zu bytes at %zu", (unsigned long)flags, size, origin);
    cl_buffer_region region = {origin, size};
    REFUSES(code, clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

static void bad_sub_buffers_are_not_created(void)
{
    cl_mem parent =
        NEW(clCreateBuffer, fx.context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, SIZE, NULL);
    refuse_part(CL_INVALID_BUFFER_SIZE, parent, 0, 0, 0);
    refuse_part(CL_INVALID_VALUE, parent, 0, 0, SIZE + 1);
    refuse_part(CL_INVALID_VALUE, parent, 0, SIZE, 1);
    refuse_part(CL_MISALIGNED_SUB_BUFFER_OFFSET, parent, 0, 1, 8);
    refuse_part(CL_INVALID_VALUE, parent, CL_MEM_READ_WRITE, 0, 8);
    refuse_part(CL_INVALID_VALUE, parent, CL_MEM_HOST_WRITE_ONLY, 0, 8);
    refuse_part(CL_INVALID_VALUE, parent, CL_MEM_ALLOC_HOST_PTR, 0, 8);
    refuse_part(CL_INVALID_MEM_OBJECT, sub_buffer(parent, 0, 0, 64), 0, 0, 8);
    REFUSES(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL);
    if (!departs(POCL, NATIVELY, "lets origin + size wrap"))
        refuse_part(CL_INVALID_VALUE, parent, 0, SIZE / 2, SIZE_MAX - 8);
}

static void refuse_range(size_t offset, size_t size)
{
    enum {
        CODE = CL_INVALID_VALUE
    };
    in_case("%zu bytes at %zu", size, offset);
    void *model = host_random(2 * SIZE);
    cl_mem parent = buffer_from(model, 2 * SIZE), large = empty_buffer(4 * SIZE);
    cl_mem buffers[] = {buffer_from(model, SIZE), sub_buffer(parent, 0, 0, SIZE)};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        cl_mem buffer = buffers[i];
        cl_command_queue queue = fx.queue;
        GIVES(CODE,
              clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, host, 0, NULL, NULL));
        GIVES(CODE,
              clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL));
        if (i == 0 || !departs(POCL, NATIVELY, "copies from past the end of a sub-buffer"))
            GIVES(CODE, clEnqueueCopyBuffer(queue, buffer, large, offset, 0, size, 0, NULL, NULL));
        GIVES(CODE, clEnqueueCopyBuffer(queue, large, buffer, 0, offset, size, 0, NULL, NULL));
        GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 1, offset, size, 0, NULL, NULL));
        REFUSES(CODE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, offset, size, 0,
                NULL, NULL);
        ASSERT_BUFFER(queue, buffer, model, SIZE);
    }
}

static void ranges_past_the_end_are_refused(void)
{
    refuse_range(0, SIZE + 1);
    refuse_range(SIZE, 1);
    refuse_range(SIZE - 1, 2);
    refuse_range(1ULL << 32, 8);
}

static void ranges_that_wrap_are_refused(void)
{
    refuse_range(SIZE_MAX, 2);
    refuse_range(16, SIZE_MAX - 7);
    refuse_range(1ULL << 63, 1ULL << 63);
}

static void bad_pointers_patterns_and_overlaps_are_refused(void)
{
    enum {
        CODE = CL_INVALID_VALUE
    };
    void *model = host_random(SIZE);
    cl_command_queue queue = fx.queue;
    cl_mem buffer = buffer_from(model, SIZE);
    GIVES(CODE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, NULL, 0, NULL, NULL));
    GIVES(CODE, clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, NULL, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, NULL, 4, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 0, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 3, 0, 9, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 256, 0, 256, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 4, 2, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 4, 0, 6, 0, NULL, NULL));
    GIVES(CODE, clEnqueueMigrateMemObjects(queue, 0, NULL, 0, 0, NULL, NULL));
    GIVES(CODE, clEnqueueMigrateMemObjects(queue, 1, &buffer, 1 << 10, 0, NULL, NULL));
    GIVES(CODE, clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL));
    REFUSES(CODE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 0, 0, NULL, NULL);
    GIVES(CODE, clSetMemObjectDestructorCallback(buffer, NULL, NULL));

    size_t unit = sub_buffer_alignment();
    cl_mem low = sub_buffer(buffer, 0, 0, 2 * unit), high = sub_buffer(buffer, 0, unit, unit);
    GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, buffer, buffer, 0, 7, 8, 0, NULL, NULL));
    GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, low, high, unit, 4, 8, 0, NULL, NULL));
    GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBufferRect(queue, buffer, buffer, ORIGIN, XYZ(3, 3, 0),
                                                       XYZ(4, 4, 1), 16, 0, 16, 0, 0, NULL, NULL));
    ASSERT_BUFFER(queue, buffer, model, SIZE);
}

static void host_access_flags_are_enforced(void)
{
    static const cl_mem_flags flags[] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                         CL_MEM_HOST_NO_ACCESS};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        in_case("flags %#lx", (unsigned long)flags[i]);
        cl_mem buffer = sub_buffer(NEW(clCreateBuffer, fx.context, flags[i], SIZE, NULL), 0, 0, 8);
        cl_int read = flags[i] == CL_MEM_HOST_READ_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
        cl_int write = flags[i] == CL_MEM_HOST_WRITE_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
        GIVES(read, clEnqueueReadBuffer(fx.queue, buffer, CL_TRUE, 0, 8, host, 0, NULL, NULL));
        GIVES(write, clEnqueueWriteBuffer(fx.queue, buffer, CL_TRUE, 0, 8, host, 0, NULL, NULL));
        REFUSES(CL_INVALID_OPERATION, clEnqueueMapBuffer, fx.queue, buffer, CL_TRUE,
                read ? CL_MAP_READ : CL_MAP_WRITE, 0, 8, 0, NULL, NULL);
    }
}

static void refuse_rect(const char *name, const size_t *region, struct layout bad)
{
    enum {
        CODE = CL_INVALID_VALUE
    };
    in_case("%s", name);
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE), large = empty_buffer(sizeof host);
    GIVES(CODE, clEnqueueReadBufferRect(fx.queue, buffer, CL_TRUE, bad.origin, ORIGIN, region,
                                        bad.row, bad.slice, 0, 0, host, 0, NULL, NULL));
    GIVES(CODE, clEnqueueWriteBufferRect(fx.queue, buffer, CL_TRUE, bad.origin, ORIGIN, region,
                                         bad.row, bad.slice, 0, 0, host, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBufferRect(fx.queue, large, buffer, ORIGIN, bad.origin, region, 0, 0,
                                        bad.row, bad.slice, 0, NULL, NULL));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void bad_rects_are_refused(void)
{
    refuse_rect("no region", NULL, (struct layout){{0}, 0, 0});
    refuse_rect("an empty region", XYZ(4, 0, 1), (struct layout){{0}, 0, 0});
    refuse_rect("a short row pitch", XYZ(8, 2, 1), (struct layout){{0}, 7, 0});
    refuse_rect("a short slice pitch", XYZ(8, 2, 2), (struct layout){{0}, 8, 9});
    refuse_rect("one byte too far", XYZ(64, 8, 8), (struct layout){{1, 0, 0}, 64, 512});
    refuse_rect("a slice too far", XYZ(1, 1, 1), (struct layout){{0, 0, 8}, 64, 512});
    if (departs(POCL, NATIVELY, "lets a rect's offsets wrap"))
        return;
    refuse_rect("an origin that wraps", XYZ(8, 1, 1), (struct layout){{0, 1ULL << 58, 0}, 64, 0});
    refuse_rect("a pitch that wraps", XYZ(8, 5, 1), (struct layout){{0}, 1ULL << 62, 0});
}

static void bad_images_are_not_created(void)
{
    need_images();
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc good = {CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8}, bad = good;
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, fx.context, 0, NULL, &good, NULL);
    REFUSES(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, fx.context, 0, &format, NULL, NULL);
    REFUSES(CL_INVALID_HOST_PTR, clCreateImage, fx.context, CL_MEM_COPY_HOST_PTR, &format, &good,
            NULL);
    if (departs(POCL, NATIVELY, "gives other codes for a bad image description, or none"))
        return;
    bad.image_width = 1ULL << 40;
    REFUSES(CL_INVALID_IMAGE_SIZE, clCreateImage, fx.context, 0, &format, &bad, NULL);
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, fx.context, 0,
            &((cl_image_format){0x0BAD, CL_FLOAT}), &good, NULL);
    bad = good;
    bad.image_type = CL_MEM_OBJECT_BUFFER;
    REFUSES(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, fx.context, 0, &format, &bad, NULL);
    bad = good;
    bad.image_row_pitch = 28;
    REFUSES(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, fx.context, CL_MEM_COPY_HOST_PTR, &format,
            &bad, host);
}

static void refuse_region(const char *name, const size_t *origin, const size_t *region)
{
    enum {
        CODE = CL_INVALID_VALUE
    };
    in_case("%s", name);
    struct picture picture = SHAPE(IMAGE2D, 8, 8, 1, RGBA8),
                   large = SHAPE(IMAGE3D, 16, 16, 4, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    large = picture_create(large, CL_MEM_COPY_HOST_PTR, NULL);
    cl_command_queue queue = fx.queue;
    cl_mem image = picture.image, buffer = empty_buffer(SIZE);
    size_t row, slice;
    GIVES(CODE,
          clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    GIVES(CODE,
          clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillImage(queue, image, host, origin, region, 0, NULL, NULL));
    GIVES(CODE,
          clEnqueueCopyImage(queue, large.image, image, ORIGIN, origin, region, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 0, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, 0, NULL, NULL));
    REFUSES(CODE, clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_WRITE, origin, region, &row,
            &slice, 0, NULL, NULL);
    assert_picture(queue, &picture);
}

static void bad_image_regions_are_refused(void)
{
    need_images();
    skip_if_departs(POCL, NATIVELY, "copies outside an image");
    refuse_region("too wide", XYZ(1, 0, 0), XYZ(8, 1, 1));
    refuse_region("too low", XYZ(0, 8, 0), XYZ(1, 1, 1));
    refuse_region("no region", ORIGIN, NULL);
    refuse_region("depth in a flat image", ORIGIN, XYZ(1, 1, 2));
    refuse_region("an empty region", ORIGIN, XYZ(0, 1, 1));
    refuse_region("an origin that wraps", XYZ(SIZE_MAX, 0, 0), XYZ(2, 1, 1));
}

static void bad_image_copies_are_refused(void)
{
    need_images();
    struct picture picture = SHAPE(IMAGE2D, 8, 8, 1, RGBA8);
    struct picture other = SHAPE(IMAGE2D, 8, 8, 1, {CL_RGBA, CL_UNORM_INT8}, 4);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    other = picture_create(other, CL_MEM_COPY_HOST_PTR, NULL);
    cl_mem image = picture.image;
    const size_t *box = XYZ(4, 4, 1);
    GIVES(CL_IMAGE_FORMAT_MISMATCH,
          clEnqueueCopyImage(fx.queue, other.image, image, ORIGIN, ORIGIN, box, 0, NULL, NULL));
    GIVES(CL_MEM_COPY_OVERLAP,
          clEnqueueCopyImage(fx.queue, image, image, ORIGIN, XYZ(3, 3, 0), box, 0, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clEnqueueCopyBufferToImage(fx.queue, empty_buffer(64), image, 4, ORIGIN,
                                                       box, 0, NULL, NULL));
    assert_picture(fx.queue, &picture);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(bad_buffers_are_not_created),
        TEST(buffer_past_the_stated_limit_gets_the_drivers_verdict),
        TEST(bad_sub_buffers_are_not_created),
        TEST(ranges_past_the_end_are_refused),
        TEST(ranges_that_wrap_are_refused),
        TEST(bad_pointers_patterns_and_overlaps_are_refused),
        TEST(host_access_flags_are_enforced),
        TEST(bad_rects_are_refused),
        TEST(bad_images_are_not_created),
        TEST(bad_image_regions_are_refused),
        TEST(bad_image_copies_are_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
