#include "intercept/graph/lane.h"

#include "intercept/core/runtime.h"
#include "intercept/graph/event.h"
#include "intercept/memory/coherence.h"

/* How far a program may run ahead of a device. */
#define MOST_COMMANDS 8192
#define MOST_BYTES (32 * MIB)
#define MOST_RETAINED(device) (device_number(device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4)
/* No one else looks at an in-process lane that no one waits for. */
#define POLL_EVERY 256

static struct map lanes; /* by id */
static ARRAY(struct point) points;

struct lane *lane_take(struct site *site, cl_device_id device, bool is_profiled)
{
    /* A lane still at work would make its new queue wait for the old one's commands. */
    LIST_EACH (struct lane, lane, &site->context->lanes, link) {
        if (!lane->is_taken && lane->device == device && lane->is_profiled == is_profiled &&
            !lane->running.first) {
            lane->is_taken = true;
            return lane;
        }
    }
    uint64_t id = runtime_ids(1);
    struct lane *lane = malloc(sizeof(*lane));
    struct map_entry *entry = lane ? map_insert(&lanes, id) : NULL;
    if (!entry) {
        free(lane);
        return NULL;
    }
    *lane = (struct lane){
        .id = id, .site = site, .device = device, .is_profiled = is_profiled, .is_taken = true};
    entry->pointer = lane;
    list_append(&site->context->lanes, &lane->link);
    node_send(site->node,
              MESSAGE_OF(create_stream, .id = id, .context = site->id, .device = device->id,
                         .properties = is_profiled ? CL_QUEUE_PROFILING_ENABLE : 0));
    return lane;
}

struct lane *lane_for_freight(struct site *site, const struct site *peer, bool is_incoming)
{
    struct map_entry *entry =
        map_insert(&site->freight_lanes, 2 * (peer ? peer->index + 2 : 1) + is_incoming);

    if (entry && !entry->pointer)
        entry->pointer = lane_take(site, site->device, false);
    return entry ? entry->pointer : NULL;
}

void lanes_destroy(cl_context context)
{
    LIST_EACH (struct lane, lane, &context->lanes, link) {
        node_send(lane->site->node, MESSAGE_OF(release, .id = lane->id));
        map_remove(&lanes, lane->id);
        horizon_release(lane->horizon);
        ARRAY_FINI(&lane->after);
        free(lane);
    }
}

void lane_after(struct lane *lane, struct mark mark)
{
    if (mark.lane == lane || mark_has_ended(mark))
        return;
    ARRAY_EACH (known, &lane->after) {
        if (known->lane == mark.lane) {
            known->sequence = MAX(known->sequence, mark.sequence);
            return;
        }
    }
    context_require(lane->site->context, ARRAY_PUSH(&lane->after, mark));
}

cl_event mark_event(struct mark mark)
{
    cl_event event = LIST_ITEM(mark.lane->running.last, struct _cl_event, in_lane);

    while (event->first_sequence > mark.sequence)
        event = LIST_ITEM(event->in_lane.previous, struct _cl_event, in_lane);
    return event;
}

static void send_watch(struct mark mark, uint64_t token, unsigned rank)
{
    node_send(mark.lane->site->node, MESSAGE_OF(watch, .point = {mark.lane->id, mark.sequence},
                                                .token = token, .rank = rank));
}

void lane_watch(struct mark mark)
{
    if (!mark_has_ended(mark))
        send_watch(mark, 0, 0);
}

struct relay {
    struct hook hook;
    struct node *node;
    uint64_t token;
};

static void run_relay(struct hook *hook, cl_int status)
{
    struct relay *relay = (struct relay *)hook;

    node_send(relay->node, MESSAGE_OF(signal, .token = relay->token, .status = status));
    free(relay);
}

/* Workers signal each other directly, unless data is on its way into host memory: only the
 * library knows when that has arrived, and the waiting command may read or overwrite it. */
static uint64_t arrange_signal(struct mark mark, struct site *site)
{
    uint64_t token = runtime_ids(1);
    bool is_direct = node_is_remote(site->node) && node_is_remote(mark.lane->site->node) &&
                     !site->context->downloads.first;
    struct relay *relay = is_direct ? NULL : malloc(sizeof(*relay));

    if (is_direct) {
        send_watch(mark, token, site->node->rank);
    } else if (context_require(site->context, relay)) {
        *relay = (struct relay){{.run = run_relay}, site->node, token};
        event_hook(mark_event(mark), &relay->hook);
        lane_watch(mark);
    } else {
        return 0;
    }
    return token;
}

