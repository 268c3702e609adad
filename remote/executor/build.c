#include "remote/executor/build.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "remote/executor/task.h"

struct build {
    struct task task;
    struct bytes encoded; /* what `message` points into */
    union any_message message;
    cl_context context;
    struct program program;
    /* A link's inputs, or a compilation's headers and their names. */
    ARRAY(cl_program) parts;
    ARRAY(const char *) names;
};

/* The working directory is the worker's private folder, and a path may not leave it. */
static bool write_file(const struct message_file *file)
{
    char path[PATH_MAX];

    errno = EINVAL;
    if (snprintf(path, sizeof(path), "./%s/", file->path) >= (int)sizeof(path) ||
        strstr(path, "/../"))
        return false;
    path[strlen(path) - 1] = '\0';
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    /* The path holds a hash of the contents, so a file that is there is right, and another
     * build may be reading it. */
    FILE *stream = fopen(path, "wxe");
    if (!stream)
        return errno == EEXIST;
    bool written = fwrite(file->text.items, 1, file->text.count, stream) == file->text.count;
    if (fclose(stream) == 0 && written)
        return true;
    (void)remove(path);
    return false;
}

static cl_program from_source(cl_context context, const char *text, size_t size, cl_int *status)
{
    /* A length of 0 would mean "up to the NUL", and the text has none. */
    if (!size)
        text = "";
    return DRIVER(context)->clCreateProgramWithSource(context, 1, &text, &size, status);
}

static cl_platform_id platform_of(cl_device_id device)
{
    cl_platform_id platform = NULL;

    DRIVER(device)->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                                    NULL);
    return platform;
}

