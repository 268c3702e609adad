#include "common.h"

#include <stdio.h>
#include <stdlib.h>

void check(cl_int error, const char *what)
{
    if (error == CL_SUCCESS)
        return;
    (void)fprintf(stderr, "OpenCL error %d from %s\n", error, what);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory) {
        perror("calloc");
        exit(EXIT_FAILURE);
    }
    return memory;
}

size_t size_argument(int argc, char **argv, int index, size_t fallback, size_t highest)
{
    char *end;

    if (index >= argc)
        return fallback;
    size_t value = strtoul(argv[index], &end, 10);
    if (*end || value < 1 || value > highest) {
        (void)fprintf(stderr, "'%s' is not a number from 1 to %zu\n", argv[index], highest);
        exit(EXIT_FAILURE);
    }
    return value;
}

int report(size_t wrong, size_t total)
{
    if (wrong)
        printf("WRONG: %zu of %zu values differ from the host's\n", wrong, total);
    else
        printf("Correct: all %zu values match the host's\n", total);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void print_build_log(cl_program program, cl_device_id device)
{
    size_t size;

    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = allocate(size, 1);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    (void)fputs(log, stderr);
    free(log);
}

void setup_init(struct setup *setup, const char *source)
{
    cl_platform_id platform;
    cl_int error;

    CHECK(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &setup->count), "clGetDeviceIDs");
    setup->devices = allocate(setup->count, sizeof(cl_device_id));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, setup->count, setup->devices, NULL));
    setup->context = clCreateContext(NULL, setup->count, setup->devices, NULL, NULL, &error);
    check(error, "clCreateContext");

    setup->queues = allocate(setup->count, sizeof(cl_command_queue));
    for (cl_uint i = 0; i < setup->count; i++) {
        setup->queues[i] = clCreateCommandQueue(setup->context, setup->devices[i], 0, &error);
        check(error, "clCreateCommandQueue");
    }

    setup->program = clCreateProgramWithSource(setup->context, 1, &source, NULL, &error);
    check(error, "clCreateProgramWithSource");
    error = clBuildProgram(setup->program, 0, NULL, NULL, NULL, NULL);
    for (cl_uint i = 0; error == CL_BUILD_PROGRAM_FAILURE && i < setup->count; i++)
        print_build_log(setup->program, setup->devices[i]);
    check(error, "clBuildProgram");
}

void setup_fini(struct setup *setup)
{
    for (cl_uint i = 0; i < setup->count; i++)
        CHECK(clReleaseCommandQueue(setup->queues[i]));
    CHECK(clReleaseProgram(setup->program));
    CHECK(clReleaseContext(setup->context));
    free(setup->queues);
    free(setup->devices);
}

cl_kernel setup_kernel(const struct setup *setup, const char *name)
{
    cl_int error;
    cl_kernel kernel = clCreateKernel(setup->program, name, &error);

    check(error, "clCreateKernel");
    return kernel;
}

cl_mem setup_buffer(const struct setup *setup, cl_mem_flags flags, size_t size)
{
    cl_int error;
    cl_mem buffer = clCreateBuffer(setup->context, flags, size, NULL, &error);

    check(error, "clCreateBuffer");
    return buffer;
}

void setup_print_device(const struct setup *setup, cl_uint device)
{
    char name[1024];

    CHECK(clGetDeviceInfo(setup->devices[device], CL_DEVICE_NAME, sizeof(name), name, NULL));
    printf("Device %u (%s): ", device, name);
}
