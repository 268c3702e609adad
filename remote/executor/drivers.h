/* This machine's OpenCL drivers, loaded without the ICD loader: inside a program, that loader's
 * name and symbols may be clspan's own. No state. */
#ifndef CLSPAN_REMOTE_EXECUTOR_DRIVERS_H
#define CLSPAN_REMOTE_EXECUTOR_DRIVERS_H

#include <CL/cl_icd.h>

#include "base/array.h"
#include "base/bytes.h"

/* The functions of the driver that made a handle. */
#define DRIVER(handle) (*(const cl_icd_dispatch *const *)(handle))

/* Appends the whole answer of a clGet...Info function, given its leading arguments. */
#define DRIVER_INFO(status, out, function, handle, ...)                                            \
    do {                                                                                           \
        size_t size_ = 0;                                                                          \
        (status) = DRIVER(handle)->function(handle, __VA_ARGS__, 0, NULL, &size_);                 \
        if ((status) == CL_SUCCESS && size_) {                                                     \
            void *room_ = bytes_extend(out, size_);                                                \
            (status) = room_ ? DRIVER(handle)->function(handle, __VA_ARGS__, size_, room_, NULL)   \
                             : CL_OUT_OF_HOST_MEMORY;                                              \
        }                                                                                          \
    } while (0)

typedef ARRAY(cl_platform_id) platform_array;

/* Adds every platform but clspan's. `vendors` overrides the ICD loader's variables. Says in
 * `problem` where it looked and which drivers did not load. */
void drivers_load(const char *vendors, platform_array *platforms, struct bytes *problem);

#endif
