/* Sees how far a stream has come, and tells the library. */
#include "remote/executor/stream.h"

void stream_fail(struct executor *executor, struct stream *stream, struct failure failure)
{
    while (stream->failures.count) {
        struct failure last = stream->failures.items[stream->failures.count - 1];

        if (failure.first > last.last + 1)
            break;
        failure = (struct failure){MIN(last.first, failure.first), MAX(last.last, failure.last),
                                   last.status};
        stream->failures.count--;
    }
    if (!ARRAY_PUSH(&stream->failures, failure))
        executor->port.fail("out of memory");
}

cl_int stream_status(const struct stream *stream, uint64_t sequence)
{
    for (size_t i = stream->failures.count; i-- && stream->failures.items[i].last >= sequence;)
        if (stream->failures.items[i].first <= sequence)
            return stream->failures.items[i].status;
    return CL_SUCCESS;
}

static void append(struct executor *executor, struct stream *stream, struct checkpoint checkpoint)
{
    struct checkpoint *copy = malloc(sizeof(*copy));

    if (!copy) {
        executor->port.fail("out of memory");
        return;
    }
    *copy = checkpoint;
    list_append(&stream->checkpoints, &copy->link);
    stream_activate(executor, stream);
    if (checkpoint.status != CL_SUCCESS && checkpoint.sequence > stream->covered)
        stream_fail(executor, stream,
                    (struct failure){stream->covered + 1, checkpoint.sequence, checkpoint.status});
    stream->covered = MAX(stream->covered, checkpoint.sequence);
    stream->staged += checkpoint.size;
    stream->downloads += checkpoint.to.transfer && !checkpoint.to.tag;
    stream->needs_flush = true;
}

void checkpoint_cover(struct executor *executor, struct stream *stream)
{
    cl_command_queue queue = stream->object.queue;
    struct checkpoint marker = {.sequence = stream->issued};

    if (stream->covered >= stream->issued)
        return;
    if (DRIVER(queue)->clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker.event) != CL_SUCCESS) {
        marker.event = NULL;
        marker.status = DRIVER(queue)->clFinish(queue);
    }
    append(executor, stream, marker);
}

void checkpoint_add(struct executor *executor, struct stream *stream, struct checkpoint checkpoint)
{
    if (!checkpoint.event)
        checkpoint_cover(executor, stream);
    append(executor, stream, checkpoint);
}

cl_event checkpoint_event(const struct stream *stream, uint64_t sequence)
{
    cl_event event = NULL;

    /* A checkpoint without an event is reached with the last one before it that has one. */
    bool lacks_event = false;
    for (struct link *link = stream->checkpoints.last; link; link = link->previous) {
        const struct checkpoint *checkpoint = LIST_ITEM(link, struct checkpoint, link);

        if (checkpoint->sequence < sequence && !lacks_event)
            break;
        event = checkpoint->event;
        lacks_event = !event;
    }
    return event;
}

static void report(struct executor *executor, struct stream *stream, uint64_t sequence,
                   cl_int status, struct times times)
{
    if (sequence <= stream->ended)
        return;
    if (status != CL_SUCCESS)
        stream_fail(executor, stream, (struct failure){stream->ended + 1, sequence, status});
    if (stream->printing > stream->ended && executor->port.send_output)
        executor->port.send_output();
    stream->ended = sequence;
    stream->covered = MAX(stream->covered, sequence);
    executor->port.send(
        0, MESSAGE_OF(done, .point = {stream->id, sequence}, .status = status, .times = times));
}

static void add_times(struct stream *stream, cl_event event)
{
    const cl_icd_dispatch *driver = DRIVER(event);
    struct times *times = &stream->times;

    if (!times->end) {
        driver->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, sizeof(cl_ulong),
                                        &times->queued, NULL);
        driver->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(cl_ulong),
                                        &times->start, NULL);
    }
    driver->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &times->end,
                                    NULL);
}

static bool is_reached(struct checkpoint *checkpoint)
{
    cl_int execution = CL_COMPLETE;

    if (!checkpoint->event)
        return true;
    cl_int status = DRIVER(checkpoint->event)
                        ->clGetEventInfo(checkpoint->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                         sizeof(execution), &execution, NULL);
    if (status == CL_SUCCESS && execution > CL_COMPLETE)
        return false;
    if (checkpoint->status == CL_SUCCESS)
        checkpoint->status = status != CL_SUCCESS ? status : execution;
    return true;
}

