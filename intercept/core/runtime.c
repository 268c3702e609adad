#include "intercept/core/runtime.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "intercept/core/callback.h"
#include "intercept/core/node.h"
#include "intercept/graph/event.h"
#include "intercept/memory/shipment.h"

/* A supervisor that is killed rings no bell. */
#define LONGEST_SLEEP (250 * MILLISECONDS)
#define FORK_PATIENCE (100 * MILLISECONDS)

struct runtime runtime = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static struct bell own_bell, *bell = &own_bell;
static uint64_t next_id = FIRST_ID;
static unsigned sleepers; /* of the program's threads */
static bool is_exiting;

/* The progress thread stands in while no thread of the program is waiting. */
static enum {
    PROGRESS_ABSENT,
    PROGRESS_WORKING,
    PROGRESS_RESTING
} progress;

uint64_t runtime_ids(size_t count)
{
    next_id += count;
    return next_id - count;
}

void runtime_use_bell(struct bell *new_bell)
{
    bell_ring(bell);
    bell = new_bell;
}

static bool settle(void)
{
    bool moved = false;

    while (nodes_read_inbox() || events_settle())
        moved = true;
    return moved;
}

static bool poll_all(bool looks_at_drivers)
{
    bool moved = looks_at_drivers && nodes_poll_executor();

    moved |= nodes_poll_job();
    moved |= settle();
    moved |= shipments_send();
    if (moved)
        nodes_flush();
    return moved;
}

bool runtime_poll(void)
{
    return poll_all(true);
}

void runtime_flush(void)
{
    nodes_flush();
    runtime_poll();
}

bool runtime_has_duties(void)
{
    return cluster.executor && (executor_has_duties(cluster.executor) || events_are_lagging());
}

static bool needs_polling(void)
{
    return runtime_has_duties() || shipments_can_send();
}

static void unlock(void)
{
    struct bell *to_ring = runtime.has_news && sleepers ? bell : NULL;

    runtime.has_news = false;
    callbacks_dispatch();
    pthread_mutex_unlock(&runtime.lock);
    if (to_ring)
        bell_ring(to_ring);
}

static void yield(void)
{
    unlock();
    backoff_yield();
    pthread_mutex_lock(&runtime.lock);
}

/* Sleeps for at most `timeout`, unless something moves first; true if it has. */
static bool doze(uint64_t timeout, bool is_programs)
{
    struct bell *current = bell;
    unsigned seen = bell_read(current);

    nodes_check();
    /* A resting thread keeps out of the drivers, where a thread of the program may be. */
    if (poll_all(is_programs || runtime_has_duties()))
        return true;
    if (runtime.has_news && sleepers)
        bell_ring(bell);
    runtime.has_news = false;
    sleepers += is_programs;
    unlock();
    bell_wait(current, seen, timeout);
    pthread_mutex_lock(&runtime.lock);
    sleepers -= is_programs;
    return false;
}

static void *make_progress(void *unused)
{
    struct backoff backoff = {0};

    prctl(PR_SET_TIMERSLACK, MICROSECONDS);
    pthread_mutex_lock(&runtime.lock);
    while (!is_exiting) {
        if (runtime.pollers || !needs_polling()) {
            progress = PROGRESS_RESTING;
            backoff_reset(&backoff);
            doze(LONGEST_SLEEP, false);
            continue;
        }
        progress = PROGRESS_WORKING;
        uint64_t delay = backoff_delay(&backoff);
        if (delay ? doze(delay, false) : runtime_poll())
            backoff_reset(&backoff);
        if (!delay)
            yield();
    }
    unlock();
    return unused;
}

static void hand_over(void)
{
    if (runtime.pollers || progress == PROGRESS_WORKING)
        return;
    if (progress == PROGRESS_ABSENT) {
        if ((cluster.job || needs_polling()) && thread_start("clspan", make_progress, NULL))
            progress = PROGRESS_WORKING;
    } else if (needs_polling()) {
        progress = PROGRESS_WORKING;
        bell_ring(bell);
    }
}

char runtime_enter(void)
{
    static pthread_t last_caller;
    pthread_t caller = pthread_self();

    pthread_mutex_lock(&runtime.lock);
    runtime.is_threaded |= last_caller && last_caller != caller;
    last_caller = caller;
    return 0;
}

void runtime_leave(const char *scope)
{
    (void)scope;
    if (settle())
        nodes_flush();
    hand_over();
    unlock();
}

static void begin_polling(void)
{
    if (runtime.pollers++ == 0 && cluster.job)
        job_poll_begin(cluster.job);
}

static void end_polling(void)
{
    if (--runtime.pollers == 0 && cluster.job)
        job_poll_end(cluster.job);
}

void runtime_wait(bool (*is_over)(const void *), const void *argument)
{
    struct backoff backoff = {0};

    settle();
    if (is_over(argument))
        return;
    begin_polling();
    nodes_flush();
    for (;;) {
        bool moved = runtime_poll();

        if (is_over(argument))
            break;
        if (moved)
            backoff_reset(&backoff);
        uint64_t delay = backoff_delay(&backoff);
        if (!delay) {
            yield();
            continue;
        }
        /* Only workers' news rings the bell. */
        end_polling();
        if (doze(cluster.executor || shipments_can_send() ? delay : LONGEST_SLEEP, true))
            backoff_reset(&backoff);
        begin_polling();
    }
    end_polling();
    if (cluster.job)
        runtime_poll();
}

/* A child should start from a state that no thread is changing. But a driver may fork from
 * within a call that holds the lock, so the wait for it is short. */
static _Thread_local bool is_locked_for_fork;

static void before_fork(void)
{
    uint64_t deadline = clock_now() + FORK_PATIENCE;
    struct backoff backoff = {0};

    while (!(is_locked_for_fork = pthread_mutex_trylock(&runtime.lock) == 0) &&
           clock_now() < deadline)
        backoff_pause(&backoff);
}

static void in_parent(void)
{
    if (is_locked_for_fork)
        pthread_mutex_unlock(&runtime.lock);
}

static void in_child(void)
{
    progress = PROGRESS_ABSENT;
    sleepers = runtime.pollers = 0;
    bell = &own_bell;
    callbacks_forget_thread();
    nodes_disown();
    if (is_locked_for_fork)
        pthread_mutex_unlock(&runtime.lock);
    else
        runtime.lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
}

/* Drivers are about to be torn down. The program's own calls from destructors still work, since
 * a thread that waits polls for itself. */
static void at_exit(void)
{
    pthread_mutex_lock(&runtime.lock);
    is_exiting = true;
    nodes_print_stats();
    pthread_mutex_unlock(&runtime.lock);
}

void runtime_init(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
    (void)atexit(at_exit);
}
