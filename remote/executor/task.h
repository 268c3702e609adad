/* Requests that can keep a driver busy for minutes run on threads of their own, so that commands
 * keep flowing. A task's `run` touches nothing but the task; all else follows executor.h. */
#ifndef CLSPAN_REMOTE_EXECUTOR_TASK_H
#define CLSPAN_REMOTE_EXECUTOR_TASK_H

#include <stdatomic.h>

#include "remote/executor/state.h"

/* The first member of a larger, zeroed heap block, which is freed once the reply is sent. */
struct task {
    struct link link;
    uint64_t request;
    cl_int (*run)(struct task *task);
    /* Back on the executor's thread, before the reply. May be NULL. */
    void (*finish)(struct executor *executor, struct task *task);
    cl_int status;
    struct bytes reply;
    atomic_bool ended;
};

void task_start(struct executor *executor, struct task *task);
/* Replies for the tasks that have ended; true if there were any. */
bool tasks_reap(struct executor *executor);

#endif
