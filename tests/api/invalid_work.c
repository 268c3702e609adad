/* Bad arguments, launches, wait lists, properties and build options. */
#include "tests/api/work.h"

enum {
    WORDS = 256,
    SIZE = WORDS * WORD
};

static cl_kernel own_kernel(const char *name)
{
    static cl_program program;
    if (!program)
        program = lasting_program(
            "typedef struct { int list[5]; } record;\n"
            "typedef short alias;\n"
            "kernel void typed(record a, alias b, float3 c, local int *d) {}\n"
            "kernel __attribute__((reqd_work_group_size(64, 1, 1))) void fixed(int a) {}\n"
            "kernel void sampled(read_only image2d_t image, sampler_t sampler) {}\n",
            NULL);
    return kernel_of(program, name);
}

static const char zeros[64];

static void bad_arguments_are_refused_and_the_old_ones_stay(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 9);
    GIVES(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 3, WORD, zeros));
    GIVES(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, CL_UINT_MAX, WORD, zeros));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 4, &buffer));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 2, zeros));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 8, zeros));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 2, WORD, NULL));
    launch(fx.queue, kernel, WORDS);
    advance_model(model, WORDS, 9);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void sizes_of_vectors_and_local_arguments_are_checked(void)
{
    cl_kernel kernel = own_kernel("typed");
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 8, zeros));
    GIVES(CL_SUCCESS, clSetKernelArg(kernel, 2, sizeof(cl_float3), zeros));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 3, 0, NULL));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 3, 16, zeros));
}

/* PoCL cannot tell these sizes, and clspan asks the driver. */
static void sizes_of_structs_and_aliases_are_checked(void)
{
    need(!runs_on(POCL), "a driver other than PoCL");
    cl_kernel kernel = own_kernel("typed");
    for (int again = 0; again < 2; again++) {
        GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 16, zeros));
        GIVES(CL_SUCCESS, clSetKernelArg(kernel, 0, 20, zeros));
        GIVES(CL_SUCCESS, clSetKernelArg(kernel, 1, 2, zeros));
        GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 4, zeros));
    }
}

static void bad_image_and_sampler_arguments_are_refused(void)
{
    need_images();
    need_clspan(); /* drivers may crash */
    cl_kernel kernel = own_kernel("sampled");
    cl_mem buffer = empty_buffer(8);
    cl_mem image = NEW(clCreateImage2D, fx.context, CL_MEM_WRITE_ONLY,
                       &((cl_image_format){CL_RGBA, CL_FLOAT}), 4, 4, 0, NULL);
    GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof(cl_mem), zeros));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 0, sizeof(cl_mem), &image));
    GIVES(CL_INVALID_SAMPLER, clSetKernelArg(kernel, 1, sizeof(cl_sampler), &buffer));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 4, zeros));
}

static cl_int try_launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local)
{
    return clEnqueueNDRangeKernel(fx.queue, kernel, dimensions, offset, global, local, 0, NULL,
                                  NULL);
}

static void launch_with_an_unset_argument_is_refused(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = shared_kernel("advance");
    GIVES(CL_INVALID_KERNEL_ARGS, try_launch(kernel, 1, NULL, XYZ(WORDS, 1, 1), NULL));
    WITH_ARGS(kernel, MEM(buffer), UINT(WORDS));
    GIVES(CL_INVALID_KERNEL_ARGS, try_launch(kernel, 1, NULL, XYZ(WORDS, 1, 1), NULL));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void bad_work_sizes_are_refused(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 1),
              fixed = WITH_ARGS(own_kernel("fixed"), UINT(0));
    const size_t many[4] = {WORDS, 1, 1, 1};
    GIVES(CL_INVALID_WORK_DIMENSION, try_launch(kernel, 0, NULL, many, NULL));
    GIVES(CL_INVALID_WORK_DIMENSION, try_launch(kernel, 4, NULL, many, NULL));
    GIVES(CL_INVALID_WORK_GROUP_SIZE, try_launch(kernel, 1, NULL, many, XYZ(60, 1, 1)));
    GIVES(CL_INVALID_WORK_GROUP_SIZE, try_launch(fixed, 1, NULL, many, XYZ(32, 1, 1)));

    size_t size;
    const size_t *most =
        INFO_ARRAY(&size, clGetDeviceInfo, fx.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    GIVES(CL_INVALID_WORK_GROUP_SIZE, try_launch(kernel, 2, NULL, most, most));
    const size_t *deep = XYZ(1, 1, 2 * most[2]);
    cl_int error = try_launch(kernel, 3, NULL, deep, deep);
    assert_true(error == CL_INVALID_WORK_ITEM_SIZE || error == CL_INVALID_WORK_GROUP_SIZE);
    if (!departs(POCL, NATIVELY, "lets offset + size wrap"))
        GIVES(CL_INVALID_GLOBAL_OFFSET, try_launch(kernel, 1, XYZ(SIZE_MAX, 0, 0), many, NULL));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void too_much_local_memory_is_refused(void)
{
    skip_if_departs(POCL, NATIVELY, "aborts when a kernel wants too much local memory");
    size_t size = DEVICE_INFO(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE) * 4;
    cl_kernel kernel =
        WITH_ARGS(own_kernel("typed"), {20, zeros}, {2, zeros}, {16, zeros}, {size, NULL});
    GIVES(CL_OUT_OF_RESOURCES, try_launch(kernel, 1, NULL, XYZ(1, 1, 1), NULL));
    assert_queue_works(fx.queue);
}

static void bad_wait_lists_are_refused_and_make_no_event(void)
{
    enum {
        CODE = CL_INVALID_EVENT_WAIT_LIST
    };
    void *model = host_random(SIZE), *host = host_zeros(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 1);
    cl_command_queue queue = fx.queue;
    cl_event events[] = {new_gate(), NULL}, made = NULL;
    const cl_event *lists[] = {events, NULL, events};
    for (cl_uint count = 0; count < COUNT_OF(lists); count++) {
        in_case("%u events", count);
        const cl_event *list = lists[count];
        GIVES(CODE, clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 8, host, count, list, &made));
        GIVES(CODE, clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 8, host, count, list, &made));
        GIVES(CODE, clEnqueueCopyBuffer(queue, buffer, buffer, 0, 8, 8, count, list, &made));
        GIVES(CODE, clEnqueueFillBuffer(queue, buffer, host, 4, 0, 8, count, list, &made));
        GIVES(CODE, clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, count, list, &made));
        if (!departs(POCL, NATIVELY, "does not check a kernel's wait list"))
            GIVES(CODE, clEnqueueTask(queue, kernel, count, list, &made));
        GIVES(CODE, clEnqueueMarkerWithWaitList(queue, count, list, &made));
        GIVES(CODE, clEnqueueBarrierWithWaitList(queue, count, list, &made));
        REFUSES(CODE, clEnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_READ, 0, 8, count, list,
                &made);
    }
    assert_null(made);
    GIVES(CL_INVALID_VALUE, clWaitForEvents(0, events));
    GIVES(CL_INVALID_VALUE, clWaitForEvents(1, NULL));
    ASSERT_BUFFER(queue, buffer, model, SIZE); /* the gate, still closed, holds nothing */
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0);
}

