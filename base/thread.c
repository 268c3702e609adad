#include "base/thread.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

bool thread_start(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t blocked, before;
    pthread_t thread;

    /* Faults stay deliverable: a blocked one would kill the process past any handler. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

void bell_wait(struct bell *bell, unsigned seen, uint64_t timeout)
{
    struct timespec time = clock_split(timeout);

    syscall(SYS_futex, &bell->rings, FUTEX_WAIT, seen, &time, NULL, 0);
}

void bell_ring(struct bell *bell)
{
    atomic_fetch_add(&bell->rings, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
