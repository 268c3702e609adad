/* Entry points that create and describe kernels. */
#include "intercept/program/kernel.h"

#include <string.h>

#include "intercept/core/runtime.h"

static void destroy(struct handle *handle)
{
    cl_kernel kernel = (cl_kernel)handle;

    bytes_fini(&kernel->values);
    free(kernel->launch);
    bytes_fini(&kernel->svm_pointers);
    kernel->program->kernel_count--;
    handle_drop(kernel->program);
    handle_free(handle);
}

const struct handle_type kernel_type = {destroy, CL_INVALID_KERNEL};

struct signature *kernel_signature(cl_kernel kernel, const struct unit *unit)
{
    if (unit == kernel->unit)
        return kernel->signature;
    return unit && unit_is_executable(unit)
               ? signatures_find(&unit->signatures, kernel->signature->name)
               : NULL;
}

cl_ulong kernel_local_memory(cl_kernel kernel, const struct signature *signature)
{
    cl_ulong total = signature->limits.local_memory;

    for (size_t i = 0; i < signature->parameters.count; i++)
        if (kernel->slots[i].argument.kind == ARGUMENT_LOCAL)
            total += MIN(kernel->slots[i].argument.value, UINT32_MAX);
    return total;
}

static bool is_alike(const struct signature *a, const struct signature *b)
{
    if (!b || a->parameters.count != b->parameters.count)
        return false;
    for (size_t i = 0; i < a->parameters.count; i++) {
        const struct parameter_form *x = &a->parameters.items[i].form;
        const struct parameter_form *y = &b->parameters.items[i].form;

        if (x->address && y->address &&
            (x->address != y->address || (x->size && y->size && x->size != y->size)))
            return false;
    }
    return true;
}