static void CL_CALLBACK ignore(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
}

static void user_event_is_set_once_and_to_an_end_state(void)
{
    cl_event gate = new_gate(), marker;
    GIVES(CL_INVALID_VALUE, clSetUserEventStatus(gate, CL_RUNNING));
    GIVES(CL_INVALID_VALUE, clSetEventCallback(gate, CL_COMPLETE, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clSetEventCallback(gate, CL_QUEUED, ignore, NULL));
    OK(clEnqueueMarkerWithWaitList(fx.queue, 1, &gate, &marker));
    GIVES(CL_INVALID_EVENT, clSetUserEventStatus(KEEP(marker), CL_COMPLETE));
    open_gate(gate);
    GIVES(CL_INVALID_OPERATION, clSetUserEventStatus(gate, -1));
    wait_for(marker);
}

static void bad_properties_are_refused(void)
{
    REFUSES(CL_INVALID_VALUE, clCreateContext, NULL, 0, &fx.device, NULL, NULL);
    REFUSES(CL_INVALID_VALUE, clCreateContext, NULL, 1, &fx.device, NULL, &fx);
    cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)fx.platform,
                                       0x0BAD, 1, 0};
    REFUSES(CL_INVALID_PROPERTY, clCreateContext, unknown, 1, &fx.device, NULL, NULL);
    REFUSES(CL_INVALID_VALUE, clCreateCommandQueue, fx.context, fx.device, 1 << 20);
    REFUSES(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, fx.context, fx.device,
            ((cl_queue_properties[]){0x0BAD, 1, 0}));
    need_images();
    if (!departs(POCL, NATIVELY, "takes any addressing mode"))
        REFUSES(CL_INVALID_VALUE, clCreateSampler, fx.context, CL_TRUE, 0x0BAD, CL_FILTER_NEAREST);
}

static void bad_sources_options_and_names_are_refused(void)
{
    const char *none = NULL;
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithSource, fx.context, 0, &none, NULL);
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithSource, fx.context, 1, &none, NULL);
    cl_program program = program_from(STORE_SOURCE("value ^ 1"));
    REFUSES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "store");
    GIVES(CL_INVALID_VALUE, clBuildProgram(program, 1, NULL, NULL, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clBuildProgram(program, 0, NULL, NULL, NULL, &fx));
    cl_int error = clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL);
    assert_true(error == CL_INVALID_BUILD_OPTIONS || error == CL_BUILD_PROGRAM_FAILURE);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    REFUSES(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "stor");
    REFUSES(CL_INVALID_VALUE, clCreateKernel, program, NULL);
    assert_stores(program, 4, 5);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(bad_arguments_are_refused_and_the_old_ones_stay),
        TEST(sizes_of_vectors_and_local_arguments_are_checked),
        TEST(sizes_of_structs_and_aliases_are_checked),
        TEST(bad_image_and_sampler_arguments_are_refused),
        TEST(launch_with_an_unset_argument_is_refused),
        TEST(bad_work_sizes_are_refused),
        TEST(bad_wait_lists_are_refused_and_make_no_event),
        TEST(user_event_is_set_once_and_to_an_end_state),
        TEST(bad_properties_are_refused),
        TEST(bad_sources_options_and_names_are_refused),
        /* Last, as a driver may give up a context in which a command has failed. */
        TEST(too_much_local_memory_is_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
