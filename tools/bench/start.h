/* What each column of the benchmark runs, and in what environment. One thread. */
#ifndef CLSPAN_TOOLS_BENCH_START_H
#define CLSPAN_TOOLS_BENCH_START_H

#include "base/settings.h"
#include "tools/bench/column.h"

struct start {
    const struct settings *settings;
    const char *folder; /* private, for the launcher's files */
    const char *peer;   /* the program that starts the peer's column; NULL for no such column */
    bool tcp;           /* keep MPI off shared memory and RDMA */
};

/* Starts the worker's column, and then the others on the device that it chose. If it has none,
 * they stay unused. */
void start_columns(const struct start *start, struct column columns[COLUMN_COUNT]);
/* Starts the peer again if it has just crashed, so that a fault of its own costs only one trial.
 * PoCL-Remote 7.1 often crashes when a buffer is released while queued. */
void start_peer_again(const struct start *start, struct column columns[COLUMN_COUNT]);

#endif
