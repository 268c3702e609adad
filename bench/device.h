/* Finds and opens an OpenCL device for the benchmark's programs. Any failure ends the process with
 * a message, so none of this belongs in the library. One thread. */
#ifndef CLSPAN_BENCH_DEVICE_H
#define CLSPAN_BENCH_DEVICE_H

#include <CL/cl.h>
#include <stdbool.h>

struct device_identity {
    char name[256], platform[256];
    cl_uint worker; /* the clspan worker that drives it, or 0 */
};

struct device {
    cl_device_id id;
    struct device_identity identity;
    cl_context context;
    cl_command_queue queue;
};

#define MUST(call) device_require(call, #call)

_Noreturn void device_fail(cl_int status, const char *what);

static inline void device_require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        device_fail(status, what);
}

/* Prints the name of each device, one a line, in the loader's order. */
void device_list(void);
/* Opens the first device with this name, or the first of all for NULL; false if there is none. */
bool device_open(struct device *device, const char *name);
void device_close(struct device *device);

cl_program device_build(const struct device *device, cl_uint count, const char **sources);
cl_kernel device_kernel(cl_program program, const char *name);
cl_mem device_buffer(const struct device *device, cl_mem_flags flags, size_t size, void *host);
/* Blocking transfers of a buffer's first `size` bytes. */
void device_write(const struct device *device, cl_mem buffer, const void *data, size_t size);
void device_read(const struct device *device, cl_mem buffer, void *data, size_t size);

#endif
