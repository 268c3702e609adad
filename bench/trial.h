/* A column's side of the benchmark: it answers requests by timing trials, in the same way for
 * every row of every column. One thread. */
#ifndef CLSPAN_BENCH_TRIAL_H
#define CLSPAN_BENCH_TRIAL_H

#include <stdbool.h>
#include <stdio.h>

#include "bench/device.h"
#include "bench/rows.h"

/* How a column does one row. Only `run` is timed; a row without it is one the column lacks. */
struct trial {
    void (*prepare)(void *state); /* may be NULL */
    void (*run)(void *state);     /* one repetition, complete on return */
    bool (*check)(void *state);   /* whether every repetition since `prepare` was right */
    bool once;                    /* a repetition uses up what `prepare` made */
};

/* Says that the column is ready; or, with NULL, that it has no such device. */
void trial_greet(const struct device_identity *device);
/* Answers requests until they end. Exits at a malformed one or a wrong result. */
void trial_serve(FILE *requests, const struct trial trials[ROW_COUNT], void *state);

#endif
