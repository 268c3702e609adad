/* The benchmark's rows, and the lines by which `clspan bench` asks a column for one. Read-only.
 *
 * A column is a process. It reads requests from stdin until that ends, one a line:
 *     ROW [MILLISECONDS]
 * It writes its replies to stdout, one at the start and one for each request. They carry a prefix
 * because drivers and MPI print there too. A wrong result ends the process with a message. */
#ifndef CLSPAN_BENCH_ROWS_H
#define CLSPAN_BENCH_ROWS_H

#include "base/util.h"

/* Holds the name of the device to open. Without it, a column takes the first. */
#define DEVICE_VARIABLE "CLSPAN_BENCH_DEVICE"

#define REPLY "bench: "
/* At the start: worker number (0 for none), platform and device, with tabs between. */
#define REPLY_READY REPLY "ready "
/* The checked figure of one trial, in the row's unit. */
#define REPLY_FIGURE REPLY "figure "
/* The column has no such device, or no such row. */
#define REPLY_NONE REPLY "none"

#define TRIAL_MILLISECONDS 40

#define STREAM_LAUNCHES 2000
#define TEMPORARY_BUFFERS 256
#define BULK_BYTES (64 * MIB)

/* Id, name, title, unit, and the operations or bytes in one repetition. */
#define ROWS(X)                                                                                    \
    X(ROUND_TRIP, "round-trip", "Bare round trip", MICROSECONDS_EACH, 1)                           \
    X(LAUNCH, "launch", "Launch, finish", MICROSECONDS_EACH, 1)                                    \
    X(STREAM, "stream", "Streamed launch", MICROSECONDS_EACH, STREAM_LAUNCHES)                     \
    X(CHAIN, "chain", "Write, launch, read", MICROSECONDS_EACH, 1)                                 \
    X(TEMPORARY, "temporary", "Temporary buffer", MICROSECONDS_EACH, TEMPORARY_BUFFERS)            \
    X(WRITE, "write", "Write 64 MiB", GIGABYTES_A_SECOND, BULK_BYTES)                              \
    X(READ, "read", "Read 64 MiB", GIGABYTES_A_SECOND, BULK_BYTES)

enum row_id {
#define X(id, ...) ROW_##id,
    ROWS(X)
#undef X
    ROW_COUNT
};

struct unit {
    const char *name;
    double (*figure)(double amount, double seconds);
};

struct row {
    const char *name, *title;
    const struct unit *unit;
    double amount;
};

extern const struct row rows[ROW_COUNT];

/* ROW_COUNT, after a message that lists the rows, if the `length` bytes at `name` name none. */
enum row_id row_find(const char *name, size_t length);

#endif
