/* Background threads, and the bell that they sleep on. Every call is safe from any thread. */
#ifndef CLSPAN_BASE_THREAD_H
#define CLSPAN_BASE_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a detached thread that takes none of the process's signals. */
bool thread_start(const char *name, void *(*run)(void *), void *argument);

/* A futex that also works between processes. Read it, check for work, then wait with the value
 * read: a ring in between ends the wait at once. */
struct bell {
    atomic_uint rings;
};

static inline unsigned bell_read(struct bell *bell)
{
    return atomic_load(&bell->rings);
}

void bell_wait(struct bell *bell, unsigned seen, uint64_t timeout);
/* Wakes every waiter, at the cost of a system call. */
void bell_ring(struct bell *bell);

#endif
