/* Programs in an executor. Each is built for one device and has one driver kernel for each of
 * its functions, since every launch brings its own arguments. The threading rule is
 * executor.h's. */
#ifndef CLSPAN_REMOTE_EXECUTOR_BUILD_H
#define CLSPAN_REMOTE_EXECUTOR_BUILD_H

#include "remote/executor/objects.h"

struct kernel {
    cl_kernel handle;
    cl_uint argument_count;
    struct argument *arguments; /* as the driver has them now */
};

struct program {
    struct object object;
    cl_device_id device;
    ARRAY(struct kernel) kernels;
};

void program_build(struct executor *executor, const struct message_build *message);
void program_fini(struct program *program);
/* Like object_find. */
struct kernel *kernel_find(struct executor *executor, uint64_t program, uint32_t index,
                           cl_int *status);

/* A driver's dispatch table ends with the functions of its version, such as "OpenCL 2.1". */
bool driver_reaches(cl_device_id device, const char *version);
void *driver_extension(cl_device_id device, const char *name);
/* A function of OpenCL 2.1, or an older driver's extension that it came from, or NULL. */
#define DRIVER_SINCE_2_1(device, function)                                                         \
    (driver_reaches(device, "OpenCL 2.1")                                                          \
         ? DRIVER(device)->function                                                                \
         : (__typeof__(function) *)driver_extension(device, #function "KHR"))

/* signature.c: creates the kernels of a built program, and appends a `kernel` message for each.
 * It touches only its arguments. */
cl_int program_describe(struct program *program, struct bytes *out);

#endif
