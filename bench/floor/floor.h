/* clspan-floor: the least that reaching a device over MPI can cost. Rank 0, the client, is the
 * benchmark's column; rank 1, the server, drives the device and does nothing else. One thread
 * each. MPI's default error handler ends the job at any failure. */
#ifndef CLSPAN_BENCH_FLOOR_FLOOR_H
#define CLSPAN_BENCH_FLOOR_FLOOR_H

#include <mpi.h>
#include <stdint.h>

#include "bench/rows.h"

#define CLIENT 0
#define SERVER 1

#define TAG_CONTROL 0
#define TAG_CHUNK 1

#define CHUNK_BYTES (1 * MIB)
#define CHUNK_COUNT (BULK_BYTES / CHUNK_BYTES)

/* The server first sends its device's identity, with an empty name if it found none. Then it
 * answers each request with a uint64_t: the value again, or for a check whether it passed. */
enum operation {
    OPERATION_ECHO,
    OPERATION_CLEAR_CELLS,
    OPERATION_LAUNCH, /* with the value as its argument, and finish */
    OPERATION_CHECK_LAUNCHES,
    OPERATION_WRITE, /* the chunks follow */
    OPERATION_CHECK_BULK,
    OPERATION_FILL_BULK,
    OPERATION_READ, /* the chunks come back */
    OPERATION_REST, /* poll slowly until the next request, since other columns are being timed */
    OPERATION_QUIT,
};

struct request {
    uint64_t operation, value;
};

/* Both test and yield: MPI's own waits spin, which starves the driver where cores are few. */
void floor_send(const void *data, int size, int rank);
void floor_receive(void *data, int size, int rank);
void floor_wait(int count, MPI_Request *requests);

void client_run(void);
void server_run(void);

#endif
