/* The program's end of a private MPI job: two rings to the gateway, in memory that the supervisor
 * shares. It needs libc alone, keeps no descriptor, never aborts and raises no signal but the
 * SIGCHLD of a start.
 *
 * One lock of the caller's covers every call. */
#ifndef CLSPAN_REMOTE_TRANSPORT_JOB_H
#define CLSPAN_REMOTE_TRANSPORT_JOB_H

#include "base/settings.h"
#include "base/thread.h"
#include "remote/transport/frame.h"

struct job;

struct job_fault {
    unsigned rank;  /* the worker at fault; 0 for the gateway, the launcher or no one node */
    char text[512]; /* one line for the user that names the node and the cause */
};

/* Starts a worker on each of `count` hosts, in rank order, or on this machine if `hosts` is NULL.
 * Returns without waiting for them; a job that does not come up in time fails by job_failed. */
struct job *job_start(const struct settings *settings, const char *const *hosts, unsigned count,
                      struct job_fault *fault);
/* Ends the job without waiting for it. The bell stays valid; everything else goes. */
void job_end(struct job *job);
/* In a forked child: lets go of the parent's job and leaves it running. */
void job_disown(struct job *job);

/* Whether the job is over, and why. It is cheap and does not block. A fault also rings the bell,
 * unless all of the job's processes are killed at once, so ask at least once a second. */
bool job_failed(struct job *job, struct job_fault *fault);

/* Room for one frame of `size` bytes, aligned to 8, or NULL while the ring is full. */
void *job_reserve(struct job *job, unsigned rank, unsigned tag, size_t size);
/* Hands the reserved frame over. The gateway sends it soon, but gives others time to join it. */
void job_commit(struct job *job);
/* Has the gateway send every committed frame now. */
void job_flush(struct job *job);

/* The oldest frame received, aligned to 8, or NULL. It stays valid until job_consume. */
const void *job_peek(struct job *job, unsigned *rank, size_t *size);
void job_consume(struct job *job);

/* Rung when a frame arrives while no thread is polling. The caller may ring it too. */
struct bell *job_bell(struct job *job);
/* A thread that polls says so, which spares the gateway a system call and the sleepers a
 * wake-up. After job_poll_end it must call job_peek once more, or a frame may go unannounced. */
void job_poll_begin(struct job *job);
void job_poll_end(struct job *job);

#endif
