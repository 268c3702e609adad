/* Builds a program on all its devices at once. */
#include <string.h>

#include "intercept/core/runtime.h"
#include "intercept/program/program.h"
#include "intercept/program/spirv.h"

/* What is worked out once, from the source, for all devices. */
struct preparation {
    struct source_bundle bundle;
    struct source_facts *facts;
    struct bytes shipped; /* the bundle's files, for workers */
    struct bytes headers; /* the program's own headers, for drivers in this process */
    struct bytes log;     /* why there is no bundle */
    cl_int status;
};

static void append_files(struct bytes *out, const struct source_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        message_append(out, MESSAGE_OF(file, .path = files[i].path,
                                       .text = {files[i].text.data, files[i].text.size}));
}

/* It reads files, so it runs without the lock. */
static void prepare(struct preparation *ready, cl_program program, const struct build_plan *plan)
{
    ready->status = source_bundle_init(&ready->bundle, &program->content, plan->options ?: "",
                                       plan->headers, plan->header_count, &ready->log);
    if (ready->status == CL_SUCCESS) {
        append_files(&ready->shipped, ready->bundle.files.items, ready->bundle.files.count);
        ready->facts = source_facts_create(&ready->bundle);
    }
    append_files(&ready->headers, plan->headers, plan->header_count);
    if (ready->shipped.failed || ready->headers.failed)
        ready->status = CL_OUT_OF_HOST_MEMORY;
}

static cl_int send_step(cl_program program, struct unit *unit, const struct build_plan *plan,
                        const struct preparation *ready, struct request *request)
{
    const struct bytes *content =
        program->origin == ORIGIN_BINARY ? &unit->given.driver : &program->content;
    const struct bytes *files = &ready->headers;
    struct message_build build = {.header = {MESSAGE_build, 0},
                                  .context = unit->site->id,
                                  .device = unit->device->id,
                                  .step = plan->step,
                                  .origin = program->origin,
                                  .options = plan->options ?: "",
                                  .folder = "",
                                  .constants = {program->constants.data, program->constants.size}};
    ARRAY(uint64_t) inputs = {0};

    if (ready->status == CL_OUT_OF_HOST_MEMORY || !ARRAY_RESERVE(&inputs, plan->input_count))
        return CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < plan->input_count; i++)
        inputs.items[inputs.count++] = program_unit(plan->inputs[i], unit->device)->id;
    /* A driver in this process finds the program's files by itself. */
    if (program->origin == ORIGIN_SOURCE && node_is_remote(unit->site->node)) {
        content = &ready->bundle.source;
        files = &ready->shipped;
        build.options = bytes_text(&ready->bundle.options);
        build.folder = ready->bundle.folder;
    }
    build.content.items = content->data;
    build.content.count = content->size;
    build.files.items = files->data;
    build.files.count = files->size;
    build.inputs.items = inputs.items;
    build.inputs.count = inputs.count;

    cl_int status = CL_SUCCESS;
    if (node_is_remote(unit->site->node) && ready->status != CL_SUCCESS) {
        bytes_append(&unit->log, ready->log.data, ready->log.size);
        status = plan->step == STEP_COMPILE ? CL_COMPILE_PROGRAM_FAILURE : ready->status;
    } else if (message_size(&build.header) > MESSAGE_MAX) {
        bytes_printf(&unit->log, "clspan: the program is larger than the limit of %zu MiB\n",
                     MESSAGE_MAX / MIB);
        status = CL_OUT_OF_RESOURCES;
    } else {
        build.id = build.request = request_open(request, unit->site->node);
        node_send(unit->site->node, &build.header);
    }
    ARRAY_FINI(&inputs);
    return status;
}

static void apply_facts(signature_array *signatures, const struct source_facts *facts)
{
    ARRAY_EACH (signature, signatures) {
        signature->may_print = source_facts_may_print(facts);
        signature->may_use_atomics = source_facts_may_use_atomics(facts);
        ARRAY_EACH (parameter, &signature->parameters) {
            if (parameter->form.kind == PARAMETER_NAMED && *parameter->type_name &&
                !strstr(parameter->type_name, "sampler_t") &&
                !source_facts_may_rename_samplers(facts))
                parameter->form.kind = PARAMETER_VALUE;
            if (parameter->form.kind == PARAMETER_BUFFER && !parameter->only_reads)
                parameter->only_reads = source_facts_only_reads(
                    facts, signature->name, parameter->name, parameter->type_name,
                    parameter->form.qualifiers & CL_KERNEL_ARG_TYPE_CONST);
        }
    }
}

static bool apply_il(struct unit *unit, cl_program from)
{
    return from->origin != ORIGIN_IL ||
           spirv_describe(&unit->signatures, from->content.data, from->content.size);
}

/* Adds to the driver's description of the kernels, and keeps the facts for a later link. */
static bool learn(cl_program program, struct unit *unit, const struct build_plan *plan,
                  const struct preparation *ready)
{
    bool ok = signatures_restore(&unit->signatures, &unit->given.signatures) &&
              apply_il(unit, program) &&
              (!ready->facts || source_facts_add(&unit->facts, ready->facts));

    for (size_t i = 0; ok && i < plan->input_count; i++)
        ok = apply_il(unit, plan->inputs[i]) &&
             source_facts_add(&unit->facts, program_unit(plan->inputs[i], unit->device)->facts);
    if (!ok) {
        source_facts_destroy(unit->facts);
        unit->facts = NULL;
    }
    if (unit->facts)
        apply_facts(&unit->signatures, unit->facts);
    return ok;
}

