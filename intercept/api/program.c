/* Entry points that create and describe programs. */
#include "intercept/program/program.h"

#include <string.h>

#include "intercept/core/runtime.h"

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    cl_int status = count && strings ? CL_SUCCESS : CL_INVALID_VALUE;

    if (!handle_is(context, &context_type))
        status = CL_INVALID_CONTEXT;
    cl_program program = status ? NULL : program_create(context, ORIGIN_SOURCE, 0, NULL, &status);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        if (!strings[i])
            status = CL_INVALID_VALUE;
        else /* Programs often count a string's NUL in its length. */
            bytes_append(&program->content, strings[i],
                         lengths && lengths[i] ? strnlen(strings[i], lengths[i])
                                               : strlen(strings[i]));
    }
    if (program && program->content.failed)
        status = CL_OUT_OF_HOST_MEMORY;
    return handle_return(program, status, errcode_ret);
}

static cl_int take_binary(struct unit *unit, const unsigned char *data, size_t size)
{
    if (!data || !size)
        return CL_INVALID_VALUE;
    binary_fini(&unit->given);
    size_t unpadded = binary_unpadded_size(data, size);
    if (!binary_is_clspan(data, unpadded)) {
        bytes_append(&unit->given.driver, data, size);
        return unit->given.driver.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    }
    /* Drivers cannot be relied on to refuse each other's binaries. */
    return binary_read(&unit->given, data, unpadded)
               ?: strcmp(unit->given.vendor, device_text(unit->device, CL_DEVICE_VENDOR)) == 0
                  ? CL_SUCCESS
                  : CL_INVALID_BINARY;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    cl_int status =
        num_devices && device_list && lengths && binaries ? CL_SUCCESS : CL_INVALID_VALUE;

    if (!handle_is(context, &context_type))
        status = CL_INVALID_CONTEXT;
    cl_program program =
        status ? NULL : program_create(context, ORIGIN_BINARY, num_devices, device_list, &status);
    if (!program)
        return handle_return(NULL, status, errcode_ret);

    for (cl_uint i = 0; i < num_devices; i++) {
        cl_int taken = take_binary(program_unit(program, device_list[i]), binaries[i], lengths[i]);

        if (binary_status)
            binary_status[i] = taken;
        status = status ?: taken;
    }
    if (status != CL_SUCCESS)
        return handle_return(program, status, errcode_ret);
    status = program_run(program, &(struct build_plan){.step = STEP_LOAD});
    for (cl_uint i = 0; binary_status && i < num_devices; i++)
        binary_status[i] =
            program_unit(program, device_list[i])->id ? CL_SUCCESS : CL_INVALID_BINARY;
    return handle_return(program, status, errcode_ret);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    cl_int status = num_devices && device_list && kernel_names ? CL_SUCCESS : CL_INVALID_VALUE;

    if (!handle_is(context, &context_type))
        status = CL_INVALID_CONTEXT;
    cl_program program =
        status ? NULL : program_create(context, ORIGIN_BUILT_IN, num_devices, device_list, &status);
    if (program) {
        bytes_append(&program->content, kernel_names, strlen(kernel_names) + 1);
        status = program->content.failed
                     ? CL_OUT_OF_HOST_MEMORY
                     : program_run(program, &(struct build_plan){.step = STEP_BUILD});
    }
    return handle_return(program, status, errcode_ret);
}

