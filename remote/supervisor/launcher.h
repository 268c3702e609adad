/* MPI's launcher, and every process below it on this machine. The supervisor adopts orphans, so all
 * of them become its children in the end. One thread. */
#ifndef CLSPAN_REMOTE_SUPERVISOR_LAUNCHER_H
#define CLSPAN_REMOTE_SUPERVISOR_LAUNCHER_H

#include <stdbool.h>
#include <sys/types.h>

struct launcher {
    pid_t process; /* 0 once it has ended */
    int status;    /* from waitpid, once it has */
    int output;    /* its stdout and stderr, non-blocking */
};

/* False with errno set if it cannot be run. */
bool launcher_start(struct launcher *launcher, char *const *words);
/* Reaps whatever has ended, and returns whether the launcher is still running. */
bool launcher_running(struct launcher *launcher);
/* Whether a child of the launcher has this argument, as an ssh still trying that host does. */
bool launcher_is_calling(const struct launcher *launcher, const char *host);
/* Ends them all, by force if need be, within three seconds. */
void launcher_stop(struct launcher *launcher);

#endif
