/* The launcher's command line. No shell reads it, and launchers carry a rank's path, arguments and
 * environment to the nodes as data. One thread. */
#ifndef CLSPAN_REMOTE_SUPERVISOR_COMMAND_H
#define CLSPAN_REMOTE_SUPERVISOR_COMMAND_H

#include "base/text.h"
#include "remote/supervisor/plan.h"

/* Fills `words`, up to a NULL, and writes the host files that they name. Call it once the
 * environment is prepared, which it may add to. False with errno set on failure. */
bool command_build(const struct plan *plan, string_array *words);

#endif