/* `reached` is the last command known to have ended well, whose report may still be owed. */
static void pass(struct executor *executor, struct stream *stream, struct checkpoint *checkpoint,
                 uint64_t *reached)
{
    bool ends_command = checkpoint->sequence > *reached;
    cl_event event = checkpoint->event;

    /* A chunk that failed in mid-transfer fails its command, and so does a command before it. */
    if (checkpoint->status == CL_SUCCESS && ends_command)
        checkpoint->status = stream_status(stream, *reached + 1);
    else if (checkpoint->status != CL_SUCCESS && !ends_command && checkpoint->size)
        stream_fail(executor, stream,
                    (struct failure){*reached + 1, *reached + 1, checkpoint->status});

    /* Some drivers hold kernels' output back until they are waited for. */
    if (event && stream->printing > *reached)
        DRIVER(event)->clWaitForEvents(1, &event);
    if (event && checkpoint->is_profiled && checkpoint->status == CL_SUCCESS)
        add_times(stream, event);
    if (checkpoint->to.transfer)
        transfer_send(executor, stream, checkpoint);
    stream->staged -= checkpoint->size;
    stream->downloads -= checkpoint->to.transfer && !checkpoint->to.tag;
    if (ends_command)
        stream->landed = 0;
    if (checkpoint->landed && checkpoint->status == CL_SUCCESS &&
        stream_status(stream, checkpoint->sequence + 1) == CL_SUCCESS)
        stream->landed = checkpoint->landed;

    bool has_times = checkpoint->is_profiled && !checkpoint->is_partial;
    if (checkpoint->status != CL_SUCCESS || has_times) {
        report(executor, stream, *reached, CL_SUCCESS, (struct times){0});
        report(executor, stream, checkpoint->sequence, checkpoint->status,
               has_times ? stream->times : (struct times){0});
    }
    if (has_times)
        stream->times = (struct times){0};
    *reached = MAX(*reached, checkpoint->sequence);
    if (event)
        DRIVER(event)->clReleaseEvent(event);
    packet_release(checkpoint->packet);
}

bool checkpoints_poll(struct executor *executor, struct stream *stream)
{
    uint64_t reached = stream->ended;
    bool moved = false;

    LIST_EACH (struct checkpoint, checkpoint, &stream->checkpoints, link) {
        if (!is_reached(checkpoint))
            break;
        list_remove(&stream->checkpoints, &checkpoint->link);
        pass(executor, stream, checkpoint, &reached);
        free(checkpoint);
        moved = true;
    }
    report(executor, stream, reached, CL_SUCCESS, (struct times){0});
    return moved;
}

void stream_end(struct executor *executor, struct stream *stream, uint64_t sequence, cl_int status)
{
    checkpoints_poll(executor, stream);
    const struct checkpoint *next = LIST_ITEM(stream->checkpoints.first, struct checkpoint, link);

    /* A driver may return from a wait just before it marks the event, or another thread may have
     * added a checkpoint meanwhile. Polling then finishes the job. */
    if (next && next->sequence <= sequence) {
        stream_want(executor, stream, sequence);
        return;
    }
    if (status == CL_SUCCESS)
        status = stream_status(stream, stream->ended + 1);
    report(executor, stream, sequence, status, (struct times){0});
}

bool executor_block(struct executor *executor, struct point point)
{
    cl_int status = CL_SUCCESS;
    struct stream *stream = object_find(executor, point.stream, OBJECT_STREAM, &status);

    if (!stream || executor->plain || stream->ended >= point.sequence ||
        stream->issued < point.sequence || executor_has_duties(executor))
        return false;
    cl_command_queue queue = stream->object.queue;
    const cl_icd_dispatch *driver = DRIVER(queue);
    uint64_t issued = stream->issued;
    /* clFinish would also wait for whatever other threads enqueue meanwhile. */
    cl_event event =
        point.sequence <= stream->covered ? checkpoint_event(stream, point.sequence) : NULL;

    /* The other queues go on meanwhile. */
    LIST_EACH (struct stream, other, &executor->active, link)
        if (other != stream)
            stream_flush(other);
    if (event)
        driver->clRetainEvent(event);
    executor_unlock(executor);
    status = event ? driver->clWaitForEvents(1, &event) : driver->clFinish(queue);
    if (event)
        driver->clReleaseEvent(event);
    executor_relock(executor);
    if (event) {
        checkpoints_poll(executor, stream);
    } else {
        stream->needs_flush &= stream->issued > issued;
        stream_end(executor, stream, issued, status);
    }
    return true;
}
