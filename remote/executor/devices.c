/* Finds this node's devices and describes them to the library. */
#include <limits.h>
#include <unistd.h>

#include "remote/executor/mirror.h"
#include "remote/executor/objects.h"

static bool enter(struct executor *executor, cl_device_id device, uint64_t id, uint32_t driver,
                  struct bytes *out)
{
    struct object *object = object_create(executor, id, OBJECT_DEVICE, sizeof(*object));
    struct bytes properties = {0}, value = {0};

    if (!object)
        return false;
    object->device = device;
    for (cl_uint name = FIRST_PROPERTY; name < FIRST_PROPERTY + PROPERTY_COUNT; name++) {
        cl_int status;

        bytes_clear(&value);
        DRIVER_INFO(status, &value, clGetDeviceInfo, device, name);
        if (status == CL_SUCCESS)
            message_append(&properties,
                           MESSAGE_OF(property, .name = name, .value = {value.data, value.size}));
        out->failed |= value.failed;
    }
    message_append(out, MESSAGE_OF(device, .id = id, .driver = driver,
                                   .mirrors_svm = mirror_works_on(device),
                                   .properties = {properties.data, properties.size}));
    out->failed |= properties.failed;
    bytes_fini(&properties);
    bytes_fini(&value);
    return !out->failed;
}

static bool enter_platform(struct executor *executor, cl_platform_id platform, uint32_t driver,
                           struct bytes *out)
{
    cl_uint count = 0;

    if (DRIVER(platform)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) || !count)
        return true;
    cl_device_id *devices = calloc(count, sizeof(cl_device_id));
    bool entered = devices && DRIVER(platform)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                                               devices, NULL) == CL_SUCCESS;
    for (cl_uint i = 0; entered && i < count; i++)
        entered = enter(executor, devices[i], executor->objects.count + 1, driver, out);
    free(devices);
    return entered;
}

bool devices_greet(struct executor *executor, const char *vendors)
{
    struct bytes problem = {0}, devices = {0};
    platform_array platforms = {0};
    char host[HOST_NAME_MAX + 1] = "";
    bool entered = true;

    bytes_printf(&problem, "no OpenCL driver with a device");
    drivers_load(vendors, &platforms, &problem);
    for (size_t i = 0; entered && i < platforms.count; i++)
        entered = enter_platform(executor, platforms.items[i], i, &devices);
    gethostname(host, sizeof(host) - 1);
    if (entered)
        executor->port.send(0, MESSAGE_OF(hello, .protocol = protocol_version(), .host = host,
                                          .problem = problem.data,
                                          .devices = {devices.data, devices.size}));
    ARRAY_FINI(&platforms);
    bytes_fini(&problem);
    bytes_fini(&devices);
    return entered;
}

static cl_int partition(struct executor *executor, const struct message_create_devices *message,
                        struct bytes *out)
{
    const cl_device_partition_property *properties = message->properties.items;
    cl_int status = CL_SUCCESS;
    struct object *parent = object_find(executor, message->parent, OBJECT_DEVICE, &status);
    cl_uint count = 0;

    if (!parent)
        return status;
    if (!message->properties.count || properties[message->properties.count - 1])
        return CL_INVALID_VALUE;
    cl_device_id *devices = calloc(message->room + 1, sizeof(cl_device_id));
    if (!devices)
        return CL_OUT_OF_HOST_MEMORY;
    status = DRIVER(parent->device)
                 ->clCreateSubDevices(parent->device, properties, message->room,
                                      message->room ? devices : NULL, &count);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        if (!message->room)
            message_append(out, MESSAGE_OF(device, .id = 0));
        else if (!enter(executor, devices[i], message->id + i, 0, out))
            status = CL_OUT_OF_HOST_MEMORY;
    }
    free(devices);
    return status;
}

void devices_partition(struct executor *executor, const struct message_create_devices *message)
{
    struct bytes devices = {0};
    cl_int status = partition(executor, message, &devices);

    executor_reply(executor, message->request, status, &devices);
    bytes_fini(&devices);
}
