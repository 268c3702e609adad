/* What the library has asked the supervisor to start. Read-only once filled. */
#ifndef CLSPAN_REMOTE_SUPERVISOR_PLAN_H
#define CLSPAN_REMOTE_SUPERVISOR_PLAN_H

#include <limits.h>

#include "remote/transport/terms.h"

struct plan {
    struct terms terms;
    char **hosts;    /* rank 1's first, as base/hosts.h vets them; NULL for this machine alone */
    char **launcher; /* with its site options, up to a NULL */
    char here[HOST_NAME_MAX + 1];
    const char *gateway, *worker;
    const char *vendors; /* may be empty */
    const char *folder;  /* private, and removed at the end */
};

#endif