bool driver_reaches(cl_device_id device, const char *version)
{
    cl_platform_id platform = platform_of(device);
    struct bytes text = {0};
    cl_int status = CL_INVALID_PLATFORM;

    if (platform)
        DRIVER_INFO(status, &text, clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
    bool reaches = status == CL_SUCCESS && strverscmp(bytes_text(&text), version) >= 0;
    bytes_fini(&text);
    return reaches;
}

void *driver_extension(cl_device_id device, const char *name)
{
    return DRIVER(device)->clGetExtensionFunctionAddressForPlatform(platform_of(device), name);
}

static cl_program from_il(const struct build *build, const char *il, size_t size, cl_int *status)
{
    __typeof__(clCreateProgramWithIL) *function =
        DRIVER_SINCE_2_1(build->program.device, clCreateProgramWithIL);

    *status = CL_INVALID_OPERATION;
    return function ? function(build->context, il, size, status) : NULL;
}

static cl_int create(struct build *build)
{
    const struct message_build *message = &build->message.build;
    const cl_icd_dispatch *driver = DRIVER(build->context);
    cl_program *program = &build->program.object.program;
    const char *content = message->content.items;
    size_t size = message->content.count;
    cl_int status = CL_INVALID_VALUE;
    union any_message constant;

    if (message->origin == ORIGIN_SOURCE)
        *program = from_source(build->context, content, size, &status);
    else if (message->origin == ORIGIN_BINARY)
        *program =
            driver->clCreateProgramWithBinary(build->context, 1, &build->program.device, &size,
                                              (const unsigned char **)&content, NULL, &status);
    else if (message->origin == ORIGIN_IL)
        *program = from_il(build, content, size, &status);
    else if (message->origin == ORIGIN_BUILT_IN && size && !content[size - 1])
        *program = driver->clCreateProgramWithBuiltInKernels(
            build->context, 1, &build->program.device, content, &status);

    if (message->constants.count && !driver_reaches(build->program.device, "OpenCL 2.2"))
        return status ?: CL_INVALID_OPERATION;
    struct reader constants = READER_OF(message->constants);
    while (status == CL_SUCCESS && message_read_as(&constants, MESSAGE_property, &constant))
        status = driver->clSetProgramSpecializationConstant(*program, constant.property.name,
                                                            constant.property.value.count,
                                                            constant.property.value.items);
    return status;
}

static cl_int compile(struct build *build, const char *options)
{
    const struct message_build *message = &build->message.build;
    struct reader headers = READER_OF(message->files);
    cl_int status = CL_SUCCESS;
    union any_message header;

    /* A second try has its headers already. */
    bool lacks_headers = !*message->folder && !build->parts.count;
    while (lacks_headers && message_read_as(&headers, MESSAGE_file, &header)) {
        if (!ARRAY_RESERVE(&build->parts, 1) || !ARRAY_PUSH(&build->names, header.file.path))
            return CL_OUT_OF_HOST_MEMORY;
        cl_program part =
            from_source(build->context, header.file.text.items, header.file.text.count, &status);
        if (!part)
            return status;
        build->parts.items[build->parts.count++] = part;
    }
    return DRIVER(build->context)
        ->clCompileProgram(build->program.object.program, 1, &build->program.device, options,
                           build->parts.count, build->parts.items, build->names.items, NULL, NULL);
}

static cl_int run_step(struct build *build, bool wants_information)
{
    const struct message_build *message = &build->message.build;
    const cl_icd_dispatch *driver = DRIVER(build->context);
    struct program *program = &build->program;
    struct bytes options = {0};
    cl_int status = CL_SUCCESS;

    if (!program->object.program && message->step != STEP_LINK)
        status = create(build);
    if (status != CL_SUCCESS || message->step == STEP_LOAD)
        return status;

    bytes_printf(&options, "%s%s", wants_information ? "-cl-kernel-arg-info " : "",
                 message->options);
    /* PoCL hides argument information if there are options, even empty ones, that do not ask. */
    const char *text = options.size ? options.data : NULL;
    if (options.failed)
        status = CL_OUT_OF_HOST_MEMORY;
    else if (message->step == STEP_COMPILE)
        status = compile(build, text);
    else if (message->step == STEP_LINK)
        program->object.program =
            driver->clLinkProgram(build->context, 1, &program->device, text, build->parts.count,
                                  build->parts.items, NULL, NULL, &status);
    else
        status =
            driver->clBuildProgram(program->object.program, 1, &program->device, text, NULL, NULL);
    bytes_fini(&options);
    /* Built-in kernels need no build, but some drivers want one, and the rest refuse it. */
    return message->origin == ORIGIN_BUILT_IN && status == CL_INVALID_OPERATION ? CL_SUCCESS
                                                                                : status;
}

static void read_log(const struct build *build, struct bytes *log)
{
    cl_program handle = build->program.object.program;
    cl_int status;

    bytes_clear(log);
    if (handle && build->message.build.step != STEP_LOAD)
        DRIVER_INFO(status, log, clGetProgramBuildInfo, handle, build->program.device,
                    CL_PROGRAM_BUILD_LOG);
}

static cl_int run_again(struct build *build, bool wants_information, struct bytes *log)
{
    program_fini(&build->program);
    build->program.object.program = NULL;
    cl_int status = run_step(build, wants_information);
    read_log(build, log);
    return status;
}

/* Nodes that share a home folder build at once into one cache, and PoCL can then fail a step
 * without a word. A fault in the source always has a diagnostic, or else fails twice. */
static bool failed_unexplained(cl_int status, const struct bytes *log)
{
    return (status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
            status == CL_LINK_PROGRAM_FAILURE) &&
           !strstr(bytes_text(log), "error:");
}

/* The library wants argument information, to know which arguments are handles. Asked for it,
 * NVIDIA's compiler writes a kernel without arguments in a way that its assembler rejects. So a
 * build is tried again without, and a compilation, which would fail only when linked, does not
 * ask. For a link or a binary, a driver is free to refuse the option. */
static cl_int run_and_log(struct build *build, struct bytes *log)
{
    const struct message_build *message = &build->message.build;
    bool is_nvidia = device_is_nvidia(build->program.device);
    bool may_refuse = message->origin == ORIGIN_LINK || message->origin == ORIGIN_BINARY;
    bool wants_information = may_refuse ? !is_nvidia
                                        : message->origin == ORIGIN_SOURCE &&
                                              !(is_nvidia && message->step == STEP_COMPILE);
    cl_int status = run_step(build, wants_information);

    read_log(build, log);
    bool is_refused =
        may_refuse ? status == CL_INVALID_LINKER_OPTIONS || status == CL_INVALID_BUILD_OPTIONS
                   : status == CL_BUILD_PROGRAM_FAILURE && strstr(bytes_text(log), "ptxas");
    if (wants_information && is_refused)
        return run_again(build, false, log);
    return !is_nvidia && failed_unexplained(status, log) ? run_again(build, wants_information, log)
                                                         : status;
}

static cl_int run(struct task *task)
{
    struct build *build = (struct build *)task;
    struct bytes log = {0}, kernels = {0};
    cl_int status = run_and_log(build, &log);
    cl_program handle = build->program.object.program;
    cl_device_id device = build->program.device;
    struct message_built built = {.header = {MESSAGE_built, 0}};

    if (!handle)
        return status;
    const cl_icd_dispatch *driver = DRIVER(handle);
    bool was_loaded = build->message.build.step == STEP_LOAD;
    driver->clGetProgramBuildInfo(handle, device, CL_PROGRAM_BINARY_TYPE, sizeof(built.binary_type),
                                  &built.binary_type, NULL);
    if (status == CL_SUCCESS && build->message.build.step == STEP_BUILD)
        built.binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    if (status == CL_SUCCESS && !was_loaded &&
        built.binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        driver->clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                                      sizeof(built.variables_size), &built.variables_size, NULL);
        status = program_describe(&build->program, &kernels);
    }
    built.log = log.data;
    built.kernels.items = kernels.data;
    built.kernels.count = kernels.size;
    message_append(&task->reply, &built.header);
    bytes_fini(&log);
    bytes_fini(&kernels);
    return status;
}

