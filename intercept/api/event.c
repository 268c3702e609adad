/* Entry points for events. */
#include "intercept/graph/event.h"

#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"
#include "intercept/graph/queue.h"

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;

    if (!handle_is(context, &context_type))
        return handle_return(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_event event = event_create(context, CL_COMMAND_USER, 0);
    if (event)
        event->status = CL_SUBMITTED;
    return handle_return(event, CL_SUCCESS, errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    RUNTIME_SCOPE;

    if (!handle_is(event, &event_type) || event->type != CL_COMMAND_USER)
        return CL_INVALID_EVENT;
    if (execution_status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (event->has_ended)
        return CL_INVALID_OPERATION;
    if (!event->successors.first)
        handle_hold(event);
    event_end_work(event, execution_status);
    events_settle();
    callbacks_run_here();
    runtime_flush();
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    RUNTIME_SCOPE;
    cl_int status = CL_SUCCESS;

    if (!num_events || !event_list)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < num_events; i++) {
        if (!handle_is(event_list[i], &event_type))
            return CL_INVALID_EVENT;
        if (event_list[i]->context != event_list[0]->context)
            return CL_INVALID_CONTEXT;
    }
    /* A callback may release any of them meanwhile. */
    for (cl_uint i = 0; i < num_events; i++)
        handle_hold(event_list[i]);
    /* Every queue must be under way before this thread sits in one driver call. */
    if (num_events > 1)
        runtime_flush();
    for (cl_uint i = num_events; i--;) {
        if (event_wait(event_list[i]) < CL_COMPLETE)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        handle_drop(event_list[i]);
    }
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(event, &event_type))
        return CL_INVALID_EVENT;
    switch (param_name) {
    case CL_EVENT_COMMAND_QUEUE:
        return INFO_VALUE(info, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return INFO_VALUE(info, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return INFO_VALUE(info, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, event->handle.references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        handle_hold(event);
        if (!event_is_complete(event))
            runtime_flush();
        cl_int status = event->status;
        handle_drop(event);
        return INFO_VALUE(info, cl_int, status);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(event, &event_type))
        return CL_INVALID_EVENT;
    if (event->is_profiled && !event_is_complete(event) && event->handle.references)
        runtime_flush();
    if (!event->is_profiled || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (param_name < CL_PROFILING_COMMAND_QUEUED || param_name > CL_PROFILING_COMMAND_COMPLETE)
        return CL_INVALID_VALUE;
    return INFO_VALUE(info, cl_ulong,
                      event->times[MIN(param_name - CL_PROFILING_COMMAND_QUEUED, TIME_END)]);
}

typedef void CL_CALLBACK event_notifier(cl_event, cl_int, void *);

static void run_notifier(struct callback *callback)
{
    ((event_notifier *)callback->function)(callback->object, callback->status, callback->user);
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          event_notifier *pfn_notify, void *user_data)
{
    RUNTIME_SCOPE;

    if (!handle_is(event, &event_type))
        return CL_INVALID_EVENT;
    if (command_exec_callback_type < CL_COMPLETE || command_exec_callback_type > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    cl_int status =
        callbacks_push(&event->callbacks, (struct callback){.run = run_notifier,
                                                            .function = (void (*)(void))pfn_notify,
                                                            .user = user_data,
                                                            .status = command_exec_callback_type});
    if (status != CL_SUCCESS)
        return status;
    event_watch(event);
    event_post_callbacks(event);
    callbacks_run_here();
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event)
{
    return handle_retain(event, &event_type);
}

cl_int clReleaseEvent(cl_event event)
{
    return handle_release(event, &event_type);
}
