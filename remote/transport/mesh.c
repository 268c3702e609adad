#include "remote/transport/mesh.h"

#include <pthread.h>

#include "base/thread.h"
#include "remote/transport/keeper.h"
#include "remote/transport/rank.h"
#include "remote/transport/wire.h"

/* How the deputy moves transfers: MPI may move as little as 8 KiB a call. */
#define DEPUTY_CALLS 64
#define DEPUTY_SLEEP (2 * MILLISECONDS)

/* The worker's thread does all the work for as long as it keeps calling. A second thread, the
 * deputy, says when a tick is due, and takes over the wire if that goes unanswered. */
struct mesh {
    unsigned rank;
    struct terms terms;
    /* Guards the wire. It is never held over the caller's code, which may wait in a driver. */
    pthread_mutex_t lock;
    struct wire *wire;
    atomic_bool joined, tick_due;
};

/* Heartbeats may be queued behind data, so the data must keep moving too. Returns how long to
 * sleep. */
static uint64_t deputise(struct mesh *mesh)
{
    wire_tick(mesh->wire);
    if (!wire_under_way(mesh->wire))
        return TERMS_TICK;
    for (int i = 0; i < DEPUTY_CALLS; i++)
        wire_progress(mesh->wire);
    return DEPUTY_SLEEP;
}

static void *run_deputy(void *argument)
{
    struct mesh *mesh = argument;
    uint64_t last = clock_now();
    uint64_t stuck = 0;

    while (!mesh->joined) {
        clock_sleep(TERMS_TICK);
        stuck += terms_elapsed(&last);
        /* The supervisor knows better whose fault it is; this is for a node that is cut off. */
        if (stuck > mesh->terms.start_timeout + SECONDS)
            keeper_fail(REPORT_SYMPTOM, mesh->rank, "could not join the other ranks");
    }
    for (stuck = 0;;) {
        uint64_t sleep = TERMS_TICK;

        stuck += terms_elapsed(&last);
        if (!atomic_exchange(&mesh->tick_due, true)) {
            stuck = 0;
        } else if (pthread_mutex_trylock(&mesh->lock) == 0) {
            sleep = deputise(mesh);
            pthread_mutex_unlock(&mesh->lock);
            stuck = 0;
        } else if (stuck > mesh->terms.link_timeout) {
            keeper_fail(REPORT_SYMPTOM, mesh->rank, "is stuck in MPI");
        }
        clock_sleep(sleep);
    }
    return NULL;
}

struct mesh *mesh_open(int argc, char **argv)
{
    static struct mesh mesh = {.lock = PTHREAD_MUTEX_INITIALIZER};

    mesh.rank = rank_begin(argc, argv, &mesh.terms);
    if (!thread_start("clspan-deputy", run_deputy, &mesh))
        mesh_fail(&mesh, "cannot start a thread");
    mesh.wire = wire_open(mesh.rank, &mesh.terms, true);
    mesh.joined = true;
    return &mesh;
}

unsigned mesh_rank(const struct mesh *mesh)
{
    return mesh->rank;
}

unsigned mesh_size(const struct mesh *mesh)
{
    return mesh->terms.size;
}

void mesh_send(struct mesh *mesh, unsigned rank, unsigned tag, struct packet *packet)
{
    pthread_mutex_lock(&mesh->lock);
    wire_send(mesh->wire, rank, tag, packet);
    pthread_mutex_unlock(&mesh->lock);
}

/* The next two are called with the lock, and drop it for the caller's code. */

static void release_sent(struct mesh *mesh)
{
    struct packet *packet;

    while ((packet = wire_take_sent(mesh->wire))) {
        pthread_mutex_unlock(&mesh->lock);
        packet_release(packet);
        pthread_mutex_lock(&mesh->lock);
    }
}

static bool accept_next(struct mesh *mesh, mesh_allocator *allocate, void *user)
{
    const struct arrival *arrival = wire_probe(mesh->wire);
    struct packet *packet = NULL;

    if (!arrival)
        return false;
    if (arrival->tag != FRAME_CONTROL && allocate) {
        pthread_mutex_unlock(&mesh->lock);
        packet = allocate(user, arrival->tag, arrival->size);
        pthread_mutex_lock(&mesh->lock);
    }
    if (!packet)
        packet = packet_create(arrival->size);
    if (!packet)
        mesh_fail(mesh, "out of memory");
    packet->size = arrival->size;
    wire_accept(mesh->wire, packet);
    return true;
}

struct packet *mesh_receive(struct mesh *mesh, unsigned *rank, mesh_allocator *allocate, void *user)
{
    pthread_mutex_lock(&mesh->lock);
    if (atomic_load_explicit(&mesh->tick_due, memory_order_relaxed)) {
        mesh->tick_due = false;
        wire_tick(mesh->wire);
    }
    wire_progress(mesh->wire);
    release_sent(mesh);

    /* Accepting only when nothing is ready keeps a flood with its sender. */
    struct packet *packet = wire_take_received(mesh->wire, rank);
    while (!packet && accept_next(mesh, allocate, user))
        packet = wire_take_received(mesh->wire, rank);
    pthread_mutex_unlock(&mesh->lock);
    return packet;
}

bool mesh_busy(const struct mesh *mesh)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&mesh->lock;

    pthread_mutex_lock(lock);
    bool busy = wire_busy(mesh->wire);
    pthread_mutex_unlock(lock);
    return busy;
}

void mesh_fail(struct mesh *mesh, const char *cause)
{
    keeper_fail(REPORT_CAUSE, mesh->rank, "failed: %s", cause);
}
