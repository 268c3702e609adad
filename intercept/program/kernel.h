/* A kernel lives in the library alone: it is a function's name and the arguments that each launch
 * will carry. All calls are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_PROGRAM_KERNEL_H
#define CLSPAN_INTERCEPT_PROGRAM_KERNEL_H

#include "intercept/program/program.h"

struct _cl_sampler {
    struct handle handle;
    cl_context context;
    uint64_t id;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    struct bytes property_list;
};

struct slot {
    struct argument argument; /* an object's id is that at the first site */
    /* The memory object or sampler, which the kernel does not hold, or the SVM address. */
    void *object;
    size_t offset, room; /* its part of `values` */
};

struct _cl_kernel {
    struct handle handle;
    cl_program program;
    struct unit *unit; /* the first with an executable, which speaks for them all */
    struct signature *signature;
    struct bytes values;
    struct bytes svm_pointers; /* from clSetKernelExecInfo */
    struct launch *launch;     /* the last, kept by launch.c */
    struct slot slots[];
};

extern const struct handle_type kernel_type, sampler_type;

/* The kernel's function on a device, or NULL. */
struct signature *kernel_signature(cl_kernel kernel, const struct unit *unit);
/* The local memory that a launch would need. */
cl_ulong kernel_local_memory(cl_kernel kernel, const struct signature *signature);

#endif
