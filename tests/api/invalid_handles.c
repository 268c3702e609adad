/* Handles that are NULL, of another type, released, or from another context. */
#include "tests/api/picture.h"

/* Gives a handle that is not a live object of that kind. */
static void *(*bad)(enum kind kind);

static void *null_handle(enum kind kind)
{
    (void)kind;
    return NULL;
}

static void *handle_of_another_type(enum kind kind)
{
    return kind == KIND_EVENT ? (void *)empty_buffer(8) : (void *)new_gate();
}

static void *live_handle(enum kind kind)
{
    switch (kind) {
    case KIND_CONTEXT:
        return NEW(clCreateContext, NULL, 1, &fx.device, NULL, NULL);
    case KIND_QUEUE:
        return new_queue(fx.device, 0);
    case KIND_MEMORY:
        return empty_buffer(8);
    case KIND_PROGRAM:
        return program_from(" ");
    case KIND_KERNEL:
        return shared_kernel("store");
    case KIND_SAMPLER:
        return NEW(clCreateSampler, fx.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    case KIND_EVENT: {
        cl_event gate = new_gate();
        open_gate(gate);
        return gate;
    }
    default:
        return host_zeros(256); /* a root device is never released */
    }
}

/* Each check makes its good objects first, so that none can take the released one's address. */
static void *released_handle(enum kind kind)
{
    void *handle = live_handle(kind);
    if (kind != KIND_DEVICE)
        release_now(handle);
    return handle;
}

static char answer[256];

#define COUNTED(code, retain, release, getter, name, handle)                                       \
    do {                                                                                           \
        GIVES(code, getter(handle, name, sizeof answer, answer, NULL));                            \
        GIVES(code, retain(handle));                                                               \
        GIVES(code, release(handle));                                                              \
    } while (0)

static void check_device(void)
{
    cl_program program = program_from(" ");
    cl_device_id device = bad(KIND_DEVICE);
    COUNTED(CL_INVALID_DEVICE, clRetainDevice, clReleaseDevice, clGetDeviceInfo, CL_DEVICE_TYPE,
            device);
    REFUSES(CL_INVALID_DEVICE, clCreateContext, NULL, 1, &device, NULL, NULL);
    REFUSES(CL_INVALID_DEVICE, clCreateCommandQueue, fx.context, device, 0);
    if (!departs(POCL, NATIVELY, "crashes when it builds for a NULL device"))
        GIVES(CL_INVALID_DEVICE, clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    GIVES(CL_INVALID_DEVICE, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS,
                                                   sizeof answer, answer, NULL));
}

static void check_context(void)
{
    struct picture shape = SHAPE(IMAGE2D, 4, 4, 1, RGBA8);
    cl_image_desc description = picture_description(&shape);
    cl_context context = bad(KIND_CONTEXT);
    COUNTED(CL_INVALID_CONTEXT, clRetainContext, clReleaseContext, clGetContextInfo,
            CL_CONTEXT_NUM_DEVICES, context);
    REFUSES(CL_INVALID_CONTEXT, clCreateCommandQueueWithProperties, context, fx.device, NULL);
    REFUSES(CL_INVALID_CONTEXT, clCreateBuffer, context, 0, 8, NULL);
    REFUSES(CL_INVALID_CONTEXT, clCreateImage, context, 0, &shape.format, &description, NULL);
    REFUSES(CL_INVALID_CONTEXT, clCreateSampler, context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    REFUSES(CL_INVALID_CONTEXT, clCreateProgramWithSource, context, 1, &(const char *){" "}, NULL);
    REFUSES(CL_INVALID_CONTEXT, clCreateUserEvent, context);
}

static void check_queue(void)
{
    enum {
        CODE = CL_INVALID_COMMAND_QUEUE
    };
    cl_mem buffer = empty_buffer(8);
    cl_kernel kernel = advance_kernel(buffer, 1, 1);
    cl_command_queue queue = bad(KIND_QUEUE);
    COUNTED(CODE, clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo,
            CL_QUEUE_DEVICE, queue);
    GIVES(CODE, clFlush(queue));
    GIVES(CODE, clFinish(queue));
    GIVES(CODE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 4, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(queue, buffer, answer, 4, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 0, NULL, NULL));
    GIVES(CODE, clEnqueueTask(queue, kernel, 0, NULL, NULL));
    GIVES(CODE, clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    GIVES(CODE, clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    REFUSES(CODE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 8, 0, NULL, NULL);
}

static void check_memory(void)
{
    enum {
        CODE = CL_INVALID_MEM_OBJECT
    };
    cl_mem good = empty_buffer(8);
    cl_kernel kernel = shared_kernel("store");
    cl_mem memory = bad(KIND_MEMORY);
    const size_t *one = XYZ(1, 1, 1);
    COUNTED(CODE, clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo, CL_MEM_SIZE, memory);
    GIVES(CODE, clGetImageInfo(memory, CL_IMAGE_WIDTH, sizeof answer, answer, NULL));
    GIVES(CODE, clEnqueueReadBuffer(fx.queue, memory, CL_TRUE, 0, 8, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueWriteBuffer(fx.queue, memory, CL_TRUE, 0, 8, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBuffer(fx.queue, memory, good, 0, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBuffer(fx.queue, good, memory, 0, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(fx.queue, memory, answer, 4, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueReadBufferRect(fx.queue, memory, CL_TRUE, ORIGIN, ORIGIN, one, 0, 0, 0, 0,
                                        answer, 0, NULL, NULL));
    GIVES(CODE,
          clEnqueueReadImage(fx.queue, memory, CL_TRUE, ORIGIN, one, 0, 0, answer, 0, NULL, NULL));
    GIVES(CODE,
          clEnqueueMigrateMemObjects(fx.queue, 2, (cl_mem[]){good, memory}, 0, 0, NULL, NULL));
    GIVES(CODE, clEnqueueUnmapMemObject(fx.queue, memory, answer, 0, NULL, NULL));
    REFUSES(CODE, clEnqueueMapBuffer, fx.queue, memory, CL_TRUE, CL_MAP_READ, 0, 8, 0, NULL, NULL);
    REFUSES(CODE, clCreateSubBuffer, memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
            &((cl_buffer_region){0, 4}));
    if (memory) /* NULL is a legal argument */
        GIVES(CODE, clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
}

static void check_program(void)
{
    cl_program program = bad(KIND_PROGRAM);
    COUNTED(CL_INVALID_PROGRAM, clRetainProgram, clReleaseProgram, clGetProgramInfo,
            CL_PROGRAM_NUM_DEVICES, program);
    GIVES(CL_INVALID_PROGRAM, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    GIVES(CL_INVALID_PROGRAM, clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    REFUSES(CL_INVALID_PROGRAM, clCreateKernel, program, "store");
    if (!departs(POCL, NATIVELY, "does not check the programs that it links"))
        REFUSES(CL_INVALID_PROGRAM, clLinkProgram, fx.context, 0, NULL, NULL, 1, &program, NULL,
                NULL);
}

static void check_kernel(void)
{
    cl_kernel kernel = bad(KIND_KERNEL);
    COUNTED(CL_INVALID_KERNEL, clRetainKernel, clReleaseKernel, clGetKernelInfo, CL_KERNEL_NUM_ARGS,
            kernel);
    GIVES(CL_INVALID_KERNEL, clSetKernelArg(kernel, 1, 8, answer));
    if (!departs(POCL, NATIVELY, "crashes when it launches a NULL kernel"))
        GIVES(CL_INVALID_KERNEL, clEnqueueTask(fx.queue, kernel, 0, NULL, NULL));
    REFUSES(CL_INVALID_KERNEL, clCloneKernel, kernel);
}

static void check_event(void)
{
    cl_event event = bad(KIND_EVENT);
    COUNTED(CL_INVALID_EVENT, clRetainEvent, clReleaseEvent, clGetEventInfo, CL_EVENT_CONTEXT,
            event);
    GIVES(CL_INVALID_EVENT, clWaitForEvents(1, &event));
    GIVES(CL_INVALID_EVENT, clSetUserEventStatus(event, CL_COMPLETE));
    GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(fx.queue, 1, &event, NULL));
}

static void check_sampler(void)
{
    cl_sampler sampler = bad(KIND_SAMPLER);
    COUNTED(CL_INVALID_SAMPLER, clRetainSampler, clReleaseSampler, clGetSamplerInfo,
            CL_SAMPLER_CONTEXT, sampler);
}

static void check_all(void *(*make)(enum kind kind))
{
    need_images();
    bad = make;
    check_device();
    check_context();
    check_queue();
    check_memory();
    check_program();
    check_kernel();
    check_event();
    check_sampler();
    assert_queue_works(fx.queue);
}

static void null_handles_are_refused(void)
{
    check_all(null_handle);
}

static void handles_of_another_type_are_refused(void)
{
    need_clspan(); /* drivers may crash */
    check_all(handle_of_another_type);
}

static void released_handles_are_refused(void)
{
    need_clspan();
    check_all(released_handle);
}

static void objects_of_another_context_are_refused(void)
{
    enum {
        CODE = CL_INVALID_CONTEXT
    };
    cl_context context = live_handle(KIND_CONTEXT);
    cl_command_queue queue = NEW(clCreateCommandQueue, context, fx.device, 0);
    cl_mem own = empty_buffer(8), foreign = NEW(clCreateBuffer, context, 0, 8, NULL);
    cl_event events[] = {live_handle(KIND_EVENT), NEW(clCreateUserEvent, context)};
    open_gate(events[1]);
    GIVES(CODE, clEnqueueReadBuffer(queue, own, CL_TRUE, 0, 8, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBuffer(fx.queue, own, foreign, 0, 0, 8, 0, NULL, NULL));
    GIVES(CODE, clEnqueueTask(queue, advance_kernel(own, 1, 1), 0, NULL, NULL));
    GIVES(CODE, clEnqueueWriteBuffer(fx.queue, own, CL_TRUE, 0, 8, answer, 2, events, NULL));
    GIVES(CODE, clWaitForEvents(2, events));
    if (fx.device_count > 1)
        REFUSES(CL_INVALID_DEVICE, clCreateCommandQueue, context, fx.devices[1], 0);
    assert_queue_works(fx.queue);
}

static void images_and_buffers_do_not_stand_in_for_each_other(void)
{
    enum {
        CODE = CL_INVALID_MEM_OBJECT
    };
    need_images();
    struct picture picture = SHAPE(IMAGE2D, 4, 4, 1, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    cl_mem buffer = empty_buffer(64), image = picture.image;
    const size_t *one = XYZ(1, 1, 1);
    if (!departs(POCL, NATIVELY, "answers image queries on a buffer"))
        GIVES(CODE, clGetImageInfo(buffer, CL_IMAGE_WIDTH, sizeof answer, answer, NULL));
    GIVES(CODE,
          clEnqueueReadImage(fx.queue, buffer, CL_TRUE, ORIGIN, one, 0, 0, answer, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyBuffer(fx.queue, buffer, image, 0, 0, 4, 0, NULL, NULL));
    GIVES(CODE, clEnqueueFillBuffer(fx.queue, image, answer, 4, 0, 4, 0, NULL, NULL));
    GIVES(CODE, clEnqueueCopyImageToBuffer(fx.queue, buffer, image, ORIGIN, one, 0, 0, NULL, NULL));
    assert_picture(fx.queue, &picture);
}

static void queries_refuse_unknown_names_and_short_answers(void)
{
#define CHECK_QUERY(getter, name, ...)                                                             \
    GIVES(CL_INVALID_VALUE, getter(__VA_ARGS__, name, 1, answer, NULL));                           \
    GIVES(CL_INVALID_VALUE, getter(__VA_ARGS__, 0x0BAD, sizeof answer, answer, NULL))

    cl_kernel kernel = shared_kernel("store");
    cl_program program = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    CHECK_QUERY(clGetPlatformInfo, CL_PLATFORM_NAME, fx.platform);
    CHECK_QUERY(clGetDeviceInfo, CL_DEVICE_NAME, fx.device);
    CHECK_QUERY(clGetContextInfo, CL_CONTEXT_DEVICES, fx.context);
    CHECK_QUERY(clGetCommandQueueInfo, CL_QUEUE_DEVICE, fx.queue);
    CHECK_QUERY(clGetMemObjectInfo, CL_MEM_SIZE, empty_buffer(8));
    CHECK_QUERY(clGetProgramInfo, CL_PROGRAM_SOURCE, program);
    CHECK_QUERY(clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, fx.device);
    CHECK_QUERY(clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel);
    CHECK_QUERY(clGetKernelWorkGroupInfo, CL_KERNEL_WORK_GROUP_SIZE, kernel, fx.device);
    CHECK_QUERY(clGetEventInfo, CL_EVENT_CONTEXT, new_gate());
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(null_handles_are_refused),
        TEST(handles_of_another_type_are_refused),
        TEST(released_handles_are_refused),
        TEST(objects_of_another_context_are_refused),
        TEST(images_and_buffers_do_not_stand_in_for_each_other),
        TEST(queries_refuse_unknown_names_and_short_answers),
    };
    return RUN_TESTS(tests, argc, argv);
}
