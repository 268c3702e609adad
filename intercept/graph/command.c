#include "intercept/graph/command.h"

#include <string.h>

#include "base/clock.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/move.h"

/* Work with its own copy of everything, and holds on its objects. */
struct held_work {
    struct work work;
    union any_message message;
    struct move move;
    struct use uses[]; /* then the keeps, then the encoded message */
};

cl_int order_check(const struct order *order)
{
    if (!handle_is(order->queue, &queue_type))
        return CL_INVALID_COMMAND_QUEUE;
    if (!order->wait_count != !order->wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < order->wait_count; i++) {
        if (!handle_is(order->wait_list[i], &event_type))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (order->wait_list[i]->context != order->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

static void hold(void *object)
{
    if (object)
        handle_hold(object);
}

static void each_object(const struct work *work, void (*visit)(void *))
{
    for (size_t i = 0; i < work->use_count; i++)
        visit(work->uses[i].memory);
    for (size_t i = 0; i < work->keep_count; i++)
        visit(work->keeps[i]);
    if (work->move) {
        visit(work->move->from.memory);
        visit(work->move->to.memory);
    }
}

static struct work *copy_work(const struct work *work)
{
    size_t uses_size = work->use_count * sizeof(struct use);
    size_t keeps_size = work->keep_count * sizeof(void *);
    size_t encoded_size = work->message ? message_size(&work->message->header) : 0;
    struct held_work *held = malloc(sizeof(*held) + uses_size + keeps_size + encoded_size);

    if (!held)
        return NULL;
    char *keeps = (char *)held->uses + uses_size, *encoded = keeps + keeps_size;
    held->work = *work;
    if (uses_size)
        held->work.uses = memcpy(held->uses, work->uses, uses_size);
    if (keeps_size)
        held->work.keeps = memcpy(keeps, work->keeps, keeps_size);
    if (work->message) {
        message_copy(&work->message->header, encoded, &held->message);
        held->work.message = &held->message.command;
        /* The call has returned by the time it runs, without the pointer. */
        if (held->message.header.type == MESSAGE_map)
            held->message.header.type = MESSAGE_marker;
    } else {
        held->move = *work->move;
        held->work.move = &held->move;
    }
    each_object(&held->work, hold);
    return &held->work;
}

void command_order(cl_event event, struct lane *lane)
{
    for (size_t i = 0; i < event->edge_count; i++)
        if (event->edges[i].from)
            lane_after(lane, event->edges[i].from->mark);
}

bool command_is_free(cl_event event)
{
    return event->unfinished == 1;
}

cl_int submission_send(struct submission *submission, struct command *message)
{
    cl_event event = submission->event;
    struct lane *lane = submission->lane;

    if (!event->is_submitted)
        command_order(event, lane);
    if (lane->horizon) {
        event->horizon = lane->horizon;
        event->horizon->references++;
    }
    message->flags |= submission->flags;
    message->request = submission->request;
    return lane_send(lane, event, message);
}

cl_int submission_send_marker(struct submission *submission)
{
    struct message_marker marker = {.header = {MESSAGE_marker, 0}};

    if (!command_is_free(submission->event) || submission->lane->after.count ||
        runtime.settings.plain)
        return submission_send(submission, &marker.command);
    event_end_work(submission->event, CL_SUCCESS);
    return CL_SUCCESS;
}

static cl_int submit_message(struct submission *submission, const struct work *work)
{
    struct lane *lane = submission->lane;
    loan_array loans = {0};
    cl_int status = CL_SUCCESS;

    if (work->message->header.type == MESSAGE_marker && !work->use_count)
        return submission_send_marker(submission);
    for (size_t i = 0; status == CL_SUCCESS && i < work->use_count; i++)
        status = coherence_fetch(&work->uses[i], lane->site, lane, &loans);
    if (status == CL_SUCCESS) {
        for (size_t i = 0; i < work->use_count; i++)
            memory_place(work->uses[i].memory, lane->site);
        if (loans.count)
            loans_begin(&loans, lane);
        for (size_t i = 0; i < work->use_count; i++)
            coherence_commit(&work->uses[i], lane, false);
        status = submission_send(submission, work->message);
        if (loans.count)
            loans_end(&loans, submission->event->mark);
    }
    if (loans.items)
        ARRAY_FINI(&loans);
    return status;
}

/* A status other than success with the event unsubmitted means that nothing was sent. */
static cl_int submit(struct submission *submission, const struct work *work)
{
    cl_event event = submission->event;
    cl_command_queue queue = event->queue;

    if (queue->site->node->is_lost)
        return STATUS_LOST;
    submission->lane = queue_choose_lane(queue, event);
    for (size_t i = 0; i < event->edge_count; i++)
        if (event->edges[i].from)
            horizon_extend(submission->lane, event->edges[i].from);
    if (event->is_observed)
        submission->flags |= COMMAND_EVENT;
    if (event->is_profiled) {
        event->times[TIME_SUBMIT] = clock_now();
        submission->flags |= event->is_observed ? COMMAND_PROFILE : 0;
    }
    return work->move ? move_submit(submission, work->move) : submit_message(submission, work);
}

/* Ends a command that will never run. It still completes after its dependencies, since the
 * commands behind it rely on that. */
static void cancel(cl_event event, cl_int status)
{
    for (size_t i = 0; i < event->edge_count; i++)
        if (event->edges[i].from)
            event_watch(event->edges[i].from);
    event_end_work(event, status);
}

void command_submit_held(cl_event event)
{
    struct work *work = event->held;
    struct submission submission = {.event = event};

    event->held = NULL;
    cl_int status = event->failure ?: submit(&submission, work);
    if (status != CL_SUCCESS && !event->failure) {
        event->queue->late_failure = event->queue->late_failure ?: status;
        context_notify(event->context, event->queue->site, status);
    }
    if (status != CL_SUCCESS && !event->is_submitted)
        cancel(event, status);
    else if (event->is_watched && event->mark.lane)
        lane_watch(event->mark);
    each_object(work, handle_drop);
    free(work);
}

static bool needs_verdict(const struct work *work, struct site *site)
{
    bool is_doubtful = work->is_doubtful;

    /* In process the verdict comes with every call. */
    if (!node_is_remote(site->node))
        return false;
    for (size_t i = 0; i < work->use_count; i++)
        is_doubtful |= memory_may_be_refused(work->uses[i].memory, site);
    return is_doubtful && work->message;
}

static cl_int submit_now(cl_event event, const struct work *work, bool blocks, bool is_doubtful)
{
    struct site *site = event->queue->site;
    struct submission submission = {.event = event, .blocks = blocks};
    struct request verdict;

    if (!node_is_remote(site->node))
        submission.flags = COMMAND_CALLED | (blocks ? COMMAND_BLOCKS : 0);
    if (is_doubtful)
        submission.request = request_open(&verdict, site->node);
    cl_int status = submit(&submission, work);
    if (is_doubtful) {
        verdict.is_answered |= !event->is_submitted;
        cl_int answer = request_wait(&verdict);
        status = status ?: answer;
        bytes_fini(&verdict.answer);
    }
    if (submission.lane && status == CL_SUCCESS)
        lane_throttle(submission.lane);
    return status;
}

/* The commonest command by far is one more launch in a stream. It needs no event of its own, and
 * has nothing to wait for that the run's first did not. */
static cl_int extend_run(cl_event run, const struct work *work)
{
    struct lane *lane = run->mark.lane;
    struct submission submission = {
        .event = run, .lane = lane, .flags = node_is_remote(lane->site->node) ? 0 : COMMAND_CALLED};
    cl_int status = submit_message(&submission, work);

    if (status == CL_SUCCESS)
        lane_throttle(lane);
    return status;
}

cl_int command_enqueue(const struct order *order, const struct work *work)
{
    cl_command_queue queue = order->queue;
    cl_int status = queue->site->node->is_lost ? STATUS_LOST : queue->context->failure;

    if (status != CL_SUCCESS)
        return status;
    bool is_doubtful = needs_verdict(work, queue->site);
    bool is_anonymous =
        order->type == CL_COMMAND_NDRANGE_KERNEL && !order->event && !order->wait_count;
    cl_event event =
        is_anonymous && !is_doubtful && !runtime.settings.plain ? queue_open_run(queue) : NULL;
    if (event)
        return extend_run(event, work);
    event = queue_add(queue, order->type, order->wait_count, order->wait_list);
    if (!event)
        return CL_OUT_OF_HOST_MEMORY;
    handle_hold(event);
    event->is_observed = order->event || order->blocks;

    if (event->unsubmitted) {
        event->held = copy_work(work);
        status = event->held ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    } else if (event->failure) {
        cancel(event, event->failure);
    } else {
        status = submit_now(event, work, order->blocks, is_doubtful);
    }
    if (status != CL_SUCCESS) {
        event->is_void = true;
        if (!event->is_submitted)
            cancel(event, CL_SUCCESS);
    } else if (order->blocks) {
        status = event_wait(event);
        status = queue_take_failure(queue) ?: status;
    }
    if (status == CL_SUCCESS && order->event) {
        if (handle_publish(&event->handle))
            *order->event = event;
        else
            status = CL_OUT_OF_HOST_MEMORY;
    }
    handle_drop(event);
    return status;
}

cl_int command_enqueue_marker(const struct order *order)
{
    struct message_marker marker = {.header = {MESSAGE_marker, 0}};

    return command_enqueue(order, &(struct work){.message = &marker.command});
}