static void finish(struct executor *executor, struct task *task)
{
    struct build *build = (struct build *)task;
    struct program *program =
        task->status == CL_SUCCESS
            ? object_create(executor, build->message.build.id, OBJECT_PROGRAM, sizeof(*program))
            : NULL;

    if (program)
        *program = build->program;
    else
        program_fini(&build->program);
    ARRAY_EACH (part, &build->parts)
        DRIVER(*part)->clReleaseProgram(*part);
    ARRAY_FINI(&build->parts);
    ARRAY_FINI(&build->names);
    bytes_fini(&build->encoded);
}

/* Takes from the executor all that the task's thread will need. */
static cl_int prepare(struct executor *executor, struct build *build,
                      const struct message_build *message)
{
    cl_int status = CL_SUCCESS;
    struct object *context = object_find(executor, message->context, OBJECT_CONTEXT, &status);
    struct object *device = object_find(executor, message->device, OBJECT_DEVICE, &status);
    struct reader files = READER_OF(message->files);
    union any_message file;

    if (!context || !device)
        return status;
    build->context = context->context;
    build->program = (struct program){.object.kind = OBJECT_PROGRAM, .device = device->device};
    message_append(&build->encoded, &message->header);
    if (!message_read(&(struct reader){build->encoded.data, build->encoded.size}, &build->message))
        return CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < message->inputs.count; i++) {
        struct object *input =
            object_find(executor, message->inputs.items[i], OBJECT_PROGRAM, &status);

        if (!input)
            return status;
        if (!ARRAY_PUSH(&build->parts, input->program))
            return CL_OUT_OF_HOST_MEMORY;
        DRIVER(input->program)->clRetainProgram(input->program);
    }
    while (*message->folder && message_read_as(&files, MESSAGE_file, &file)) {
        if (!write_file(&file.file)) {
            struct bytes log = {0};

            bytes_printf(&log, "clspan: the worker cannot write %s: %m\n", file.file.path);
            message_append(&build->task.reply, MESSAGE_OF(built, .log = log.data));
            bytes_fini(&log);
            return CL_OUT_OF_RESOURCES;
        }
    }
    return CL_SUCCESS;
}

static cl_int refuse(struct task *task)
{
    return task->status;
}

void program_build(struct executor *executor, const struct message_build *message)
{
    struct build *build = calloc(1, sizeof(*build));

    if (!build) {
        executor_reply(executor, message->request, CL_OUT_OF_HOST_MEMORY, NULL);
        return;
    }
    build->task.request = message->request;
    build->task.status = prepare(executor, build, message);
    build->task.run = build->task.status == CL_SUCCESS ? run : refuse;
    build->task.finish = finish;
    task_start(executor, &build->task);
}

void program_fini(struct program *program)
{
    ARRAY_EACH (kernel, &program->kernels) {
        DRIVER(kernel->handle)->clReleaseKernel(kernel->handle);
        free(kernel->arguments);
    }
    ARRAY_FINI(&program->kernels);
    if (program->object.program)
        DRIVER(program->object.program)->clReleaseProgram(program->object.program);
}

struct kernel *kernel_find(struct executor *executor, uint64_t program, uint32_t index,
                           cl_int *status)
{
    struct program *found = object_find(executor, program, OBJECT_PROGRAM, status);

    if (found && index < found->kernels.count)
        return &found->kernels.items[index];
    if (found)
        *status = CL_INVALID_KERNEL;
    return NULL;
}