static cl_kernel create(cl_program program, struct unit *unit, struct signature *signature,
                        cl_int *status)
{
    for (size_t i = 0; i < program->unit_count; i++) {
        const struct unit *other = &program->units[i];

        if (other != unit && unit_is_executable(other) &&
            !is_alike(signature, signatures_find(&other->signatures, signature->name)))
            return handle_return(NULL, CL_INVALID_KERNEL_DEFINITION, status);
    }
    cl_kernel kernel = handle_create(&kernel_type, sizeof(*kernel) + signature->parameters.count *
                                                                         sizeof(struct slot));
    if (kernel) {
        kernel->program = handle_hold(program);
        kernel->unit = unit;
        kernel->signature = signature;
        program->kernel_count++;
    }
    return handle_return(kernel, CL_SUCCESS, status);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;

    if (!handle_is(program, &program_type))
        return handle_return(NULL, CL_INVALID_PROGRAM, errcode_ret);
    if (!kernel_name)
        return handle_return(NULL, CL_INVALID_VALUE, errcode_ret);
    struct unit *unit = program_executable(program);
    if (!unit)
        return handle_return(NULL, CL_INVALID_PROGRAM_EXECUTABLE, errcode_ret);
    struct signature *signature = signatures_find(&unit->signatures, kernel_name);
    return signature ? create(program, unit, signature, errcode_ret)
                     : handle_return(NULL, CL_INVALID_KERNEL_NAME, errcode_ret);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    RUNTIME_SCOPE;
    cl_uint count = 0;

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    struct unit *unit = program_executable(program);
    if (!unit)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (kernels && num_kernels < unit->signatures.count)
        return CL_INVALID_VALUE;
    ARRAY_EACH (signature, &unit->signatures) {
        cl_int status;
        cl_kernel kernel = create(program, unit, signature, &status);

        if (status == CL_OUT_OF_HOST_MEMORY) {
            while (kernels && count)
                handle_take_back(kernels[--count]);
            return status;
        }
        if (kernel && kernels)
            kernels[count] = kernel;
        else if (kernel)
            handle_take_back(kernel);
        count += status == CL_SUCCESS;
    }
    if (num_kernels_ret)
        *num_kernels_ret = count;
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;

    if (!handle_is(source_kernel, &kernel_type))
        return handle_return(NULL, CL_INVALID_KERNEL, errcode_ret);
    cl_kernel clone =
        create(source_kernel->program, source_kernel->unit, source_kernel->signature, errcode_ret);
    if (!clone)
        return NULL;
    memcpy(clone->slots, source_kernel->slots,
           clone->signature->parameters.count * sizeof(struct slot));
    bytes_append(&clone->values, source_kernel->values.data, source_kernel->values.size);
    bytes_append(&clone->svm_pointers, source_kernel->svm_pointers.data,
                 source_kernel->svm_pointers.size);
    if (!clone->values.failed && !clone->svm_pointers.failed)
        return clone;
    handle_take_back(clone);
    return handle_return(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return handle_retain(kernel, &kernel_type);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return handle_release(kernel, &kernel_type);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    switch (param_name) {
    case CL_KERNEL_FUNCTION_NAME:
        return info_text(info, kernel->signature->name);
    case CL_KERNEL_NUM_ARGS:
        return INFO_VALUE(info, cl_uint, kernel->signature->parameters.count);
    case CL_KERNEL_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, kernel->handle.references);
    case CL_KERNEL_CONTEXT:
        return INFO_VALUE(info, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return INFO_VALUE(info, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return info_text(info, kernel->signature->attributes);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name,
                          size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    if (arg_indx >= kernel->signature->parameters.count)
        return CL_INVALID_ARG_INDEX;
    const struct parameter *parameter = &kernel->signature->parameters.items[arg_indx];
    /* clspan asks for the information in every build. A program that gave options without asking
     * would not have had it; with no options at all, some drivers keep it. */
    const char *options = kernel->unit->options.data;
    if (!parameter->form.address || (kernel->program->origin == ORIGIN_SOURCE && options &&
                                     !strstr(options, "-cl-kernel-arg-info")))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    switch (param_name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return INFO_VALUE(info, cl_kernel_arg_address_qualifier, parameter->form.address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return INFO_VALUE(info, cl_kernel_arg_access_qualifier, parameter->form.access);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return INFO_VALUE(info, cl_kernel_arg_type_qualifier, parameter->form.qualifiers);
    case CL_KERNEL_ARG_TYPE_NAME:
        return info_text(info, parameter->type_name);
    case CL_KERNEL_ARG_NAME:
        return info_text(info, parameter->name);
    default:
        return CL_INVALID_VALUE;
    }
}

/* The unit for a query's device, which may be left out if the program has only one. */
static const struct unit *queried_unit(cl_kernel kernel, cl_device_id device)
{
    cl_program program = kernel->program;
    const struct unit *unit =
        !device && program->unit_count == 1 ? program->units : program_unit(program, device);

    return kernel_signature(kernel, unit) ? unit : NULL;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    const struct signature *signature = kernel_signature(kernel, queried_unit(kernel, device));
    if (!signature)
        return CL_INVALID_DEVICE;
    const struct kernel_limits *limits = &signature->limits;
    switch (param_name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return INFO_VALUE(info, size_t, limits->group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return info_bytes(info, limits->required_size, sizeof(limits->required_size));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return INFO_VALUE(info, size_t, limits->size_multiple);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return INFO_VALUE(info, cl_ulong, kernel_local_memory(kernel, signature));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return INFO_VALUE(info, cl_ulong, limits->private_memory);
    case CL_KERNEL_GLOBAL_WORK_SIZE:
        /* Only built-in kernels and custom devices have one. */
        return limits->global_size[0]
                   ? info_bytes(info, limits->global_size, sizeof(limits->global_size))
                   : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info param_name, size_t input_value_size,
                               const void *input_value, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    /* No input or answer is longer than a size for each dimension. */
    const size_t longest = 3 * sizeof(size_t);
    struct bytes answer;

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    const struct unit *unit = queried_unit(kernel, device);
    if (!unit)
        return CL_INVALID_DEVICE;
    if (!device_number(unit->device, CL_DEVICE_MAX_NUM_SUB_GROUPS) &&
        !strstr(device_text(unit->device, CL_DEVICE_EXTENSIONS), "_subgroups"))
        return CL_INVALID_OPERATION;
    if (input_value && input_value_size > longest)
        return CL_INVALID_VALUE;
    cl_int status = node_ask(
        unit->site->node,
        (struct message_query){.question = QUESTION_SUB_GROUP,
                               .object = unit->id,
                               .kernel = kernel_signature(kernel, unit) - unit->signatures.items,
                               .name = param_name,
                               .detail = param_value ? MIN(param_value_size, longest) : longest,
                               .input = {input_value, input_value ? input_value_size : 0}},
        &answer);
    status = status
                 ?: info_bytes((struct info){param_value_size, param_value, param_value_size_ret},
                               answer.data, answer.size);
    bytes_fini(&answer);
    return status;
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel in_kernel, cl_device_id in_device,
                                  cl_kernel_sub_group_info param_name, size_t input_value_size,
                                  const void *input_value, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    return clGetKernelSubGroupInfo(in_kernel, in_device, param_name, input_value_size, input_value,
                                   param_value_size, param_value, param_value_size_ret);
}
