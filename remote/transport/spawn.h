/* Starts the supervisor from inside the program, detached from it. Safe from any thread. */
#ifndef CLSPAN_REMOTE_TRANSPORT_SPAWN_H
#define CLSPAN_REMOTE_TRANSPORT_SPAWN_H

#include "remote/transport/job.h"

/* How the supervisor's first process exits, once the second has taken over or failed to. */
enum {
    SPAWN_DETACHED,
    SPAWN_FAILED,
    SPAWN_OTHER_VERSION
};

/* Arguments as for job_start. On success the program is left with no child. */
bool spawn_supervisor(const struct settings *settings, const char *const *hosts, unsigned count,
                      int region_fd, int lifeline_fd, struct job_fault *fault);

#endif