static bool takes_il(cl_context context)
{
    ARRAY_EACH (device, &context->devices)
        if (*device_text(*device, CL_DEVICE_IL_VERSION))
            return true;
    return false;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    cl_int status = !handle_is(context, &context_type) ? CL_INVALID_CONTEXT
                    : !takes_il(context)               ? CL_INVALID_OPERATION
                    : !il || !length                   ? CL_INVALID_VALUE
                                                       : CL_SUCCESS;
    cl_program program = status ? NULL : program_create(context, ORIGIN_IL, 0, NULL, &status);

    if (program) {
        bytes_append(&program->content, il, length);
        status = program->content.failed ? CL_OUT_OF_HOST_MEMORY : program_check_il(program);
    }
    return handle_return(program, status, errcode_ret);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    RUNTIME_SCOPE;

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    if (!takes_il(program->context))
        return CL_INVALID_OPERATION;
    if (program->origin != ORIGIN_IL)
        return CL_INVALID_PROGRAM;
    if (!spec_value || !spec_size || spec_size > sizeof(cl_ulong))
        return CL_INVALID_VALUE;
    size_t before = program->constants.size;
    message_append(&program->constants,
                   MESSAGE_OF(property, .name = spec_id, .value = {spec_value, spec_size}));
    cl_int status = program->constants.failed ? CL_OUT_OF_HOST_MEMORY : program_check_il(program);
    if (status != CL_SUCCESS)
        program->constants.size = before;
    return status;
}

cl_int clRetainProgram(cl_program program)
{
    return handle_retain(program, &program_type);
}

cl_int clReleaseProgram(cl_program program)
{
    return handle_release(program, &program_type);
}

static cl_int get_binaries(cl_program program, bool sizes_only, struct info info)
{
    size_t size = program->unit_count * sizeof(size_t);

    if (info.value && info.room < size)
        return CL_INVALID_VALUE;
    if (info.size)
        *info.size = size;
    cl_int status = info.value ? program_export(program) : CL_SUCCESS;
    for (size_t i = 0; info.value && status == CL_SUCCESS && i < program->unit_count; i++) {
        const struct bytes *binary = &program->units[i].exported;

        if (sizes_only)
            ((size_t *)info.value)[i] = binary->size;
        else if (((void **)info.value)[i] && binary->size)
            memcpy(((void **)info.value)[i], binary->data, binary->size);
    }
    return status;
}

static cl_int get_list(cl_program program, cl_program_info name, struct info info)
{
    const struct unit *unit = program_executable(program);
    struct bytes list = {0};

    if (name == CL_PROGRAM_DEVICES) {
        for (size_t i = 0; i < program->unit_count; i++)
            bytes_append(&list, &program->units[i].device, sizeof(cl_device_id));
    } else if (!unit) {
        return CL_INVALID_PROGRAM_EXECUTABLE;
    } else if (name == CL_PROGRAM_NUM_KERNELS) {
        return INFO_VALUE(info, size_t, unit->signatures.count);
    } else {
        ARRAY_EACH (signature, &unit->signatures)
            bytes_printf(&list, "%s%s", list.size ? ";" : "", signature->name);
        bytes_append(&list, "", 1);
    }
    cl_int status = list.failed ? CL_OUT_OF_HOST_MEMORY : info_bytes(info, list.data, list.size);
    bytes_fini(&list);
    return status;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    switch (param_name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, program->handle.references);
    case CL_PROGRAM_CONTEXT:
        return INFO_VALUE(info, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return INFO_VALUE(info, cl_uint, program->unit_count);
    case CL_PROGRAM_SOURCE:
        return info_text(info, program->origin == ORIGIN_SOURCE ? program->content.data : "");
    case CL_PROGRAM_IL:
        return info_bytes(info, program->content.data,
                          program->origin == ORIGIN_IL ? program->content.size : 0);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return get_binaries(program, param_name == CL_PROGRAM_BINARY_SIZES, info);
    case CL_PROGRAM_DEVICES:
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return get_list(program, param_name, info);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return INFO_VALUE(info, cl_bool, CL_FALSE);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    const struct unit *unit = program_unit(program, device);
    if (!unit)
        return CL_INVALID_DEVICE;
    switch (param_name) {
    case CL_PROGRAM_BUILD_STATUS:
        return INFO_VALUE(info, cl_build_status, unit->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return info_text(info, unit->options.data);
    case CL_PROGRAM_BUILD_LOG:
        return info_text(info, unit->log.data);
    case CL_PROGRAM_BINARY_TYPE:
        return INFO_VALUE(info, cl_program_binary_type, unit->binary_type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return INFO_VALUE(info, size_t, unit->variables_size);
    default:
        return CL_INVALID_VALUE;
    }
}
