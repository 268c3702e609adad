/* Joining the job. Nothing leaves it by MPI_Finalize, which can hang over TCP: ranks are killed,
 * and their keepers clean up. */
#include <stdlib.h>
#include <string.h>

#include "remote/transport/keeper.h"
#include "remote/transport/mpi/state.h"

void wire_fail(const struct wire *wire, unsigned peer, int error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;

    /* MPICH gives a stack of calls, with the cause on the last line. */
    MPI_Error_string(error, text, &length);
    const char *last = strrchr(text, '\n');
    keeper_fail(REPORT_SYMPTOM, peer, "%s: %s",
                peer == wire->rank ? "had an MPI error" : "cannot be reached over MPI",
                last ? last + 1 : text);
}

static void check_place(const struct wire *wire)
{
    int rank = 0;
    int size = 0;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if ((unsigned)rank != wire->rank || (unsigned)size != wire->terms.size)
        keeper_fail(REPORT_CAUSE, wire->rank,
                    "is rank %d of %d, not %u of %u: the launcher does not match its MPI library",
                    rank, size, wire->rank, wire->terms.size);
}

/* The blocking call would spin, against ranks that may need this core. */
static void duplicate_world(struct wire *wire, MPI_Comm *copy)
{
    struct backoff backoff = {0};
    MPI_Request request;
    int done = 0;

    wire_check(wire, wire->rank, MPI_Comm_idup(MPI_COMM_WORLD, copy, &request));
    while (!done) {
        backoff_pause(&backoff);
        wire_check(wire, wire->rank, MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    }
    MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN);
}

struct wire *wire_open(unsigned rank, const struct terms *terms, bool threaded)
{
    struct wire *wire = calloc(1, sizeof(*wire) + terms->size * sizeof(wire->peers[0]));
    int wanted = threaded ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE;
    int provided = 0;

    if (!wire)
        keeper_fail(REPORT_CAUSE, rank, "ran out of memory");
    wire->rank = rank;
    wire->terms = *terms;
    wire->frames = MPI_COMM_WORLD;
    wire->offer = MPI_MESSAGE_NULL;
    if (MPI_Init_thread(NULL, NULL, wanted, &provided) != MPI_SUCCESS || provided < wanted)
        keeper_fail(REPORT_CAUSE, rank, "cannot start MPI with MPI_THREAD_SERIALIZED");
    keeper_note_segments();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check_place(wire);
    duplicate_world(wire, &wire->beats);

    for (unsigned i = 0; i < terms->size; i++) {
        wire->peers[i].beat = MPI_REQUEST_NULL;
        wire->peers[i].watched = (rank == 0) != (i == 0);
    }
    wire->last_tick = clock_now();
    wire_tick(wire);
    return wire;
}
