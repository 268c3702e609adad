/* The set-up that every example needs. Plain OpenCL 1.2, for one thread; any failure ends the
 * program with a message. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <CL/cl.h>

/* Evaluates an OpenCL call that returns its error. */
#define CHECK(call) check(call, #call)

/* Every device of the first platform, in one context, with an in-order queue each. */
struct setup {
    cl_uint count;
    cl_device_id *devices;
    cl_command_queue *queues;
    cl_context context;
    cl_program program;
};

void setup_init(struct setup *setup, const char *source);
void setup_fini(struct setup *setup);

cl_kernel setup_kernel(const struct setup *setup, const char *name);
cl_mem setup_buffer(const struct setup *setup, cl_mem_flags flags, size_t size);
/* Starts a line of output with the device's index and name. */
void setup_print_device(const struct setup *setup, cl_uint device);

void check(cl_int error, const char *what);
/* Zeroed memory. */
void *allocate(size_t count, size_t size);
/* argv[index] as a number from 1 to `highest`, or `fallback` if it is not given. */
size_t size_argument(int argc, char **argv, int index, size_t fallback, size_t highest);
/* Prints the verdict and returns the exit status. */
int report(size_t wrong, size_t total);

#endif
