/* Entry points that build, compile and link programs. Each finishes its work before it returns,
 * which OpenCL allows even where there is a callback. */
#include <string.h>

#include "intercept/core/runtime.h"
#include "intercept/program/program.h"

typedef void CL_CALLBACK build_notifier(cl_program, void *);

static cl_int check_call(cl_uint device_count, const cl_device_id *devices, build_notifier *notify,
                         const void *user)
{
    return !device_count == !devices && (notify || !user) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int check_program(cl_program program, const struct build_plan *plan)
{
    for (cl_uint i = 0; i < plan->device_count; i++)
        if (!program_unit(program, plan->devices[i]))
            return CL_INVALID_DEVICE;
    /* The only binary that can be compiled is SPIR. */
    bool can_compile = program->origin == ORIGIN_BINARY
                           ? plan->options && strstr(plan->options, "-x spir")
                           : program->origin != ORIGIN_BUILT_IN;
    if (program->kernel_count || program->users || program->origin == ORIGIN_LINK ||
        (plan->step == STEP_COMPILE && !can_compile))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

/* Runs a checked plan, and then the callback. */
static cl_int run(cl_program program, const struct build_plan *plan, build_notifier *notify,
                  void *user)
{
    cl_int status = program_run(handle_hold(program), plan);

    if (notify) {
        runtime_leave(NULL);
        notify(program, user);
        runtime_enter();
    }
    handle_drop(program);
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, build_notifier *pfn_notify, void *user_data)
{
    RUNTIME_SCOPE;
    struct build_plan plan = {.step = STEP_BUILD,
                              .options = options,
                              .device_count = num_devices,
                              .devices = device_list};

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    return check_call(num_devices, device_list, pfn_notify, user_data)
               ?: check_program(program, &plan)
               ?: run(program, &plan, pfn_notify, user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        build_notifier *pfn_notify, void *user_data)
{
    RUNTIME_SCOPE;

    if (!handle_is(program, &program_type))
        return CL_INVALID_PROGRAM;
    if (!num_input_headers != !input_headers || !num_input_headers != !header_include_names)
        return CL_INVALID_VALUE;
    struct source_file *headers = calloc(num_input_headers + 1, sizeof(*headers));
    struct build_plan plan = {.step = STEP_COMPILE,
                              .options = options,
                              .device_count = num_devices,
                              .devices = device_list,
                              .headers = headers};
    cl_int status = headers ? check_call(num_devices, device_list, pfn_notify, user_data)
                            : CL_OUT_OF_HOST_MEMORY;

    for (cl_uint i = 0; status == CL_SUCCESS && i < num_input_headers; i++) {
        if (!handle_is(input_headers[i], &program_type))
            status = CL_INVALID_PROGRAM;
        else if (!header_include_names[i] || input_headers[i]->origin != ORIGIN_SOURCE)
            status = CL_INVALID_VALUE;
        else
            headers[plan.header_count++] =
                (struct source_file){(char *)header_include_names[i], input_headers[i]->content};
    }
    status = status ?: check_program(program, &plan) ?: run(program, &plan, pfn_notify, user_data);
    free(headers);
    return status;
}

/* Lists the devices for which every input has something to link. For any other, none may. */
static cl_int choose_devices(cl_program program, const struct build_plan *plan,
                             device_array *chosen)
{
    for (size_t i = 0; i < program->unit_count; i++) {
        size_t ready = 0;

        for (size_t j = 0; j < plan->input_count; j++) {
            const struct unit *unit = program_unit(plan->inputs[j], program->units[i].device);

            ready += unit && unit->id && unit->binary_type != CL_PROGRAM_BINARY_TYPE_NONE &&
                     !unit_is_executable(unit);
        }
        if (ready && ready < plan->input_count)
            return CL_INVALID_OPERATION;
        if (ready && !ARRAY_PUSH(chosen, program->units[i].device))
            return CL_OUT_OF_HOST_MEMORY;
    }
    return chosen->count ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, build_notifier *pfn_notify,
                         void *user_data, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    struct build_plan plan = {.step = STEP_LINK,
                              .options = options,
                              .inputs = input_programs,
                              .input_count = num_input_programs};
    cl_int status = num_input_programs && input_programs
                        ? check_call(num_devices, device_list, pfn_notify, user_data)
                        : CL_INVALID_VALUE;
    device_array chosen = {0};

    if (!handle_is(context, &context_type))
        status = CL_INVALID_CONTEXT;
    for (cl_uint i = 0; status == CL_SUCCESS && i < num_input_programs; i++)
        if (!handle_is(input_programs[i], &program_type) || input_programs[i]->context != context)
            status = CL_INVALID_PROGRAM;
    cl_program program =
        status ? NULL : program_create(context, ORIGIN_LINK, num_devices, device_list, &status);
    status = status ?: choose_devices(program, &plan, &chosen);
    program = handle_return(program, status, &status);
    if (program) {
        plan.devices = chosen.items;
        plan.device_count = chosen.count;
        status = run(program, &plan, pfn_notify, user_data);
    }
    /* After a failed link the program is still returned, for its log. */
    if (program && status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE) {
        handle_take_back(program);
        program = NULL;
    }
    ARRAY_FINI(&chosen);
    if (errcode_ret)
        *errcode_ret = status;
    return program;
}
