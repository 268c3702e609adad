/* Entry points for devices. */
#include <clspan/ext.h>
#include <string.h>

#include "base/clock.h"
#include "intercept/core/cluster.h"
#include "intercept/core/runtime.h"

static cl_int get_counters(struct node *node, struct info info)
{
    cl_node_counters_clspan counters;
    struct bytes answer;
    cl_int status = node_ask(node, (struct message_query){.question = QUESTION_COUNTERS}, &answer);

    node->tally.round_trips -= node_is_remote(node);
    if (status == CL_SUCCESS && answer.size == sizeof(counters)) {
        memcpy(&counters, answer.data, sizeof(counters));
        counters.round_trips = node->tally.round_trips;
        status = info_bytes(info, &counters, sizeof(counters));
    }
    bytes_fini(&answer);
    return status;
}

/* Vendors' queries, some of whose answers change, go to the driver each time. */
static cl_int ask_driver(cl_device_id device, cl_device_info name, struct info info)
{
    struct bytes answer;
    cl_int status = node_ask(
        device->node,
        (struct message_query){.question = QUESTION_DEVICE, .object = device->id, .name = name},
        &answer);

    if (status == CL_SUCCESS)
        status = info_bytes(info, answer.data, answer.size);
    bytes_fini(&answer);
    return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(device, &device_type))
        return CL_INVALID_DEVICE;
    switch (param_name) {
    case CL_DEVICE_PLATFORM:
        return INFO_VALUE(info, cl_platform_id, &the_platform);
    case CL_DEVICE_PARENT_DEVICE:
        return INFO_VALUE(info, cl_device_id, device->parent);
    case CL_DEVICE_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, device->handle.references);
    case CL_DEVICE_AVAILABLE:
        if (node_is_remote(device->node))
            cluster_revive(false);
        return INFO_VALUE(info, cl_bool,
                          !device->node->is_lost && device_number(device, CL_DEVICE_AVAILABLE));
    case CL_DEVICE_NODE_NAME_CLSPAN:
        return info_text(info, node_name(device->node));
    case CL_DEVICE_NODE_INDEX_CLSPAN:
        return INFO_VALUE(info, cl_uint, device->node->number);
    case CL_DEVICE_NODE_COUNTERS_CLSPAN:
        return get_counters(device->node, info);
    default:
        break;
    }
    if (param_name - FIRST_PROPERTY >= PROPERTY_COUNT)
        return ask_driver(device, param_name, info);
    const struct bytes *value = device_property(device, param_name);
    return value ? info_bytes(info, value->data, value->size) : CL_INVALID_VALUE;
}

static size_t count_properties(const cl_device_partition_property *properties)
{
    size_t count = 2;

    if (properties[0] == CL_DEVICE_PARTITION_BY_COUNTS)
        while (properties[count - 1] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END)
            count++;
    else if (properties[0] != CL_DEVICE_PARTITION_EQUALLY &&
             properties[0] != CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)
        return 0;
    return count;
}

static cl_int adopt(cl_device_id parent, const struct bytes *answer, cl_uint room,
                    cl_device_id *devices, cl_uint *count)
{
    struct reader reader = {answer->data, answer->size};
    cl_int status = CL_SUCCESS;
    union any_message entry;

    for (*count = 0; message_read_as(&reader, MESSAGE_device, &entry); ++*count)
        if (*count < room && status == CL_SUCCESS)
            devices[*count] = handle_return(device_create(parent->node, &entry.device, parent),
                                            CL_SUCCESS, &status);
    return status;
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    RUNTIME_SCOPE;
    struct bytes list = {0};
    struct request request;
    cl_uint count;

    if (!handle_is(in_device, &device_type))
        return CL_INVALID_DEVICE;
    size_t length = properties ? count_properties(properties) : 0;
    if (!length || (out_devices && !num_devices))
        return CL_INVALID_VALUE;
    /* Programs often let the end of a list of counts stand for the end of the properties too. */
    bytes_append(&list, properties, length * sizeof(*properties));
    bytes_append(&list, &(cl_device_partition_property){0}, sizeof(*properties));
    if (list.failed) {
        bytes_fini(&list);
        return CL_OUT_OF_HOST_MEMORY;
    }
    cl_uint most = device_number(in_device, CL_DEVICE_MAX_COMPUTE_UNITS);
    cl_uint room = out_devices ? MIN(num_devices, MAX(most, 1)) : 0;
    node_send(in_device->node,
              MESSAGE_OF(create_devices, .request = request_open(&request, in_device->node),
                         .id = runtime_ids(room), .parent = in_device->id, .room = room,
                         .properties = {(const void *)list.data, length + 1}));
    cl_int status = request_wait(&request);
    if (status == CL_SUCCESS)
        status = adopt(in_device, &request.answer, room, out_devices, &count);
    if (status == CL_SUCCESS && num_devices_ret)
        *num_devices_ret = count;
    bytes_fini(&request.answer);
    bytes_fini(&list);
    return status;
}

/* Root devices are not counted. */
static bool is_root(cl_device_id device)
{
    RUNTIME_SCOPE;

    return handle_is(device, &device_type) && !device->parent;
}

cl_int clRetainDevice(cl_device_id device)
{
    return is_root(device) ? CL_SUCCESS : handle_retain(device, &device_type);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return is_root(device) ? CL_SUCCESS : handle_release(device, &device_type);
}

/* Profiling times are all on the library's clock, so that is every device's timer too. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
                               cl_ulong *host_timestamp)
{
    RUNTIME_SCOPE;

    if (!handle_is(device, &device_type))
        return CL_INVALID_DEVICE;
    if (!device_timestamp || !host_timestamp)
        return CL_INVALID_VALUE;
    *device_timestamp = *host_timestamp = clock_now();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
    return clGetDeviceAndHostTimer(device, host_timestamp, host_timestamp);
}
