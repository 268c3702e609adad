/* A lane is the library's end of an executor's stream: commands that run in order on one device.
 * All calls are under the runtime's lock.
 *
 * Commands enter lanes only after all that they depend on has, so waiting in order cannot
 * deadlock. Lanes last as long as their context, and queues take turns with them. */
#ifndef CLSPAN_INTERCEPT_GRAPH_LANE_H
#define CLSPAN_INTERCEPT_GRAPH_LANE_H

#include "intercept/core/context.h"

/* The end of one command on a lane. */
struct mark {
    struct lane *lane;
    uint64_t sequence;
};

/* The commands on other lanes that the program has ordered before some point. Shared, and never
 * changed. */
struct horizon {
    size_t references, count;
    struct mark marks[];
};

struct lane {
    struct link link;
    uint64_t id;
    struct site *site;
    cl_device_id device;
    bool is_profiled, is_taken;
    uint64_t submitted, ended;
    struct list running;      /* events, by sequence */
    size_t bytes;             /* carried by those, which a worker may have to keep in memory */
    size_t retained;          /* bytes of released memory objects that those keep alive */
    ARRAY(struct mark) after; /* for the command being put together */
    struct horizon *horizon;
};

static inline bool mark_has_ended(struct mark mark)
{
    return mark.sequence <= mark.lane->ended;
}

static inline struct mark lane_next(struct lane *lane)
{
    return (struct mark){lane, lane->submitted + 1};
}

/* Both are NULL when out of memory. */
struct lane *lane_take(struct site *site, cl_device_id device, bool is_profiled);
/* The lane at `site` for data going to or coming from `peer`, which is NULL for the host. Each
 * link and direction has its own, so that transfers overlap with kernels and with each other. */
struct lane *lane_for_freight(struct site *site, const struct site *peer, bool is_incoming);
void lanes_destroy(cl_context context);

/* Makes the lane's next command wait for `mark`. */
void lane_after(struct lane *lane, struct mark mark);
/* Sends the lane's next command, whose end is the end of `event`'s own work. Returns the refusal
 * of a COMMAND_CALLED, during which it may wait. */
cl_int lane_send(struct lane *lane, cl_event event, struct command *command);
/* Makes sure that the library will hear of `mark` without further asking. */
void lane_watch(struct mark mark);
/* The event of a mark that has not ended. Its own mark may be a later one. */
cl_event mark_event(struct mark mark);
/* It waits. */
void mark_wait(struct mark mark);
/* Records that a released object's memory stays taken until `mark`, which has not ended. */
void mark_retain(struct mark mark, size_t size);
/* Holds the caller back while the lane is too far behind. It waits. */
void lane_throttle(struct lane *lane);

/* False if the message makes no sense. */
bool lane_take_done(const struct message_done *done);
void lanes_fail_lost(void);

/* horizon.c */
/* Records that the lane's next command comes after `event`, which has been submitted. */
void horizon_extend(struct lane *lane, cl_event event);
/* The last command of `other` that is known to come before the lane's next. */
uint64_t horizon_reach(const struct lane *lane, const struct lane *other);
void horizon_release(struct horizon *horizon);

#endif
