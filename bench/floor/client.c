/* The floor's rank 0: its rows, as requests to the server. */
#include <stdlib.h>

#include "bench/floor/floor.h"
#include "bench/trial.h"
#include "bench/work.h"

struct client {
    uint64_t count; /* of requests since the row was prepared */
    bool echo_differed;
    char *host;    /* BULK_BYTES from malloc */
    uint64_t seed; /* of the newest random data */
};

static void send_request(enum operation operation, uint64_t value)
{
    floor_send(&(struct request){operation, value}, sizeof(struct request), SERVER);
}

static uint64_t receive_reply(void)
{
    uint64_t reply;

    floor_receive(&reply, sizeof(reply), SERVER);
    return reply;
}

static uint64_t ask(enum operation operation, uint64_t value)
{
    send_request(operation, value);
    return receive_reply();
}

/* Every pass of a row ends here, and its `prepare` wakes the server again before the clock runs. */
static bool conclude(bool right)
{
    ask(OPERATION_REST, 0);
    return right;
}

static void launches_prepare(void *state)
{
    ((struct client *)state)->count = 0;
    ask(OPERATION_CLEAR_CELLS, 0);
}

static void round_trip_run(void *state)
{
    struct client *client = state;
    uint64_t value = ++client->count;

    client->echo_differed |= ask(OPERATION_ECHO, value) != value;
}

static bool round_trip_check(void *state)
{
    return conclude(!((struct client *)state)->echo_differed);
}

static void launch_run(void *state)
{
    ask(OPERATION_LAUNCH, ((struct client *)state)->count++);
}

static bool launch_check(void *state)
{
    return conclude(ask(OPERATION_CHECK_LAUNCHES, ((struct client *)state)->count));
}

static void write_prepare(void *state)
{
    struct client *client = state;

    random_fill(client->host, BULK_BYTES, ++client->seed);
    ask(OPERATION_ECHO, 0);
}

/* Chunks go straight from and to the program's memory; the server's staging sets the pace. */
static void transfer(struct client *client, enum operation operation)
{
    MPI_Request chunks[CHUNK_COUNT];

    send_request(operation, 0);
    for (size_t i = 0; i < CHUNK_COUNT; i++) {
        char *data = client->host + i * CHUNK_BYTES;

        if (operation == OPERATION_WRITE)
            MPI_Isend(data, CHUNK_BYTES, MPI_BYTE, SERVER, TAG_CHUNK, MPI_COMM_WORLD, &chunks[i]);
        else
            MPI_Irecv(data, CHUNK_BYTES, MPI_BYTE, SERVER, TAG_CHUNK, MPI_COMM_WORLD, &chunks[i]);
    }
    floor_wait(CHUNK_COUNT, chunks);
    receive_reply();
}

static void write_run(void *state)
{
    transfer(state, OPERATION_WRITE);
}

static bool write_check(void *state)
{
    return conclude(ask(OPERATION_CHECK_BULK, ((struct client *)state)->seed));
}

static void read_prepare(void *state)
{
    ask(OPERATION_FILL_BULK, ++((struct client *)state)->seed);
}

static void read_run(void *state)
{
    transfer(state, OPERATION_READ);
}

static bool read_check(void *state)
{
    struct client *client = state;

    return conclude(random_matches(client->host, BULK_BYTES, client->seed));
}

static const struct trial trials[ROW_COUNT] = {
    [ROW_ROUND_TRIP] = {launches_prepare, round_trip_run, round_trip_check, .once = false},
    [ROW_LAUNCH] = {launches_prepare, launch_run, launch_check, .once = false},
    [ROW_WRITE] = {write_prepare, write_run, write_check, .once = true},
    [ROW_READ] = {read_prepare, read_run, read_check, .once = true},
};

void client_run(void)
{
    struct client client = {.host = random_allocate(BULK_BYTES)};
    struct device_identity identity;

    floor_receive(&identity, sizeof(identity), SERVER);
    trial_greet(identity.name[0] ? &identity : NULL);
    if (identity.name[0]) {
        trial_serve(stdin, trials, &client);
        ask(OPERATION_QUIT, 0);
    }
    free(client.host);
}
