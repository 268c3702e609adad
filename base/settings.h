/* Every setting, declared once. The library reads them from the environment; the clspan command
 * turns its options into the same variables. A loaded `struct settings` is read-only. */
#ifndef CLSPAN_BASE_SETTINGS_H
#define CLSPAN_BASE_SETTINGS_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

#define SETTINGS_WORKERS_MAX 256

/* One word of CLSPAN_DEVICES: all devices of a type or, where `type` is 0, the one at `index`. */
struct device_choice {
    cl_device_type type;
    unsigned index;
};

struct settings {
    string_array hosts; /* one worker on each, without repeats */
    unsigned workers;   /* workers on this machine; never set together with hosts */
    bool local;         /* show this machine's devices in process */
    ARRAY(struct device_choice) devices; /* empty: all, in the default order */
    string_array mpiexec;                /* the launcher and its options; empty: the default */
    char *worker;  /* the worker's path on the nodes; NULL: as on this machine */
    char *vendors; /* where the drivers are listed; NULL: where the ICD loader looks */
    char *job_log; /* the supervisor reads its variable, which `clspan run` makes absolute */
    uint64_t start_timeout; /* nanoseconds for a job to come up */
    uint64_t link_timeout;  /* nanoseconds within which a silent link is reported */
    bool stats;             /* print each node's counters at exit */
    bool plain;             /* turn the optimisations off, to check them against the plain path */
};

/* False, with one line in `error` that names the setting and the cause, if any is malformed;
 * `settings` is then empty. An empty variable counts as unset. Paths come back absolute. */
bool settings_load(struct settings *settings, struct bytes *error);
void settings_fini(struct settings *settings);

/* Rewrites the variables so that a child loads the same settings from any working directory, even
 * if the host file was a pipe. It changes the environment, so it is for the command alone. */
bool settings_export(const struct settings *settings);

/* The word by which CLSPAN_DEVICES chooses a device of this type. */
const char *settings_device_type_name(cl_device_type type);

struct setting {
    const char *variable;
    const char *option;   /* the long option, without dashes; NULL if there is none */
    const char *argument; /* what the help calls the value; NULL for a switch */
    const char *fixed;    /* the value that a switch's option stands for */
    const char *help;
    bool (*parse)(struct settings *settings, const char *value, struct bytes *reason);
    char letter;        /* the short option, or 0 */
    bool names_workers; /* at most one such setting may be set */
};

/* Ends with a row that has no variable. */
extern const struct setting settings_table[];

#endif
