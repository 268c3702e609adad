#include "remote/executor/task.h"

#include <stdlib.h>

#include "base/thread.h"

static void *run(void *argument)
{
    struct task *task = argument;

    task->status = task->run(task);
    atomic_store(&task->ended, true);
    return NULL;
}

void task_start(struct executor *executor, struct task *task)
{
    list_append(&executor->tasks, &task->link);
    if (!thread_start("clspan-task", run, task)) {
        task->status = CL_OUT_OF_HOST_MEMORY;
        atomic_store(&task->ended, true);
    }
}

bool tasks_reap(struct executor *executor)
{
    bool reaped = false;

    LIST_EACH (struct task, task, &executor->tasks, link) {
        if (!atomic_load(&task->ended))
            continue;
        list_remove(&executor->tasks, &task->link);
        if (task->finish)
            task->finish(executor, task);
        executor_reply(executor, task->request, task->status, &task->reply);
        bytes_fini(&task->reply);
        free(task);
        reaped = true;
    }
    return reaped;
}
