/* The event graph. Every command has an event, whether or not the program asked for it, and so
 * has each transfer that the library makes by itself. All calls are under the runtime's lock.
 *
 * A command is held until all that it depends on has been submitted; only a user event can delay
 * that. It is then submitted to a lane, and completes once its own work has ended there and all
 * that it depends on has completed. A run of launches that the program cannot tell apart shares
 * one event. */
#ifndef CLSPAN_INTERCEPT_GRAPH_EVENT_H
#define CLSPAN_INTERCEPT_GRAPH_EVENT_H

#include "intercept/graph/lane.h"

/* Something that the library does when an event's own work ends. `run` frees it. */
struct hook {
    struct link link;
    void (*run)(struct hook *hook, cl_int status);
};

struct edge {
    struct link link; /* among the successors of `from` */
    cl_event from;    /* NULL once that has completed */
    cl_event to;
};

enum profile_time {
    TIME_QUEUED,
    TIME_SUBMIT,
    TIME_START,
    TIME_END,
    TIME_COUNT
};

struct _cl_event {
    struct handle handle;
    cl_context context;
    cl_command_queue queue; /* NULL for user events and the library's transfers */
    cl_command_type type;
    cl_int status;  /* as the program sees it */
    cl_int failure; /* what it will end with */

    bool is_submitted, has_ended;
    bool is_observed;     /* someone may wait for it alone */
    bool is_watched;      /* someone needs its end without waiting for it */
    bool is_checkpointed; /* its executor will report its end unasked */
    bool is_profiled;
    bool awaits_all;    /* it depends on every command before it in an out-of-order queue */
    bool is_void;       /* the call that made it failed, so its end concerns no one */
    size_t unsubmitted; /* dependencies */
    size_t unfinished;  /* dependencies, and its own work */
    struct work *held;  /* what to submit */

    struct mark mark; /* of its last command, if it stands for a run of them */
    uint64_t first_sequence;
    cl_int run_failure; /* of those in the run that have ended */
    struct horizon *horizon;
    size_t bytes, retained; /* its share of its lane's */
    struct link in_queue;
    struct link in_lane; /* before and after that, in a list of events to attend to */
    struct list successors, hooks, callbacks;

    struct times device_times;
    cl_ulong times[TIME_COUNT];

    size_t edge_count;
    struct edge edges[];
};

extern const struct handle_type event_type;

/* An event with room for `dependencies`. It holds itself until it completes, and the caller has
 * no hold of its own. NULL when out of memory. */
cl_event event_create(cl_context context, cl_command_type type, size_t dependencies);
void event_depend(cl_event event, cl_event dependency);
void event_hook(cl_event event, struct hook *hook);
/* Holds an object until the event's work ends. */
void event_keep(cl_event event, void *object);

void event_mark_submitted(cl_event event);
void event_end_work(cl_event event, cl_int status);

static inline bool event_is_complete(cl_event event)
{
    return event->status <= CL_COMPLETE;
}

/* Makes sure that the event completes even if no thread waits for it. */
void event_watch(cl_event event);
/* Returns the event's final status. The caller must hold it. It waits. */
cl_int event_wait(cl_event event);
/* Posts the callbacks whose status has been reached. */
void event_post_callbacks(cl_event event);

/* Completes and submits the events that are due; true if there were any. */
bool events_settle(void);
/* Whether some event's work has ended while a dependency has yet to be seen to. */
bool events_are_lagging(void);

#endif
