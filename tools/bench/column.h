/* One column of the benchmark: a child process that times a trial when asked and sleeps otherwise.
 * bench/rows.h has the lines that pass between the two. One thread. */
#ifndef CLSPAN_TOOLS_BENCH_COLUMN_H
#define CLSPAN_TOOLS_BENCH_COLUMN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "bench/device.h"
#include "bench/rows.h"

#define TRIALS_MAX 99

enum column_id {
    COLUMN_NATIVE,
    COLUMN_IN_PROCESS,
    COLUMN_FLOOR,
    COLUMN_WORKER,
    COLUMN_PEER,
    COLUMN_COUNT
};

enum column_state {
    COLUMN_UNUSED,
    COLUMN_STARTING,
    COLUMN_READY,
    COLUMN_NO_DEVICE,
    COLUMN_FAILED, /* and the cause is printed */
};

struct samples {
    double figures[TRIALS_MAX];
    unsigned count;
};

struct column {
    const char *name;
    enum column_state state;
    pid_t process; /* 0 once it has ended */
    int status;    /* from waitpid, once it has */
    unsigned restarts;
    FILE *link; /* a socket that is the child's stdin and stdout */
    struct device_identity device;
    struct samples samples[ROW_COUNT];
};

/* As fork, with the child's stdin and stdout connected. `patience` bounds each wait for a reply. */
pid_t column_fork(struct column *column, uint64_t patience);
/* Waits until a column that is starting has opened its device. */
void column_await(struct column *column);
/* Has a ready column time one trial, and adds it to the samples if it has that row. */
void column_time(struct column *column, enum row_id row, unsigned milliseconds);
/* Prints the cause, and ends the column's part in the run. */
void column_fail(struct column *column, const char *cause);
/* Ends the process, by force if need be. False, with a message, if a ready column ends badly; its
 * figures still stand. */
bool column_stop(struct column *column);

#endif
