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

/* signature.c: creates the kernels of a built program, and appends a `kernel` message for each.
 * It touches only its arguments. */
cl_int program_describe(struct program *program, struct bytes *out);

#endif
