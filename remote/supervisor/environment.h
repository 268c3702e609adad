/* The job's environment: the program's, less what would lead back into clspan or into an enclosing
 * MPI job, plus defaults for MPI. It changes this process's own, so one thread only. */
#ifndef CLSPAN_REMOTE_SUPERVISOR_ENVIRONMENT_H
#define CLSPAN_REMOTE_SUPERVISOR_ENVIRONMENT_H

#include <stdbool.h>

#include "remote/supervisor/plan.h"

/* False when out of memory. */
bool environment_prepare(const struct plan *plan);

#endif
