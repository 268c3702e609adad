/* Learns from the driver what each kernel takes, so that the library can check arguments, and
 * tell handles from numbers, without asking. */
#include <string.h>

#include "remote/executor/build.h"

/* The size of a built-in scalar or vector type, or 0. */
static size_t type_size(const char *name)
{
    static const struct {
        const char *name;
        size_t size;
    } scalars[] = {{"char", 1}, {"short", 2}, {"int", 4},   {"long", 8},
                   {"half", 2}, {"float", 4}, {"double", 8}};
    static const struct {
        const char *suffix;
        size_t lanes;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};

    name += *name == 'u';
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        size_t length = strlen(scalars[i].name);

        for (size_t j = 0; j < COUNT_OF(widths); j++)
            if (strncmp(name, scalars[i].name, length) == 0 &&
                strcmp(name + length, widths[j].suffix) == 0)
                return scalars[i].size * widths[j].lanes;
    }
    return 0;
}

/* Without argument information (a binary, or SPIR-V without names), the kind shows in what the
 * driver accepts. No value at all is legal only for a buffer and for local memory, and a null
 * handle only for the buffer. Some drivers also say that they wanted an image or a sampler. */
static enum parameter_kind probe_kind(cl_kernel kernel, cl_uint index)
{
    const cl_icd_dispatch *driver = DRIVER(kernel);
    cl_mem null = NULL;
    cl_int status = driver->clSetKernelArg(kernel, index, sizeof(cl_mem), &null);

    if (status == CL_INVALID_MEM_OBJECT)
        return PARAMETER_IMAGE;
    if (status == CL_INVALID_SAMPLER)
        return PARAMETER_SAMPLER;
    if (driver->clSetKernelArg(kernel, index, sizeof(cl_mem), NULL) != CL_SUCCESS)
        return PARAMETER_UNKNOWN;
    return status == CL_SUCCESS ? PARAMETER_BUFFER : PARAMETER_LOCAL;
}

static void classify(cl_kernel kernel, cl_uint index, const char *type, struct parameter_form *form)
{
    static const cl_double16 zeros;
    size_t size = type_size(type);

    if (!form->address)
        form->kind = probe_kind(kernel, index);
    else if (form->access && form->access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(type, '*') &&
             !size)
        form->kind = PARAMETER_IMAGE;
    else if (strcmp(type, "sampler_t") == 0)
        form->kind = PARAMETER_SAMPLER;
    else if (form->address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        form->kind = PARAMETER_LOCAL;
    else if (form->address != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        form->kind = PARAMETER_BUFFER;
    else
        form->kind = size ? PARAMETER_VALUE : PARAMETER_NAMED;
    if (form->kind == PARAMETER_VALUE &&
        DRIVER(kernel)->clSetKernelArg(kernel, index, size, &zeros) == CL_SUCCESS)
        form->size = size;
}

static void describe_parameter(cl_kernel kernel, cl_uint index, struct bytes *out)
{
    const cl_icd_dispatch *driver = DRIVER(kernel);
    struct parameter_form form = {0};
    struct bytes name = {0}, type = {0};
    cl_int status = driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                               sizeof(form.address), &form.address, NULL);

    if (status == CL_SUCCESS) {
        driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER,
                                   sizeof(form.access), &form.access, NULL);
        driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER,
                                   sizeof(form.qualifiers), &form.qualifiers, NULL);
        DRIVER_INFO(status, &type, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
        DRIVER_INFO(status, &name, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
    }
    classify(kernel, index, bytes_text(&type), &form);
    message_append(out,
                   MESSAGE_OF(parameter, .form = form, .name = name.data, .type_name = type.data));
    out->failed |= name.failed || type.failed;
    bytes_fini(&name);
    bytes_fini(&type);
}

static struct kernel_limits read_limits(cl_kernel kernel, cl_device_id device)
{
    struct kernel_limits limits = {0};
#define LIMIT(name, member)                                                                        \
    {                                                                                              \
        name, &limits.member, sizeof(limits.member)                                                \
    }
    const struct {
        cl_kernel_work_group_info name;
        void *value;
        size_t size;
    } queries[] = {
        LIMIT(CL_KERNEL_WORK_GROUP_SIZE, group_size),
        LIMIT(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required_size),
        LIMIT(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_multiple),
        LIMIT(CL_KERNEL_GLOBAL_WORK_SIZE, global_size),
        LIMIT(CL_KERNEL_LOCAL_MEM_SIZE, local_memory),
        LIMIT(CL_KERNEL_PRIVATE_MEM_SIZE, private_memory),
    };
#undef LIMIT

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        DRIVER(kernel)->clGetKernelWorkGroupInfo(kernel, device, queries[i].name, queries[i].size,
                                                 queries[i].value, NULL);
    return limits;
}

static cl_int describe_kernel(struct kernel *kernel, cl_device_id device, struct bytes *out)
{
    struct bytes name = {0}, attributes = {0}, parameters = {0};
    /* Before any probing, which would count as local memory in use. */
    struct kernel_limits limits = read_limits(kernel->handle, device);
    cl_int status;

    DRIVER_INFO(status, &attributes, clGetKernelInfo, kernel->handle, CL_KERNEL_ATTRIBUTES);
    DRIVER_INFO(status, &name, clGetKernelInfo, kernel->handle, CL_KERNEL_FUNCTION_NAME);
    if (status == CL_SUCCESS)
        status =
            DRIVER(kernel->handle)
                ->clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS,
                                  sizeof(kernel->argument_count), &kernel->argument_count, NULL);
    kernel->arguments = calloc(kernel->argument_count + 1, sizeof(struct argument));
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        describe_parameter(kernel->handle, i, &parameters);
    message_append(out, MESSAGE_OF(kernel, .limits = limits, .name = name.data,
                                   .attributes = attributes.data,
                                   .parameters = {parameters.data, parameters.size}));
    if (!kernel->arguments || parameters.failed || out->failed)
        status = CL_OUT_OF_HOST_MEMORY;
    bytes_fini(&name);
    bytes_fini(&attributes);
    bytes_fini(&parameters);
    return status;
}

cl_int program_describe(struct program *program, struct bytes *out)
{
    cl_program handle = program->object.program;
    cl_uint count = 0;

    /* Drivers differ on whether a program without kernels is an error to ask about. */
    if (DRIVER(handle)->clCreateKernelsInProgram(handle, 0, NULL, &count) != CL_SUCCESS || !count)
        return CL_SUCCESS;
    cl_kernel *handles = calloc(count, sizeof(cl_kernel));
    cl_int status = handles && ARRAY_RESERVE(&program->kernels, count)
                        ? DRIVER(handle)->clCreateKernelsInProgram(handle, count, handles, NULL)
                        : CL_OUT_OF_HOST_MEMORY;

    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++)
        program->kernels.items[program->kernels.count++] = (struct kernel){.handle = handles[i]};
    ARRAY_EACH (kernel, &program->kernels)
        if (status == CL_SUCCESS)
            status = describe_kernel(kernel, program->device, out);
    free(handles);
    return status;
}
