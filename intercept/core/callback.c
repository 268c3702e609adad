#include "intercept/core/callback.h"

#include <time.h>

#include "base/clock.h"
#include "intercept/core/handle.h"
#include "intercept/core/runtime.h"

/* Short, since the callback may be stuck on a lock that the waiting thread holds. */
#define CATCH_UP_TIME (20 * MILLISECONDS)

static struct list fresh, queued;
static uint64_t dispatched, finished, given_up_on;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool has_thread;
static _Thread_local bool is_callback_thread;

cl_int callbacks_push(struct list *stack, struct callback callback)
{
    if (!callback.function)
        return CL_INVALID_VALUE;
    struct callback *copy = malloc(sizeof(*copy));
    if (!copy)
        return CL_OUT_OF_HOST_MEMORY;
    *copy = callback;
    runtime.is_threaded = true;
    list_insert(stack, NULL, &copy->link);
    return CL_SUCCESS;
}

void callback_post(struct callback *callback)
{
    list_append(&fresh, &callback->link);
}

void callbacks_post_all(struct list *stack)
{
    for (struct link *link; (link = list_pop(stack));)
        list_append(&fresh, link);
}

static void run(struct callback *callback)
{
    runtime_leave(NULL);
    callback->run(callback);
    runtime_enter();
    if (callback->holds_object)
        handle_drop(callback->object);
    free(callback);
}

void callbacks_run_here(void)
{
    struct list mine = fresh;

    fresh = (struct list){0};
    LIST_EACH (struct callback, callback, &mine, link)
        run(callback);
}

static void *serve(void *unused)
{
    is_callback_thread = true;
    runtime_enter();
    for (;;) {
        struct callback *callback = LIST_ITEM(list_pop(&queued), struct callback, link);

        if (!callback) {
            pthread_cond_wait(&changed, &runtime.lock);
            continue;
        }
        run(callback);
        finished++;
        pthread_cond_broadcast(&changed);
        /* Dropping the hold may have set off more. */
        runtime_leave(NULL);
        runtime_enter();
    }
    return unused;
}

void callbacks_dispatch(void)
{
    if (!fresh.first)
        return;
    for (struct link *link; (link = list_pop(&fresh)); dispatched++)
        list_append(&queued, link);
    if (!has_thread)
        has_thread = thread_start("clspan-callback", serve, NULL);
    pthread_cond_broadcast(&changed);
}

void callbacks_catch_up(void)
{
    callbacks_dispatch();
    /* A callback that outlasted one wait is not waited for again. */
    if (finished == dispatched || is_callback_thread || given_up_on > finished)
        return;
    uint64_t target = dispatched, end = clock_now() + CATCH_UP_TIME;
    struct timespec deadline = clock_split(end);
    while (finished < target &&
           pthread_cond_clockwait(&changed, &runtime.lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    if (finished < target)
        given_up_on = finished + 1;
}

void callbacks_forget_thread(void)
{
    has_thread = false;
    queued = (struct list){0};
    finished = dispatched;
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}
