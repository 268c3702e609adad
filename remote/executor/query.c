/* Answers the questions that only a driver can. */
#include <string.h>

#include "remote/executor/build.h"
#include "remote/executor/task.h"

typedef cl_int answer(struct executor *executor, const struct message_query *query,
                      struct bytes *out);

static cl_int counters(struct executor *executor, const struct message_query *query,
                       struct bytes *out)
{
    (void)query;
    bytes_append(out, &executor->counters, sizeof(executor->counters));
    return CL_SUCCESS;
}

static cl_int device_info(struct executor *executor, const struct message_query *query,
                          struct bytes *out)
{
    cl_int status = CL_SUCCESS;
    struct object *device = object_find(executor, query->object, OBJECT_DEVICE, &status);

    if (device)
        DRIVER_INFO(status, out, clGetDeviceInfo, device->device, query->name);
    return status;
}

static cl_int formats(struct executor *executor, const struct message_query *query,
                      struct bytes *out)
{
    cl_int status = CL_SUCCESS;
    struct object *context = object_find(executor, query->object, OBJECT_CONTEXT, &status);
    cl_uint count = 0;

    if (!context)
        return status;
    const cl_icd_dispatch *driver = DRIVER(context->context);
    status = driver->clGetSupportedImageFormats(context->context, query->name, query->detail, 0,
                                                NULL, &count);
    cl_image_format *list = bytes_extend(out, count * sizeof(*list));
    if (status != CL_SUCCESS || !count || !list)
        return status;
    return driver->clGetSupportedImageFormats(context->context, query->name, query->detail, count,
                                              list, NULL);
}

static cl_int argument(struct executor *executor, const struct message_query *query,
                       struct bytes *out)
{
    cl_int status = CL_INVALID_ARG_INDEX;
    struct kernel *kernel = kernel_find(executor, query->object, query->kernel, &status);

    (void)out;
    if (!kernel || query->name >= kernel->argument_count)
        return status;
    kernel->arguments[query->name].kind = ARGUMENT_UNSET;
    return DRIVER(kernel->handle)
        ->clSetKernelArg(kernel->handle, query->name, query->input.count, query->input.items);
}

static cl_int sub_group(struct executor *executor, const struct message_query *query,
                        struct bytes *out)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    struct kernel *kernel = kernel_find(executor, query->object, query->kernel, &status);
    void *room = bytes_extend(out, query->detail);
    size_t size = 0;

    if (!kernel || !room)
        return status;
    const struct program *program = map_get(&executor->objects, query->object);
    __typeof__(clGetKernelSubGroupInfo) *function =
        DRIVER_SINCE_2_1(program->device, clGetKernelSubGroupInfo);
    if (!function)
        return CL_INVALID_OPERATION;
    status = function(kernel->handle, program->device, query->name, query->input.count,
                      query->input.count ? query->input.items : NULL, query->detail, room, &size);
    out->size = MIN(size, out->size);
    return status;
}

static cl_int svm_alloc(struct executor *executor, const struct message_query *query,
                        struct bytes *out)
{
    cl_int status = CL_SUCCESS;
    struct object *context = object_find(executor, query->object, OBJECT_CONTEXT, &status);

    if (!context)
        return status;
    void *pointer = DRIVER(context->context)
                        ->clSVMAlloc(context->context, query->name, query->detail, query->kernel);
    bytes_append(out, &pointer, sizeof(pointer));
    return pointer ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static cl_int svm_free(struct executor *executor, const struct message_query *query,
                       struct bytes *out)
{
    cl_int status = CL_INVALID_VALUE;
    struct object *context = object_find(executor, query->object, OBJECT_CONTEXT, &status);
    void *pointer;

    (void)out;
    if (!context || !executor_in_process(executor) || query->input.count != sizeof(pointer))
        return status;
    memcpy(&pointer, query->input.items, sizeof(pointer));
    DRIVER(context->context)->clSVMFree(context->context, pointer);
    return CL_SUCCESS;
}

/* Some drivers finish compiling only when the binary is asked for. */
struct binary_task {
    struct task task;
    cl_program program;
};

static cl_int read_binary(struct task *task)
{
    cl_program program = ((struct binary_task *)task)->program;
    struct bytes sizes = {0};
    cl_int status;

    /* The driver lists each device of its context, and only one of them has a binary. */
    DRIVER_INFO(status, &sizes, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    size_t count = status == CL_SUCCESS ? sizes.size / sizeof(size_t) : 0;
    void **binaries = calloc(count + 1, sizeof(void *));
    for (size_t i = 0; binaries && i < count && !task->reply.size; i++) {
        size_t size = ((const size_t *)sizes.data)[i];

        binaries[i] = size ? bytes_extend(&task->reply, size) : NULL;
    }
    if (!binaries)
        status = CL_OUT_OF_HOST_MEMORY;
    else if (task->reply.size)
        status = DRIVER(program)->clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                                                   count * sizeof(void *), binaries, NULL);
    free(binaries);
    bytes_fini(&sizes);
    return status;
}

static void release_program(struct executor *executor, struct task *task)
{
    cl_program program = ((struct binary_task *)task)->program;

    (void)executor;
    DRIVER(program)->clReleaseProgram(program);
}

static void start_binary(struct executor *executor, const struct message_query *query)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    struct object *program = object_find(executor, query->object, OBJECT_PROGRAM, &status);
    struct binary_task *binary = program ? calloc(1, sizeof(*binary)) : NULL;

    if (!binary) {
        executor_reply(executor, query->request, status, NULL);
        return;
    }
    binary->program = program->program;
    DRIVER(binary->program)->clRetainProgram(binary->program);
    binary->task.request = query->request;
    binary->task.run = read_binary;
    binary->task.finish = release_program;
    task_start(executor, &binary->task);
}

void query_answer(struct executor *executor, const struct message_query *query)
{
    static answer *const answers[] = {
        [QUESTION_COUNTERS] = counters,   [QUESTION_DEVICE] = device_info,
        [QUESTION_FORMATS] = formats,     [QUESTION_ARGUMENT] = argument,
        [QUESTION_SUB_GROUP] = sub_group, [QUESTION_SVM_ALLOC] = svm_alloc,
        [QUESTION_SVM_FREE] = svm_free,
    };
    struct bytes data = {0};

    if (query->question == QUESTION_BINARY) {
        start_binary(executor, query);
        return;
    }
    cl_int status = query->question < COUNT_OF(answers)
                        ? answers[query->question](executor, query, &data)
                        : CL_INVALID_VALUE;
    executor_reply(executor, query->request, status, &data);
    bytes_fini(&data);
}
