/* Runs the program's callbacks, in order and with no lock held. All calls are under the
 * runtime's lock.
 *
 * They run on a thread of their own, unless the program's own call plainly caused them: a thread
 * that merely noticed an event's end may hold a lock that the callback needs. */
#ifndef CLSPAN_INTERCEPT_CORE_CALLBACK_H
#define CLSPAN_INTERCEPT_CORE_CALLBACK_H

#include <CL/cl.h>

#include "base/list.h"

/* A heap block, or the start of one, that is freed after it has run. */
struct callback {
    struct link link;
    void (*run)(struct callback *callback);
    void (*function)(void);
    void *object, *user;
    cl_int status;
    bool holds_object; /* a hold on `object` is dropped afterwards */
};

/* Adds a copy of `callback` to the front of `stack`, as destructors run newest first. */
cl_int callbacks_push(struct list *stack, struct callback callback);
void callback_post(struct callback *callback);
void callbacks_post_all(struct list *stack);

/* Runs those just posted on this thread. It waits. */
void callbacks_run_here(void);
/* Passes those just posted to the callback thread. */
void callbacks_dispatch(void);
/* Gives the callback thread a moment to catch up. Programs often expect an event's callback to
 * have run when a wait for it returns, though OpenCL does not promise that. It waits. */
void callbacks_catch_up(void);

void callbacks_forget_thread(void);

#endif
