/* What every clEnqueue function ends in. All calls are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_GRAPH_COMMAND_H
#define CLSPAN_INTERCEPT_GRAPH_COMMAND_H

#include "intercept/graph/queue.h"
#include "intercept/memory/coherence.h"

/* The arguments that all of them share. */
struct order {
    cl_command_queue queue;
    cl_command_type type;
    cl_bool blocks;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
};

/* The order of a clEnqueue function, from its parameters under their standard names. */
#define ORDER(type, blocks)                                                                        \
    ((struct order){command_queue, type, blocks, num_events_in_wait_list, event_wait_list, event})

/* What a command does: a message for the queue's own device, or else a move, whose route is
 * chosen when it is submitted. It is copied if the command has to be held. */
struct work {
    struct command *message;
    const struct use *uses; /* the memory that the message touches */
    size_t use_count;
    void *const *keeps; /* other objects that it needs */
    size_t keep_count;
    const struct move *move;
    /* The driver may refuse it, so the call waits for the verdict where it can. */
    bool is_doubtful;
};

/* A command on its way into a lane. */
struct submission {
    cl_event event;
    struct lane *lane;
    uint64_t flags;   /* for its own message */
    uint64_t request; /* likewise */
    bool blocks;
};

/* Checks the queue and the wait list. */
cl_int order_check(const struct order *order);
/* Enqueues checked work. It waits. */
cl_int command_enqueue(const struct order *order, const struct work *work);
cl_int command_enqueue_marker(const struct order *order);
void command_submit_held(cl_event event);

/* Makes the next command on `lane` wait for all that `event` depends on. */
void command_order(cl_event event, struct lane *lane);
/* Whether all that the event depends on has completed. */
bool command_is_free(cl_event event);
/* For a command with no work of its own on the lane. It ends at once if it has nothing to wait
 * for. */
cl_int submission_send_marker(struct submission *submission);
/* Sends the command's own message, as the last step of a submission. It may wait. */
cl_int submission_send(struct submission *submission, struct command *message);

#endif
