#include "base/clock.h"

#include <sched.h>
#include <time.h>

#include "base/util.h"

/* Spinning this long covers a round trip and a short kernel. */
#define SPIN_TIME (400 * MICROSECONDS)
/* Sleeping for a fixed share of the time already spent idle bounds the relative cost of
 * oversleeping; the cap bounds the absolute one and still leaves an idle process near 0% CPU. */
#define SLEEP_SHARE 32
#define LONGEST_SLEEP (4 * MILLISECONDS)

/* A yield this slow gave the core to a thread that kept it. While cores are that scarce, a thread
 * does better to nap: the scheduler favours one that wakes over one that has yielded. */
#define SLOW_YIELD (200 * MICROSECONDS)
#define CROWDED_TIME (50 * MILLISECONDS)
#define NAP (20 * MICROSECONDS)

static _Thread_local uint64_t crowded_until;

uint64_t clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECONDS + now.tv_nsec;
}

void clock_sleep(uint64_t duration)
{
    struct timespec time = clock_split(duration);

    nanosleep(&time, NULL);
}

uint64_t backoff_delay(struct backoff *backoff)
{
    uint64_t now = clock_now();

    if (!backoff->idle_since)
        backoff->idle_since = now;
    uint64_t idle = now - backoff->idle_since;
    if (idle < SPIN_TIME)
        return now < crowded_until ? NAP : 0;
    return MIN(idle / SLEEP_SHARE, LONGEST_SLEEP);
}

void backoff_yield(void)
{
    uint64_t before = clock_now();

    sched_yield();
    uint64_t after = clock_now();
    if (after - before > SLOW_YIELD)
        crowded_until = after + CROWDED_TIME;
}

void backoff_pause(struct backoff *backoff)
{
    uint64_t delay = backoff_delay(backoff);

    if (delay)
        clock_sleep(delay);
    else
        backoff_yield();
}
