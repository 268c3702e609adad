/* Entry points for command queues, and for the commands that only order others. */
#include "intercept/core/runtime.h"
#include "intercept/graph/command.h"

static cl_int check_properties(cl_device_id device, cl_command_queue_properties properties)
{
    const cl_command_queue_properties on_host =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    if (properties & ~(on_host | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT))
        return CL_INVALID_VALUE;
    return properties & ~(on_host & device_number(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES))
               ? CL_INVALID_QUEUE_PROPERTIES
               : CL_SUCCESS;
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties properties,
                               const cl_queue_properties *list, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    size_t length = 0;

    if (!handle_is(context, &context_type))
        return handle_return(NULL, CL_INVALID_CONTEXT, errcode_ret);
    struct site *site = context_site(context, device);
    if (!site)
        return handle_return(NULL, CL_INVALID_DEVICE, errcode_ret);
    for (; list && list[length]; length += 2) {
        if (list[length] != CL_QUEUE_PROPERTIES || length)
            return handle_return(NULL,
                                 list[length] == CL_QUEUE_SIZE && properties & CL_QUEUE_ON_DEVICE
                                     ? CL_INVALID_QUEUE_PROPERTIES
                                     : CL_INVALID_VALUE,
                                 errcode_ret);
        properties = list[length + 1];
    }
    cl_int status = site->node->is_lost ? STATUS_LOST : check_properties(device, properties);
    cl_command_queue queue =
        status == CL_SUCCESS ? handle_create(&queue_type, sizeof(*queue)) : NULL;
    if (queue) {
        queue->context = handle_hold(context);
        queue->device = device;
        queue->site = site;
        if (list)
            bytes_append(&queue->property_list, list, (length + 1) * sizeof(*list));
        status = queue->property_list.failed ? CL_OUT_OF_HOST_MEMORY
                                             : queue_set_properties(queue, properties);
    }
    return handle_return(queue, status, errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    return create(context, device, properties, NULL, errcode_ret);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    return create(context, device, 0, properties, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue command_queue)
{
    return handle_retain(command_queue, &queue_type);
}

/* Commands hold their queue, and it their context, so their ends must be seen once the program
 * can no longer ask. */
static void flush_for_release(cl_command_queue queue)
{
    RUNTIME_SCOPE;

    if (!handle_is(queue, &queue_type) || !queue->commands.first)
        return;
    if (queue->handle.references == 1) {
        for (size_t i = 0; i < queue->lane_count; i++)
            lane_watch((struct mark){queue->lanes[i], queue->lanes[i]->submitted});
        LIST_EACH (struct _cl_event, event, &queue->commands, in_queue)
            if (event->held)
                event_watch(event);
    }
    runtime_flush();
}

cl_int clReleaseCommandQueue(cl_command_queue command_queue)
{
    flush_for_release(command_queue);
    return handle_release(command_queue, &queue_type);
}

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(command_queue, &queue_type))
        return CL_INVALID_COMMAND_QUEUE;
    switch (param_name) {
    case CL_QUEUE_CONTEXT:
        return INFO_VALUE(info, cl_context, command_queue->context);
    case CL_QUEUE_DEVICE:
        return INFO_VALUE(info, cl_device_id, command_queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, command_queue->handle.references);
    case CL_QUEUE_PROPERTIES:
        return INFO_VALUE(info, cl_command_queue_properties, command_queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return info_bytes(info, command_queue->property_list.data,
                          command_queue->property_list.size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return INFO_VALUE(info, cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clFlush(cl_command_queue command_queue)
{
    RUNTIME_SCOPE;

    if (!handle_is(command_queue, &queue_type))
        return CL_INVALID_COMMAND_QUEUE;
    runtime_flush();
    return command_queue->site->node->is_lost ? STATUS_LOST : CL_SUCCESS;
}

cl_int clFinish(cl_command_queue command_queue)
{
    RUNTIME_SCOPE;

    if (!handle_is(command_queue, &queue_type))
        return CL_INVALID_COMMAND_QUEUE;
    cl_event last = LIST_ITEM(command_queue->commands.last, struct _cl_event, in_queue);
    cl_int status = CL_SUCCESS;

    handle_hold(command_queue);
    /* Out of order, a marker stands for all commands so far. */
    if (last && command_queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE &&
        !last->awaits_all) {
        status = command_enqueue_marker(
            &(struct order){.queue = command_queue, .type = CL_COMMAND_MARKER});
        last = LIST_ITEM(command_queue->commands.last, struct _cl_event, in_queue);
    }
    if (last) {
        event_wait(handle_hold(last));
        handle_drop(last);
    }
    status = queue_take_failure(command_queue) ?: status;
    handle_drop(command_queue);
    return status;
}

/* Removed from OpenCL in 1.1, but NVIDIA's driver still has it. */
cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    cl_int status = clFinish(command_queue);
    RUNTIME_SCOPE;

    if (status != CL_SUCCESS)
        return status;
    cl_command_queue_properties old = command_queue->properties;
    status =
        check_properties(command_queue->device, properties)
            ?: queue_set_properties(command_queue, enable ? old | properties : old & ~properties);
    if (old_properties)
        *old_properties = old;
    return status;
}

static cl_int enqueue(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = {queue, type, CL_FALSE, wait_count, wait_list, event};

    return order_check(&order) ?: command_enqueue_marker(&order);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    return enqueue(command_queue, CL_COMMAND_MARKER, num_events_in_wait_list, event_wait_list,
                   event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    return enqueue(command_queue, CL_COMMAND_BARRIER, num_events_in_wait_list, event_wait_list,
                   event);
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    if (event)
        return enqueue(command_queue, CL_COMMAND_MARKER, 0, NULL, event);
    return clFlush(command_queue) ?: CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    return enqueue(command_queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    if (!num_events || !event_list)
        return clFlush(command_queue) ?: CL_INVALID_VALUE;
    cl_int status = enqueue(command_queue, CL_COMMAND_BARRIER, num_events, event_list, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
