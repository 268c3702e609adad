/* A preload that makes the driver lose a little work and report success. FAULT names the kind:
 * launch, copy, write or read. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "bench/rows.h"
#include "bench/work.h"

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static bool is_fault(const char *kind)
{
    const char *fault = getenv("FAULT");

    return fault && strcmp(fault, kind) == 0;
}

/* The bulk buffer's last byte never moves. */
static size_t shortened(const char *kind, size_t offset, size_t size)
{
    return size - (is_fault(kind) && offset + size == BULK_BYTES);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *wait, cl_event *event)
{
    static unsigned count;

    if (is_fault("launch") && global[0] == CELL_COUNT && ++count == 2)
        return CL_SUCCESS;
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits,
                                        wait, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event *wait,
                           cl_event *event)
{
    static unsigned count;

    if (is_fault("copy") && ++count == TEMPORARY_BUFFERS)
        return CL_SUCCESS;
    return NEXT(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, waits, wait,
                                     event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *data, cl_uint waits, const cl_event *wait,
                            cl_event *event)
{
    return NEXT(clEnqueueWriteBuffer)(queue, buffer, blocking, offset,
                                      shortened("write", offset, size), data, waits, wait, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *data, cl_uint waits, const cl_event *wait,
                           cl_event *event)
{
    return NEXT(clEnqueueReadBuffer)(queue, buffer, blocking, offset,
                                     shortened("read", offset, size), data, waits, wait, event);
}
