/* A program, which is built for each of its devices separately. All calls are under the
 * runtime's lock. */
#ifndef CLSPAN_INTERCEPT_PROGRAM_PROGRAM_H
#define CLSPAN_INTERCEPT_PROGRAM_PROGRAM_H

#include "intercept/core/context.h"
#include "intercept/program/binary.h"
#include "intercept/source/facts.h"

/* The program on one device. */
struct unit {
    cl_device_id device;
    struct site *site;
    uint64_t id; /* of the driver's program, or 0 */
    cl_build_status status;
    bool was_named; /* its last build was its own, not an ancestor's */
    cl_program_binary_type binary_type;
    size_t variables_size;
    struct bytes options, log;
    signature_array signatures;
    struct source_facts *facts; /* of all the source that went into it, or NULL */
    struct binary given;        /* what the program was created from, for ORIGIN_BINARY */
    struct bytes exported;      /* CL_PROGRAM_BINARIES, once asked for */
};

struct _cl_program {
    struct handle handle;
    cl_context context;
    enum program_origin origin;
    struct bytes content;   /* the source, the IL or the built-in kernels' names */
    struct bytes constants; /* `property` messages */
    size_t kernel_count;
    size_t users; /* calls that are waiting on its driver programs */
    size_t unit_count;
    struct unit units[];
};

extern const struct handle_type program_type;

/* With no list, for all the context's devices. NULL with `status` set on failure. */
cl_program program_create(cl_context context, enum program_origin origin, cl_uint device_count,
                          const cl_device_id *devices, cl_int *status);
struct unit *program_unit(cl_program program, cl_device_id device);
/* Forgets the unit's build. */
void unit_reset(struct unit *unit);

static inline bool unit_is_executable(const struct unit *unit)
{
    return unit->status == CL_BUILD_SUCCESS &&
           unit->binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

/* The first unit with an executable, or NULL. */
struct unit *program_executable(cl_program program);
/* Fills in `exported` for every unit that has a binary. It waits. */
cl_int program_export(cl_program program);

/* build.c */
struct build_plan {
    enum build_step step;
    const char *options;
    cl_uint device_count; /* 0: all of the program's */
    const cl_device_id *devices;
    const struct source_file *headers;
    size_t header_count;
    const cl_program *inputs;
    size_t input_count;
};

/* Runs a step on all its devices at once, and returns the first failure. It waits. */
cl_int program_run(cl_program program, const struct build_plan *plan);
/* Asks a driver whether it accepts the program's IL and constants. It waits. */
cl_int program_check_il(cl_program program);

#endif
