/* The memory that the program, the supervisor and the gateway share. It has no name in any file
 * system, so it is private and goes with its last user. Every call is safe from any thread. */
#ifndef CLSPAN_REMOTE_TRANSPORT_REGION_H
#define CLSPAN_REMOTE_TRANSPORT_REGION_H

#include <limits.h>
#include <pthread.h>
#include <sys/types.h>

#include "remote/transport/job.h"
#include "remote/transport/ring.h"
#include "remote/transport/terms.h"

#define REGION_NAME "clspan-rings"

/* The supervisor starts with the region and the lifeline open, and these arguments. */
enum {
    SUPERVISOR_REGION_FD = 3,
    SUPERVISOR_LIFELINE_FD
};
enum {
    SUPERVISOR_VERSION = 1,
    SUPERVISOR_WORKER,  /* empty for the default */
    SUPERVISOR_VENDORS, /* likewise */
    SUPERVISOR_HOSTS,   /* a word a worker unless the job is local, and then the launcher's words */
};

struct region {
    struct bell program_bell;
    atomic_uint pollers; /* threads of the program that need no bell */

    alignas(RING_APART) struct bell gateway_bell;
    atomic_bool gateway_asleep;
    atomic_bool gateway_starved; /* it waits for room in the up ring */

    alignas(RING_APART) atomic_uint gateway_ticks; /* counts once every worker has answered */
    /* Robust, and held for the supervisor's whole life: its death shows with no descriptor. */
    pthread_mutex_t supervisor_alive;
    atomic_bool faulted;
    struct job_fault fault;

    /* Set by the program. */
    struct terms terms;
    pid_t program;
    bool local;
    /* Set by the supervisor: the launcher's temporary folder. */
    char folder[PATH_MAX];

    struct ring down, up;
};

/* NULL with errno set on failure. Users of the rings have them `populated`, or their first lap
 * would take a page fault every few frames. */
struct region *region_map(int fd, bool populated);

/* Keeps the first fault, and rings the program's bell. For the supervisor, or after its death its
 * keeper. */
void region_post_fault(struct region *region, const struct job_fault *fault);
/* A supervisor that has gone counts as a fault. */
bool region_read_fault(struct region *region, struct job_fault *fault);

#endif
