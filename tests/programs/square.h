/* The least work that proves a device ran a kernel, for the test programs. One thread. */
#ifndef CLSPAN_TESTS_PROGRAMS_SQUARE_H
#define CLSPAN_TESTS_PROGRAMS_SQUARE_H

#include "examples/common.h"

#define SQUARE_SOURCE "kernel void square(global int *out, int in) { *out = in * in; }"

static inline cl_int square(const struct setup *setup, cl_int number)
{
    cl_kernel kernel = setup_kernel(setup, "square");
    cl_mem buffer = setup_buffer(setup, CL_MEM_WRITE_ONLY, sizeof(number));
    cl_command_queue queue = setup->queues[0];
    cl_int result;

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof(number), &number));
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(result), &result, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    return result;
}

#endif
