#include "intercept/graph/event.h"

#include "base/clock.h"
#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"
#include "intercept/graph/command.h"
#include "intercept/graph/queue.h"

/* Lists rather than recursion, since a chain of commands can be any length. */
static struct list to_submit, to_complete;
static size_t lagging;

static void destroy(struct handle *handle)
{
    cl_event event = (cl_event)handle;

    /* Only a user event that was never set still has any. */
    LIST_EACH (struct callback, callback, &event->callbacks, link)
        free(callback);
    handle_drop(event->queue);
    handle_drop(event->context);
    handle_free(handle);
}

const struct handle_type event_type = {destroy, CL_INVALID_EVENT};

cl_event event_create(cl_context context, cl_command_type type, size_t dependencies)
{
    cl_event event =
        handle_create(&event_type, sizeof(*event) + dependencies * sizeof(struct edge));

    if (!event)
        return NULL;
    event->context = handle_hold(context);
    event->type = type;
    event->status = CL_QUEUED;
    event->unfinished = 1;
    return event;
}

static void inherit(cl_event event, cl_event dependency)
{
    if (dependency->status < CL_COMPLETE && !event->failure)
        event->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    event->times[TIME_START] = MAX(event->times[TIME_START], dependency->times[TIME_END]);
}

void event_depend(cl_event event, cl_event dependency)
{
    if (event_is_complete(dependency)) {
        inherit(event, dependency);
        return;
    }
    /* A user event holds itself only once something waits for it, as it need never be set. */
    if (dependency->type == CL_COMMAND_USER && !dependency->successors.first)
        handle_hold(dependency);
    struct edge *edge = &event->edges[event->edge_count++];
    *edge = (struct edge){.from = dependency, .to = event};
    list_append(&dependency->successors, &edge->link);
    event->unfinished++;
    /* Its executor cannot be told to wait for work that has failed already. */
    if (dependency->is_submitted && dependency->failure && !event->failure)
        event->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    event->unsubmitted += !dependency->is_submitted;
}

void event_hook(cl_event event, struct hook *hook)
{
    list_append(&event->hooks, &hook->link);
}

struct keeper {
    struct hook hook;
    void *object;
};

static void let_go(struct hook *hook, cl_int status)
{
    (void)status;
    handle_drop(((struct keeper *)hook)->object);
    free(hook);
}

void event_keep(cl_event event, void *object)
{
    struct keeper *keeper = malloc(sizeof(*keeper));

    /* Without memory for the hook, the object is kept for good. */
    handle_hold(object);
    if (!keeper)
        return;
    *keeper = (struct keeper){{.run = let_go}, object};
    event_hook(event, &keeper->hook);
}

void event_post_callbacks(cl_event event)
{
    for (cl_int stage = CL_SUBMITTED;
         event->callbacks.first && stage >= MAX(event->status, CL_COMPLETE); stage--) {
        LIST_EACH (struct callback, callback, &event->callbacks, link) {
            if (callback->status != stage)
                continue;
            list_remove(&event->callbacks, &callback->link);
            if (event->status < CL_COMPLETE)
                callback->status = event->status;
            callback->object = handle_hold(event);
            callback->holds_object = true;
            callback_post(callback);
        }
    }
}

static void release_successors(cl_event event)
{
    event->is_submitted = true;
    LIST_EACH (struct edge, edge, &event->successors, link)
        if (--edge->to->unsubmitted == 0 && edge->to->held)
            list_append(&to_submit, &edge->to->in_lane);
}

void event_mark_submitted(cl_event event)
{
    event->status = CL_SUBMITTED;
    release_successors(event);
    event_post_callbacks(event);
}