static void end_through(struct lane *lane, uint64_t sequence, cl_int status, struct times times)
{
    cl_context context = lane->site->context;

    if (status != CL_SUCCESS) {
        coherence_spoil(context, lane, sequence);
        if (status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            context_notify(context, lane->site, status);
    }
    while (lane->ended < sequence) {
        cl_event event = LIST_ITEM(lane->running.first, struct _cl_event, in_lane);

        lane->ended = MIN(event->mark.sequence, sequence);
        if (lane->ended < event->mark.sequence) {
            event->run_failure = event->run_failure ?: status;
            break;
        }
        list_pop(&lane->running);
        lane->bytes -= event->bytes;
        lane->retained -= event->retained;
        if (lane->ended == sequence)
            event->device_times = times;
        event_end_work(event, event->run_failure ?: status);
    }
    runtime.has_news = true;
}

cl_int lane_send(struct lane *lane, cl_event event, struct command *command)
{
    struct site *site = lane->site;

    points.count = 0;
    ARRAY_EACH (mark, &lane->after) {
        struct point point = {mark->lane->id, mark->sequence};

        if (mark->lane->site->node != site->node)
            point = (struct point){0, arrange_signal(*mark, site)};
        if (point.sequence)
            context_require(site->context, ARRAY_PUSH(&points, point));
    }
    lane->after.count = 0;
    command->point = (struct point){lane->id, ++lane->submitted};
    command->known = lane->ended;
    command->after.items = points.items;
    command->after.count = points.count;

    event->mark = (struct mark){lane, lane->submitted};
    event->is_checkpointed = command->flags & (COMMAND_EVENT | COMMAND_PROFILE);
    if (!event->is_submitted) {
        event->first_sequence = lane->submitted;
        list_append(&lane->running, &event->in_lane);
        lane->bytes += event->bytes;
        event_mark_submitted(event);
    }
    if (site->node->is_lost)
        end_through(lane, lane->submitted, STATUS_LOST, (struct times){0});
    return node_send(site->node, &command->header);
}

static bool has_ended(const void *mark)
{
    return mark_has_ended(*(const struct mark *)mark);
}

void mark_wait(struct mark mark)
{
    struct node *node = mark.lane->site->node;

    if (mark_has_ended(mark))
        return;
    if (!node_is_remote(node) && !node->is_lost && !events_are_lagging()) {
        nodes_flush();
        if (executor_block(cluster.executor, (struct point){mark.lane->id, mark.sequence}))
            nodes_read_inbox();
        if (mark_has_ended(mark))
            return;
    }
    node->tally.round_trips += node_is_remote(node);
    if (!mark_event(mark)->is_checkpointed)
        node_send(node, MESSAGE_OF(watch, .point = {mark.lane->id, mark.sequence},
                                   .is_last = !runtime.is_threaded));
    runtime_wait(has_ended, &mark);
}

void mark_retain(struct mark mark, size_t size)
{
    mark_event(mark)->retained += size;
    mark.lane->retained += size;
}

void lane_throttle(struct lane *lane)
{
    if (lane->submitted % POLL_EVERY == 0 && !node_is_remote(lane->site->node))
        runtime_poll();
    uint64_t running = lane->submitted - lane->ended;
    if (running > MOST_COMMANDS || lane->bytes > MOST_BYTES ||
        (lane->retained && lane->retained > MOST_RETAINED(lane->device)))
        mark_wait((struct mark){lane, lane->ended + (running + 1) / 2});
}

bool lane_take_done(const struct message_done *done)
{
    struct lane *lane = map_get(&lanes, done->point.stream);

    if (!lane || done->point.sequence > lane->submitted || done->status > CL_SUCCESS)
        return false;
    end_through(lane, done->point.sequence, done->status, done->times);
    return true;
}

void lanes_fail_lost(void)
{
    /* Ending a command frees nothing until events_settle, so the map stays as it is. */
    for (size_t i = 0; i < lanes.capacity; i++) {
        struct lane *lane = lanes.entries[i].key ? lanes.entries[i].pointer : NULL;

        if (lane && lane->site->node->is_lost && lane->running.first)
            end_through(lane, lane->submitted, STATUS_LOST, (struct times){0});
    }
}
