#include "bench/device.h"

#include <CL/cl_ext.h>
#include <clspan/ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/log.h"

typedef ARRAY(cl_device_id) device_array;

void device_fail(cl_int status, const char *what)
{
    log_message("bench: OpenCL error %d from %.*s", status, (int)strcspn(what, "("), what);
    exit(EXIT_FAILURE);
}

static void add_devices(device_array *devices, cl_platform_id platform)
{
    cl_uint count;
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);

    if (status == CL_DEVICE_NOT_FOUND)
        return;
    device_require(status, "clGetDeviceIDs");
    if (!ARRAY_RESERVE(devices, count))
        device_fail(CL_OUT_OF_HOST_MEMORY, "realloc");
    MUST(
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices->items + devices->count, NULL));
    devices->count += count;
}

static device_array all_devices(void)
{
    device_array devices = {0};
    ARRAY(cl_platform_id) platforms = {0};
    cl_uint count = 0;
    cl_int status = clGetPlatformIDs(0, NULL, &count);

    if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && !count))
        return devices;
    device_require(status, "clGetPlatformIDs");
    if (!ARRAY_RESERVE(&platforms, count))
        device_fail(CL_OUT_OF_HOST_MEMORY, "realloc");
    MUST(clGetPlatformIDs(count, platforms.items, NULL));
    platforms.count = count;
    ARRAY_EACH (platform, &platforms)
        add_devices(&devices, *platform);
    ARRAY_FINI(&platforms);
    return devices;
}

static struct device_identity identify(cl_device_id id)
{
    struct device_identity identity = {0};
    cl_platform_id platform;

    MUST(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof(identity.name), identity.name, NULL));
    MUST(clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    MUST(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(identity.platform), identity.platform,
                           NULL));
    if (!strcmp(identity.platform, "clspan"))
        MUST(clGetDeviceInfo(id, CL_DEVICE_NODE_INDEX_CLSPAN, sizeof(identity.worker),
                             &identity.worker, NULL));
    return identity;
}

void device_list(void)
{
    device_array devices = all_devices();

    ARRAY_EACH (id, &devices) {
        struct device_identity identity = identify(*id);

        puts(identity.name);
    }
    ARRAY_FINI(&devices);
}

bool device_open(struct device *device, const char *name)
{
    device_array devices = all_devices();
    cl_int status;

    *device = (struct device){0};
    ARRAY_EACH (id, &devices) {
        device->identity = identify(*id);
        if (!name || !strcmp(device->identity.name, name)) {
            device->id = *id;
            break;
        }
    }
    ARRAY_FINI(&devices);
    if (!device->id)
        return false;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    device_require(status, "clCreateContext");
    device->queue = clCreateCommandQueue(device->context, device->id, 0, &status);
    device_require(status, "clCreateCommandQueue");
    return true;
}

void device_close(struct device *device)
{
    MUST(clReleaseCommandQueue(device->queue));
    MUST(clReleaseContext(device->context));
}

cl_program device_build(const struct device *device, cl_uint count, const char **sources)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, count, sources, NULL, &status);

    device_require(status, "clCreateProgramWithSource");
    MUST(clBuildProgram(program, 1, &device->id, NULL, NULL, NULL));
    return program;
}

cl_kernel device_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);

    device_require(status, "clCreateKernel");
    return kernel;
}

cl_mem device_buffer(const struct device *device, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, flags, size, host, &status);

    device_require(status, "clCreateBuffer");
    return buffer;
}

void device_write(const struct device *device, cl_mem buffer, const void *data, size_t size)
{
    MUST(clEnqueueWriteBuffer(device->queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
}

void device_read(const struct device *device, cl_mem buffer, void *data, size_t size)
{
    MUST(clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
}