static cl_int take_result(cl_program program, struct unit *unit, const struct build_plan *plan,
                          const struct preparation *ready, struct request *request)
{
    cl_int status = request_wait(request);
    struct reader reader = {request->answer.data, request->answer.size};
    union any_message result;

    if (status == CL_SUCCESS)
        unit->id = request->id;
    if (message_read_as(&reader, MESSAGE_built, &result)) {
        if (node_is_remote(unit->site->node) && *ready->bundle.folder)
            source_bundle_restore_log(&ready->bundle, result.built.log, &unit->log);
        else
            bytes_printf(&unit->log, "%s", result.built.log);
        if (status == CL_SUCCESS)
            unit->binary_type = result.built.binary_type ?: unit->given.type;
        unit->variables_size = result.built.variables_size;
        if (!signatures_read(&unit->signatures, READER_OF(result.built.kernels)) ||
            !learn(program, unit, plan, ready))
            status = CL_OUT_OF_HOST_MEMORY;
    } else if (unit->site->node->is_lost) {
        bytes_printf(&unit->log, "clspan: %s\n", cluster.fault.text);
    }
    bytes_fini(&request->answer);
    return status;
}

static bool is_named(cl_device_id device, const struct build_plan *plan)
{
    for (cl_uint i = 0; i < plan->device_count; i++)
        if (plan->devices[i] == device)
            return true;
    return !plan->device_count;
}

/* A build for a device serves its sub-devices too, unless they have had their own. A link names
 * every device that its inputs serve. */
static bool is_chosen(const struct unit *unit, const struct build_plan *plan)
{
    for (cl_device_id device = unit->device; device; device = device->parent) {
        if (is_named(device, plan))
            return true;
        if (unit->was_named || plan->step == STEP_LINK)
            break;
    }
    return false;
}

static void hold_inputs(const struct build_plan *plan, bool holds)
{
    for (size_t i = 0; i < plan->input_count; i++) {
        plan->inputs[i]->users += holds ? 1 : -1;
        if (holds)
            handle_hold(plan->inputs[i]);
        else
            handle_drop(plan->inputs[i]);
    }
}

cl_int program_run(cl_program program, const struct build_plan *plan)
{
    struct request *requests = calloc(program->unit_count, sizeof(*requests));
    struct preparation ready = {0};
    cl_int first_failure = CL_SUCCESS;

    if (!requests)
        return CL_OUT_OF_HOST_MEMORY;
    program->users++;
    hold_inputs(plan, true);
    for (size_t i = 0; i < program->unit_count; i++) {
        if (is_chosen(&program->units[i], plan)) {
            unit_reset(&program->units[i]);
            program->units[i].status = CL_BUILD_IN_PROGRESS;
            program->units[i].was_named =
                plan->step != STEP_LOAD && is_named(program->units[i].device, plan);
            if (plan->options)
                bytes_printf(&program->units[i].options, "%s", plan->options);
        }
    }
    if (program->origin == ORIGIN_SOURCE) {
        runtime_leave(NULL);
        prepare(&ready, program, plan);
        runtime_enter();
    }
    for (size_t i = 0; i < program->unit_count; i++)
        if (is_chosen(&program->units[i], plan))
            requests[i].status = send_step(program, &program->units[i], plan, &ready, &requests[i])
                                     ?: requests[i].status;
    for (size_t i = 0; i < program->unit_count; i++) {
        struct unit *unit = &program->units[i];

        if (!is_chosen(unit, plan))
            continue;
        cl_int status = requests[i].id ? take_result(program, unit, plan, &ready, &requests[i])
                                       : requests[i].status;
        unit->status = plan->step == STEP_LOAD ? CL_BUILD_NONE
                       : status == CL_SUCCESS  ? CL_BUILD_SUCCESS
                                               : CL_BUILD_ERROR;
        first_failure = first_failure ?: status;
    }
    hold_inputs(plan, false);
    program->users--;

    source_facts_destroy(ready.facts);
    source_bundle_fini(&ready.bundle);
    bytes_fini(&ready.shipped);
    bytes_fini(&ready.headers);
    bytes_fini(&ready.log);
    free(requests);
    return first_failure;
}

cl_int program_check_il(cl_program program)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;

    for (size_t i = 0; i < program->unit_count; i++) {
        if (!*device_text(program->units[i].device, CL_DEVICE_IL_VERSION))
            continue;
        /* A copy is loaded, since the program itself may have been built. */
        cl_program trial =
            program_create(program->context, ORIGIN_IL, 1, &program->units[i].device, &status);
        if (!trial)
            break;
        bytes_append(&trial->content, program->content.data, program->content.size);
        bytes_append(&trial->constants, program->constants.data, program->constants.size);
        status = trial->content.failed || trial->constants.failed
                     ? CL_OUT_OF_HOST_MEMORY
                     : program_run(trial, &(struct build_plan){.step = STEP_LOAD});
        handle_drop(trial);
        break;
    }
    return status;
}
