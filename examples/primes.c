/* Finds the primes below a limit, with a share of the numbers on each device.
 *
 *     primes [LIMIT] */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

static const char source[] =
    "kernel void is_prime(global uchar *flags, uint first)\n"
    "{\n"
    "    uint number = first + get_global_id(0), divisor = 2;\n"
    "    while (divisor * divisor <= number && number % divisor != 0)\n"
    "        divisor++;\n"
    "    flags[get_global_id(0)] = number >= 2 && divisor * divisor > number;\n"
    "}\n";

/* Starts the work, and the read that follows it, without waiting for either. */
static void start_share(const struct setup *setup, cl_uint device, cl_uint first, size_t count,
                        cl_uchar *flags)
{
    cl_command_queue queue = setup->queues[device];
    cl_kernel kernel = setup_kernel(setup, "is_prime");
    cl_mem buffer = setup_buffer(setup, CL_MEM_WRITE_ONLY, count);

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof(first), &first));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, count, flags + first, 0, NULL, NULL));
    CHECK(clFlush(queue));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
}

/* Checks by another method, the sieve of Eratosthenes. */
static size_t count_wrong(const cl_uchar *flags, size_t limit)
{
    char *composite = allocate(limit, 1);
    size_t wrong = 0;

    for (size_t number = 0; number < limit; number++) {
        int prime = number >= 2 && !composite[number];

        for (size_t multiple = number * number; prime && multiple < limit; multiple += number)
            composite[multiple] = 1;
        wrong += flags[number] != prime;
    }
    free(composite);
    return wrong;
}

int main(int argc, char **argv)
{
    size_t limit = size_argument(argc, argv, 1, 1000000, 1000000000);
    cl_uchar *flags = allocate(limit, 1);
    struct setup setup;

    setup_init(&setup, source);
    size_t shares = setup.count < limit ? setup.count : limit;
    for (cl_uint i = 0; i < shares; i++) {
        size_t first = limit * i / shares, end = limit * (i + 1) / shares;

        start_share(&setup, i, first, end - first, flags);
    }
    for (cl_uint i = 0; i < shares; i++) {
        size_t first = limit * i / shares, end = limit * (i + 1) / shares, found = 0;

        CHECK(clFinish(setup.queues[i]));
        for (size_t number = first; number < end; number++)
            found += flags[number];
        setup_print_device(&setup, i);
        printf("%zu primes from %zu to %zu\n", found, first, end - 1);
    }
    setup_fini(&setup);

    size_t wrong = count_wrong(flags, limit);
    free(flags);
    return report(wrong, limit);
}
