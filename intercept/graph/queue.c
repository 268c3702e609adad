#include "intercept/graph/queue.h"

#include "base/clock.h"

static void give_up_lanes(cl_command_queue queue)
{
    while (queue->lane_count)
        queue->lanes[--queue->lane_count]->is_taken = false;
}

static void destroy(struct handle *handle)
{
    cl_command_queue queue = (cl_command_queue)handle;

    give_up_lanes(queue);
    bytes_fini(&queue->property_list);
    handle_drop(queue->context);
    handle_free(handle);
}

const struct handle_type queue_type = {destroy, CL_INVALID_COMMAND_QUEUE};

cl_int queue_set_properties(cl_command_queue queue, cl_command_queue_properties properties)
{
    struct lane *lane =
        lane_take(queue->site, queue->device, properties & CL_QUEUE_PROFILING_ENABLE);

    if (!lane)
        return CL_OUT_OF_HOST_MEMORY;
    give_up_lanes(queue);
    queue->lanes[queue->lane_count++] = lane;
    queue->properties = properties;
    return CL_SUCCESS;
}

static bool is_in_order(cl_command_queue queue)
{
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

cl_event queue_add(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                   const cl_event *wait_list)
{
    bool awaits_all = !is_in_order(queue) && !wait_count &&
                      (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER);
    size_t earlier_count = !awaits_all && queue->barrier;
    struct link *earliest = NULL;

    /* A command that waited for all before it stands for them. */
    for (struct link *link = queue->commands.last; awaits_all && link; link = link->previous) {
        earliest = link;
        earlier_count++;
        if (LIST_ITEM(link, struct _cl_event, in_queue)->awaits_all)
            break;
    }
    cl_event event = event_create(queue->context, type, wait_count + earlier_count);
    if (!event)
        return NULL;
    event->queue = handle_hold(queue);
    event->awaits_all = awaits_all;
    event->is_profiled = queue->properties & CL_QUEUE_PROFILING_ENABLE;
    if (event->is_profiled)
        event->times[TIME_QUEUED] = clock_now();

    if (!awaits_all && queue->barrier)
        event_depend(event, queue->barrier);
    for (struct link *link = earliest; link; link = link->next)
        event_depend(event, LIST_ITEM(link, struct _cl_event, in_queue));
    for (cl_uint i = 0; i < wait_count; i++)
        event_depend(event, wait_list[i]);

    list_append(&queue->commands, &event->in_queue);
    if (is_in_order(queue) || type == CL_COMMAND_BARRIER)
        queue->barrier = event;
    return event;
}

cl_event queue_open_run(cl_command_queue queue)
{
    cl_event last = queue->barrier;

    /* With several sites, the library's own commands and signals come in between. */
    return last && is_in_order(queue) && queue->context->site_count == 1 &&
                   last->type == CL_COMMAND_NDRANGE_KERNEL && last->is_submitted &&
                   !last->has_ended && last->mark.sequence == last->mark.lane->submitted &&
                   !(last->is_observed || last->is_void || last->failure || last->run_failure ||
                     last->hooks.first || last->retained)
               ? last
               : NULL;
}

void queue_remove(cl_command_queue queue, cl_event event)
{
    list_remove(&queue->commands, &event->in_queue);
    if (queue->barrier == event)
        queue->barrier = NULL;
}

static uint64_t backlog(const struct lane *lane)
{
    return lane->submitted - lane->ended;
}

struct lane *queue_choose_lane(cl_command_queue queue, cl_event event)
{
    struct lane *best = queue->lanes[0];

    if (is_in_order(queue))
        return best;
    for (size_t i = 0; i < queue->lane_count; i++) {
        struct lane *lane = queue->lanes[i];

        /* Following a dependency on its own lane costs nothing. */
        for (size_t j = 0; j < event->edge_count; j++) {
            cl_event from = event->edges[j].from;

            if (from && from->mark.lane == lane && from->mark.sequence == lane->submitted)
                return lane;
        }
        if (backlog(lane) < backlog(best))
            best = lane;
    }
    if (backlog(best) && queue->lane_count < QUEUE_LANES) {
        struct lane *fresh = lane_take(queue->site, queue->device, best->is_profiled);

        if (fresh)
            best = queue->lanes[queue->lane_count++] = fresh;
    }
    return best;
}

cl_int queue_take_failure(cl_command_queue queue)
{
    cl_int failure = queue->late_failure ?: queue->context->failure;

    queue->late_failure = CL_SUCCESS;
    return queue->site->node->is_lost ? STATUS_LOST : failure;
}
