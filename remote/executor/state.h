/* What the files of the executor share. The threading rule is executor.h's. */
#ifndef CLSPAN_REMOTE_EXECUTOR_STATE_H
#define CLSPAN_REMOTE_EXECUTOR_STATE_H

#include <clspan/ext.h>

#include "base/list.h"
#include "base/map.h"
#include "remote/executor/executor.h"

struct executor {
    struct executor_port port;
    bool plain;           /* the setting of that name */
    struct map objects;   /* by id */
    struct map signals;   /* token to status, until the command that waits for it takes it */
    struct map credits;   /* outgoing transfer to the limit that its receiver has set */
    struct map receivers; /* incoming transfer to its stream */
    struct list contexts;
    struct list active;   /* streams with anything under way */
    struct list tasks;    /* running on threads of their own */
    struct list releases; /* waiting for earlier commands to reach the driver */
    uint64_t arrivals;    /* commands that have had to wait, so far */
    cl_node_counters_clspan counters;
};

static inline bool executor_in_process(const struct executor *executor)
{
    return executor->port.lock;
}

/* Lets other threads in around a driver call that may block. */
void executor_unlock(struct executor *executor);
void executor_relock(struct executor *executor);

/* Does nothing for request 0. `data` may be NULL. */
void executor_reply(struct executor *executor, uint64_t request, cl_int status,
                    const struct bytes *data);

/* devices.c */
bool devices_greet(struct executor *executor, const char *vendors);
void devices_partition(struct executor *executor, const struct message_create_devices *message);

/* query.c */
void query_answer(struct executor *executor, const struct message_query *query);

#endif