void event_end_work(cl_event event, cl_int status)
{
    if (status != CL_SUCCESS)
        event->failure = status;
    if (event->mark.lane && event->queue && status != CL_SUCCESS)
        event->queue->late_failure = event->queue->late_failure ?: status;
    if (event->mark.lane && status == CL_SUCCESS &&
        (event->type == CL_COMMAND_NDRANGE_KERNEL || event->type == CL_COMMAND_TASK))
        event->mark.lane->site->node->tally.kernels +=
            event->mark.sequence - event->first_sequence + 1;
    if (event->is_profiled)
        event->times[TIME_END] = clock_now();
    event->has_ended = true;
    lagging++;
    for (struct link *link; (link = list_pop(&event->hooks));)
        LIST_ITEM(link, struct hook, link)->run(LIST_ITEM(link, struct hook, link), status);
    if (--event->unfinished == 0)
        list_append(&to_complete, &event->in_lane);
}

/* Puts a device's times on the library's clock. A command reaches its driver after it is
 * submitted, and ends before the library hears so; the device's offset moves only as far as that
 * demands. So it needs no probing, follows drift, and is right to within a message's delay. */
static void set_times(cl_event event)
{
    const struct times *raw = &event->device_times;
    cl_ulong *times = event->times, heard = times[TIME_END];
    cl_device_id device = event->queue->device;

    times[TIME_SUBMIT] = MAX(times[TIME_SUBMIT], times[TIME_QUEUED]);
    cl_ulong earliest = MAX(times[TIME_SUBMIT], times[TIME_START]);
    if (!raw->end || raw->end < raw->start) {
        times[TIME_START] = times[TIME_END] = MAX(heard, earliest);
        return;
    }
    int64_t least = (int64_t)(times[TIME_SUBMIT] - MIN(raw->queued ?: raw->start, raw->start));
    int64_t most = (int64_t)(heard - raw->end);
    device->clock_offset = device->has_clock_offset
                               ? MAX(MIN(device->clock_offset, most), MIN(least, most))
                               : MIN(least, most);
    device->has_clock_offset = true;
    times[TIME_START] = MAX(raw->start + device->clock_offset, earliest);
    times[TIME_END] = times[TIME_START] + (raw->end - raw->start);
}

static void complete(cl_event event)
{
    lagging--;
    event->status = event->is_void ? CL_COMPLETE : event->failure ?: event->context->failure;
    if (event->is_profiled)
        set_times(event);
    if (event->queue)
        queue_remove(event->queue, event);
    LIST_EACH (struct edge, edge, &event->successors, link)
        inherit(edge->to, event);
    if (!event->is_submitted)
        release_successors(event);
    LIST_EACH (struct edge, edge, &event->successors, link) {
        edge->from = NULL;
        if (--edge->to->unfinished == 0)
            list_append(&to_complete, &edge->to->in_lane);
    }
    event->successors = (struct list){0};
    horizon_release(event->horizon);
    event->horizon = NULL;
    event_post_callbacks(event);
    runtime.has_news = true;
    handle_drop(event);
}

bool events_settle(void)
{
    bool had_any = to_complete.first || to_submit.first;

    for (;;) {
        struct link *link = list_pop(&to_complete);

        if (link)
            complete(LIST_ITEM(link, struct _cl_event, in_lane));
        else if ((link = list_pop(&to_submit)))
            command_submit_held(LIST_ITEM(link, struct _cl_event, in_lane));
        else
            return had_any;
    }
}

bool events_are_lagging(void)
{
    return lagging;
}

void event_watch(cl_event event)
{
    if (event->is_watched)
        return;
    event->is_observed = event->is_watched = true;
    if (event->mark.lane)
        lane_watch(event->mark);
}

static bool is_complete(const void *event)
{
    return event_is_complete((cl_event)event);
}

static bool is_under_way(const void *event)
{
    return ((cl_event)event)->is_submitted;
}

cl_int event_wait(cl_event event)
{
    event->is_observed = true;
    runtime_wait(is_under_way, event);
    if (event->mark.lane)
        mark_wait(event->mark);
    runtime_wait(is_complete, event);
    callbacks_catch_up();
    return event->status;
}
