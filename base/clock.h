/* Monotonic time, and the one policy by which every polling loop waits. Each thread has its own
 * state. */
#ifndef CLSPAN_BASE_CLOCK_H
#define CLSPAN_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECONDS UINT64_C(1000)
#define MILLISECONDS (1000 * MICROSECONDS)
#define SECONDS (1000 * MILLISECONDS)

/* Nanoseconds. */
uint64_t clock_now(void);
void clock_sleep(uint64_t duration);

static inline struct timespec clock_split(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECONDS), (long)(time % SECONDS)};
}

/* How long a loop has found nothing to do. All zero is a loop that has just worked. */
struct backoff {
    uint64_t idle_since;
};

static inline void backoff_reset(struct backoff *backoff)
{
    backoff->idle_since = 0;
}

/* How long to sleep after an idle pass; 0 means yield and poll again. */
uint64_t backoff_delay(struct backoff *backoff);
/* The yield that a delay of 0 calls for. */
void backoff_yield(void);
/* Yields or sleeps as backoff_delay says. */
void backoff_pause(struct backoff *backoff);

#endif
