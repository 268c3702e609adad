/* Entry points that set a kernel's arguments. */
#include <string.h>

#include "intercept/core/runtime.h"
#include "intercept/memory/svm.h"
#include "intercept/program/kernel.h"

static void set_object(struct slot *slot, void *object, uint64_t id)
{
    slot->argument = (struct argument){ARGUMENT_OBJECT, 0, id};
    slot->object = object;
}

static cl_int set_memory(cl_kernel kernel, struct slot *slot, const struct parameter_form *form,
                         cl_mem memory)
{
    bool is_image = form->kind != PARAMETER_BUFFER;

    if (!memory && !is_image) {
        set_object(slot, NULL, 0);
        return CL_SUCCESS;
    }
    if (!handle_is(memory, &memory_type) || memory->context != kernel->program->context ||
        memory_is_image(memory) != is_image)
        return CL_INVALID_MEM_OBJECT;
    if (is_image &&
        ((form->access == CL_KERNEL_ARG_ACCESS_READ_ONLY && memory->flags & CL_MEM_WRITE_ONLY) ||
         (form->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && memory->flags & CL_MEM_READ_ONLY)))
        return CL_INVALID_ARG_VALUE;
    set_object(slot, memory, memory->id);
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_kernel kernel, struct slot *slot, cl_sampler sampler)
{
    if (!handle_is(sampler, &sampler_type) || sampler->context != kernel->program->context)
        return CL_INVALID_SAMPLER;
    set_object(slot, sampler, sampler->id);
    return CL_SUCCESS;
}

/* Only the driver knows the size of a struct, and how strict it is. It is asked once. It waits. */
static cl_int check_size(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct parameter_form *form = &kernel->signature->parameters.items[index].form;
    const struct unit *unit = kernel->unit;

    if (size == form->size && size)
        return CL_SUCCESS;
    if (!size || size > MAX(device_number(unit->device, CL_DEVICE_MAX_PARAMETER_SIZE), 64 * KIB))
        return CL_INVALID_ARG_SIZE;
    for (size_t i = 0; unit->site->node->is_lost && i < kernel->program->unit_count; i++)
        if (kernel_signature(kernel, &kernel->program->units[i]))
            unit = &kernel->program->units[i];
    cl_int status = node_ask(
        unit->site->node,
        (struct message_query){.question = QUESTION_ARGUMENT,
                               .object = unit->id,
                               .kernel = kernel_signature(kernel, unit) - unit->signatures.items,
                               .name = index,
                               .input = {value, size}},
        NULL);
    if (status == CL_SUCCESS)
        form->size = size;
    /* Waiting may have set off more than the caller's scope sees to. */
    runtime_leave(NULL);
    runtime_enter();
    return status;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct slot *slot = &kernel->slots[index];
    cl_int status = check_size(kernel, index, size, value);

    if (status != CL_SUCCESS)
        return status;
    if (size <= sizeof(slot->argument.value)) {
        slot->argument = (struct argument){ARGUMENT_SMALL, size, 0};
        memcpy(&slot->argument.value, value, size);
        return CL_SUCCESS;
    }
    if (size > slot->room) {
        size_t offset = kernel->values.size;

        if (!bytes_extend(&kernel->values, align_up(size, 8)))
            return CL_OUT_OF_HOST_MEMORY;
        slot->offset = offset;
        slot->room = size;
    }
    memcpy(kernel->values.data + slot->offset, value, size);
    slot->argument = (struct argument){ARGUMENT_LARGE, size, slot->offset};
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    RUNTIME_GLANCE;
    void *handle = NULL;

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    if (arg_index >= kernel->signature->parameters.count)
        return CL_INVALID_ARG_INDEX;
    const struct parameter_form *form = &kernel->signature->parameters.items[arg_index].form;
    struct slot *slot = &kernel->slots[arg_index];

    /* Where the driver gives no information, a buffer parameter may be local memory instead. The
     * driver's call for eight bytes of that is also its call for a null buffer. */
    if (form->kind == PARAMETER_LOCAL ||
        (form->kind == PARAMETER_BUFFER && !form->address && !arg_value)) {
        if (arg_value || !arg_size)
            return arg_value ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE;
        slot->argument = (struct argument){ARGUMENT_LOCAL, 0, arg_size};
        return CL_SUCCESS;
    }
    if (!arg_value && form->kind != PARAMETER_BUFFER)
        return CL_INVALID_ARG_VALUE;
    if (arg_value && arg_size == sizeof(handle))
        memcpy(&handle, arg_value, sizeof(handle));
    if (form->kind >= PARAMETER_BUFFER && arg_size != sizeof(handle))
        return CL_INVALID_ARG_SIZE;

    /* A value is looked up among the live handles only where its kind is in doubt. */
    if (form->kind == PARAMETER_SAMPLER ||
        (form->kind != PARAMETER_VALUE && form->kind < PARAMETER_BUFFER &&
         handle_is(handle, &sampler_type)))
        return set_sampler(kernel, slot, handle);
    if (form->kind >= PARAMETER_BUFFER ||
        (form->kind == PARAMETER_UNKNOWN && handle_is(handle, &memory_type) &&
         memory_is_image(handle)))
        return set_memory(kernel, slot, form, handle);
    return set_value(kernel, arg_index, arg_size, arg_value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    RUNTIME_SCOPE;

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    if (!svm_capabilities(kernel->program->context))
        return CL_INVALID_OPERATION;
    if (arg_index >= kernel->signature->parameters.count)
        return CL_INVALID_ARG_INDEX;
    if (kernel->signature->parameters.items[arg_index].form.kind != PARAMETER_BUFFER)
        return CL_INVALID_ARG_VALUE;
    kernel->slots[arg_index].argument = (struct argument){ARGUMENT_SVM, 0, (uintptr_t)arg_value};
    kernel->slots[arg_index].object = (void *)arg_value;
    return CL_SUCCESS;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
                           size_t param_value_size, const void *param_value)
{
    RUNTIME_SCOPE;

    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    cl_device_svm_capabilities svm = svm_capabilities(kernel->program->context);
    if (!svm)
        return CL_INVALID_OPERATION;
    if (param_name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && param_value &&
        param_value_size == sizeof(cl_bool))
        return *(const cl_bool *)param_value && !(svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
                   ? CL_INVALID_OPERATION
                   : CL_SUCCESS;
    if (param_name != CL_KERNEL_EXEC_INFO_SVM_PTRS || param_value_size % sizeof(void *) ||
        (!param_value && param_value_size) || param_value_size > MESSAGE_MAX / 2)
        return CL_INVALID_VALUE;
    bytes_clear(&kernel->svm_pointers);
    bytes_append(&kernel->svm_pointers, param_value, param_value_size);
    return kernel->svm_pointers.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}
