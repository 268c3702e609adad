/* A command queue: the order that it gives its commands, and the lanes that they run on. All
 * calls are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_GRAPH_QUEUE_H
#define CLSPAN_INTERCEPT_GRAPH_QUEUE_H

#include "intercept/graph/event.h"

/* An out-of-order queue spreads independent commands over this many lanes. */
#define QUEUE_LANES 4

struct _cl_command_queue {
    struct handle handle;
    cl_context context;
    cl_device_id device;
    struct site *site;
    cl_command_queue_properties properties;
    struct bytes property_list;

    struct list commands; /* not yet complete, oldest first */
    cl_event barrier;     /* what every new command waits for: in order, simply the last one */
    cl_int late_failure;  /* for the next blocking call to return */

    struct lane *lanes[QUEUE_LANES];
    size_t lane_count;
};

extern const struct handle_type queue_type;

/* Gives a queue with no commands the lane that its properties call for. */
cl_int queue_set_properties(cl_command_queue queue, cl_command_queue_properties properties);

/* Makes the event of a new command, after the wait list and whatever the queue's order adds.
 * NULL when out of memory. */
cl_event queue_add(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                   const cl_event *wait_list);
/* The event of the queue's last command, if a new launch that no one observes can join its run. */
cl_event queue_open_run(cl_command_queue queue);
void queue_remove(cl_command_queue queue, cl_event event);
struct lane *queue_choose_lane(cl_command_queue queue, cl_event event);
/* Returns and forgets a failure that no call has reported yet. */
cl_int queue_take_failure(cl_command_queue queue);

#endif
