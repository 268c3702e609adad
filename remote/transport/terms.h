/* What every process of a job is told at its start, and the deadlines that follow. No state. */
#ifndef CLSPAN_REMOTE_TRANSPORT_TERMS_H
#define CLSPAN_REMOTE_TRANSPORT_TERMS_H

#include "base/clock.h"
#include "config.h"

/* The number after the slash changes with the region, the arguments or the reports. */
#define TERMS_VERSION PACKAGE_VERSION "/1"

struct terms {
    unsigned size; /* ranks, the gateway's included */
    uint64_t start_timeout, link_timeout;
};

/* A rank's arguments. The version stays first in every version. */
enum {
    RANK_VERSION = 1,
    RANK_SIZE,
    RANK_START_TIMEOUT,
    RANK_LINK_TIMEOUT,
    RANK_REGION, /* the gateway's alone: a path that opens the region */
};

/* How often each process looks at its deadlines. */
#define TERMS_TICK (50 * MILLISECONDS)

/* Percentages of the link timeout. A silence is seen from several sides, so they give up in the
 * order of how well they can tell whose fault it is. */
enum patience {
    PATIENCE_BEAT = 8, /* between heartbeats */
    PATIENCE_GATEWAY = 70,
    PATIENCE_SUPERVISOR = 80,
    PATIENCE_WORKER = 90,
};

static inline uint64_t terms_patience(const struct terms *terms, enum patience patience)
{
    return terms->link_timeout / 100 * patience;
}

/* Moves `*last` to now, and returns how much of that time counts towards a deadline. A long gap
 * means that this process was suspended, most likely along with those it waits for. */
static inline uint64_t terms_elapsed(uint64_t *last)
{
    uint64_t before = *last;

    *last = clock_now();
    return *last - before < SECONDS ? *last - before : TERMS_TICK;
}

#endif
