#include "intercept/program/program.h"

void unit_reset(struct unit *unit)
{
    if (unit->id)
        node_send(unit->site->node, MESSAGE_OF(release, .id = unit->id));
    unit->id = 0;
    unit->status = CL_BUILD_NONE;
    unit->binary_type = unit->given.type;
    bytes_fini(&unit->options);
    bytes_fini(&unit->log);
    bytes_fini(&unit->exported);
    signatures_fini(&unit->signatures);
    source_facts_destroy(unit->facts);
    unit->facts = NULL;
}

static void destroy(struct handle *handle)
{
    cl_program program = (cl_program)handle;

    for (size_t i = 0; i < program->unit_count; i++) {
        unit_reset(&program->units[i]);
        binary_fini(&program->units[i].given);
    }
    bytes_fini(&program->content);
    bytes_fini(&program->constants);
    handle_drop(program->context);
    handle_free(handle);
}

const struct handle_type program_type = {destroy, CL_INVALID_PROGRAM};

cl_program program_create(cl_context context, enum program_origin origin, cl_uint device_count,
                          const cl_device_id *devices, cl_int *status)
{
    size_t count = devices ? device_count : context->devices.count;

    for (size_t i = 0; devices && i < count; i++) {
        if (!context_site(context, devices[i])) {
            *status = CL_INVALID_DEVICE;
            return NULL;
        }
    }
    cl_program program =
        handle_create(&program_type, sizeof(*program) + count * sizeof(struct unit));
    *status = program ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    if (!program)
        return NULL;
    program->context = handle_hold(context);
    program->origin = origin;
    for (size_t i = 0; i < count; i++) {
        cl_device_id device = devices ? devices[i] : context->devices.items[i];

        if (!program_unit(program, device))
            program->units[program->unit_count++] = (struct unit){
                .device = device, .site = context_site(context, device), .status = CL_BUILD_NONE};
    }
    return program;
}

struct unit *program_unit(cl_program program, cl_device_id device)
{
    for (size_t i = 0; i < program->unit_count; i++)
        if (program->units[i].device == device)
            return &program->units[i];
    return NULL;
}

struct unit *program_executable(cl_program program)
{
    for (size_t i = 0; i < program->unit_count; i++)
        if (unit_is_executable(&program->units[i]))
            return &program->units[i];
    return NULL;
}

static bool needs_export(cl_program program, const struct unit *unit)
{
    return unit->id && !unit->exported.size && program->origin != ORIGIN_BUILT_IN;
}

static cl_int wrap(struct unit *unit, const struct bytes *driver)
{
    struct binary binary = {unit->binary_type, (char *)device_text(unit->device, CL_DEVICE_VENDOR),
                            *driver,
                            unit_is_executable(unit) ? unit->signatures : unit->given.signatures};

    if (driver->size)
        binary_write(&binary, &unit->exported);
    if (!unit->exported.failed)
        return CL_SUCCESS;
    bytes_fini(&unit->exported);
    return CL_OUT_OF_HOST_MEMORY;
}

cl_int program_export(cl_program program)
{
    struct request *requests = calloc(program->unit_count, sizeof(*requests));
    cl_int status = requests ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;

    program->users++;
    for (size_t i = 0; requests && i < program->unit_count; i++) {
        struct unit *unit = &program->units[i];

        if (needs_export(program, unit))
            node_send(unit->site->node,
                      MESSAGE_OF(query, .request = request_open(&requests[i], unit->site->node),
                                 .question = QUESTION_BINARY, .object = unit->id));
    }
    for (size_t i = 0; requests && i < program->unit_count; i++) {
        if (!requests[i].id)
            continue;
        cl_int answer = request_wait(&requests[i]) ?: wrap(&program->units[i], &requests[i].answer);
        status = status ?: answer;
        bytes_fini(&requests[i].answer);
    }
    program->users--;
    free(requests);
    return status;
}
