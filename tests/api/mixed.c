/* Two vendors in one context: PoCL and Oclgrind, each in process and on workers. Oclgrind
 * interprets its kernels, so the data is small. */
#include "tests/api/picture.h"

static bool is_oclgrind(cl_device_id device)
{
    return strstr(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME), "Oclgrind");
}

static void each_driver_is_in_process_and_on_a_worker(void)
{
    bool seen[2][2] = {0};
    for (cl_uint i = 0; i < fx.device_count; i++)
        seen[is_oclgrind(fx.devices[i])][node_of(fx.devices[i]) != 0] = true;
    assert_true(seen[0][0] && seen[0][1] && seen[1][0] && seen[1][1]);
}

static void buffer_passes_between_every_pair_of_devices(void)
{
    assert_chain_visits_every_pair(200);
}

static void image_written_by_each_device_is_read_by_the_next(void)
{
    struct picture picture = SHAPE(IMAGE2D, 13, 7, 1, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    size_t count = picture.size / picture.pixel;
    for (cl_uint i = 0; i < fx.device_count; i++) {
        in_case("device %u", i);
        cl_command_queue next = fx.queues[(i + 1) % fx.device_count];
        random_fill(picture.model, picture.size);
        cl_mem from = buffer_from(picture.model, picture.size), to = empty_buffer(picture.size);
        cl_event stored =
            launch_after(fx.queues[i], picture_kernel("store_2d", &picture, from), count, NULL);
        launch_after(next, picture_kernel("load_2d", &picture, to), count, stored);
        ASSERT_BYTES(read_buffer(next, to, picture.size), picture.model, picture.size);
    }
}

static void each_vendor_takes_its_own_binary_and_not_the_others(void)
{
    size_t sizes[MAX_DEVICES];
    unsigned char *binaries[MAX_DEVICES];
    cl_program program = built_program(STORE_SOURCE("value ^ 1"), NULL);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    for (cl_uint i = 0; i < fx.device_count; i++)
        binaries[i] = host_zeros(sizes[i]);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    program = NEW(clCreateProgramWithBinary, fx.context, fx.device_count, fx.devices, sizes,
                  (const unsigned char **)binaries, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    uintptr_t handle = (uintptr_t)empty_buffer(8);
    assert_stores(program, handle, handle ^ 1);

    for (cl_uint i = 0; i < fx.device_count; i++)
        if (is_oclgrind(fx.devices[i]) != is_oclgrind(fx.device))
            assert_invalid_binary(binaries[i], sizes[i]);
}

static void format_of_one_vendor_is_refused_only_on_the_other(void)
{
    static const cl_image_format two_floats = {CL_RG, CL_FLOAT}; /* PoCL lacks it */
    cl_image_desc layout = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    char *model = host_random(32), *found = host_zeros(32);
    cl_mem image =
        NEW(clCreateImage, fx.context, CL_MEM_COPY_HOST_PTR, &two_floats, &layout, model);
    for (cl_uint i = 0; i < fx.device_count; i++) {
        bool has_it = is_oclgrind(fx.devices[i]);
        GIVES(has_it ? CL_SUCCESS : CL_IMAGE_FORMAT_NOT_SUPPORTED,
              clEnqueueReadImage(fx.queues[i], image, CL_TRUE, ORIGIN, XYZ(4, 1, 1), 0, 0, found, 0,
                                 NULL, NULL));
        if (has_it)
            ASSERT_BYTES(found, model, 32);
    }
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(each_driver_is_in_process_and_on_a_worker),
        TEST(buffer_passes_between_every_pair_of_devices),
        TEST(image_written_by_each_device_is_read_by_the_next),
        TEST(each_vendor_takes_its_own_binary_and_not_the_others),
        TEST(format_of_one_vendor_is_refused_only_on_the_other),
    };
    return RUN_TESTS(tests, argc, argv);
}
