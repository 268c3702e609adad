/* Heartbeats. The gateway and each worker watch each other from the start, and two workers from
 * their first frame. A completed transfer counts as a beat, since beats queue behind data. */
#include "remote/transport/keeper.h"
#include "remote/transport/mpi/state.h"

static void hear_beats(struct wire *wire)
{
    /* A probe may make progress only after it has looked, so one miss does not mean none. */
    for (int misses = 0; misses < 2;) {
        MPI_Message message;
        MPI_Status status;
        int found = 0;

        wire_check(wire, wire->rank,
                   MPI_Improbe(MPI_ANY_SOURCE, 0, wire->beats, &found, &message, &status));
        if (!found) {
            misses++;
            continue;
        }
        /* It is empty and has arrived, so this does not wait. */
        wire_check(wire, wire->rank, MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE));
        wire->peers[status.MPI_SOURCE].watched = true;
        wire->peers[status.MPI_SOURCE].heard = true;
    }
}

static void send_beat(struct wire *wire, unsigned rank)
{
    struct peer *peer = &wire->peers[rank];
    int done = 0;

    wire_check(wire, rank, MPI_Test(&peer->beat, &done, MPI_STATUS_IGNORE));
    if (!done)
        return;
    wire_check(wire, rank, MPI_Isend(NULL, 0, MPI_BYTE, (int)rank, 0, wire->beats, &peer->beat));
    peer->until_beat = terms_patience(&wire->terms, PATIENCE_BEAT);
}

static _Noreturn void fail_over_silence(const struct wire *wire, unsigned rank)
{
    double seconds = (double)wire->peers[rank].silence / SECONDS;

    if (wire->rank == 0)
        keeper_fail(REPORT_CAUSE, rank, "has been silent for %.1f s: its node or link is down",
                    seconds);
    if (rank == 0)
        keeper_fail(REPORT_CAUSE, wire->rank, "has not heard from this machine for %.1f s",
                    seconds);
    keeper_fail(REPORT_CAUSE, rank, "has not answered worker %u for %.1f s: their link is down",
                wire->rank, seconds);
}

bool wire_tick(struct wire *wire)
{
    uint64_t elapsed = terms_elapsed(&wire->last_tick);
    uint64_t patience =
        terms_patience(&wire->terms, wire->rank == 0 ? PATIENCE_GATEWAY : PATIENCE_WORKER);
    bool all_answered = true;

    hear_beats(wire);
    for (unsigned rank = 0; rank < wire->terms.size; rank++) {
        struct peer *peer = &wire->peers[rank];

        if (!peer->watched)
            continue;
        peer->silence = peer->heard ? 0 : peer->silence + elapsed;
        peer->answered |= peer->heard;
        peer->heard = false;
        all_answered &= peer->answered;
        if (peer->silence > patience)
            fail_over_silence(wire, rank);
        peer->until_beat -= MIN(elapsed, peer->until_beat);
        if (!peer->until_beat)
            send_beat(wire, rank);
    }
    return all_answered;
}
