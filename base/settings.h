/* Every setting, declared once. The library reads them from the environment; the clspan command
 * turns its options into the same variables. A loaded `struct settings` is read-only. */
#ifndef CLSPAN_BASE_SETTINGS_H
#define CLSPAN_BASE_SETTINGS_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/bytes.h"

/* One word of CLSPAN_DEVICES: all devices of a type or, where `type` is 0, the one at `index`. */
struct device_choice {
    cl_device_type type;
    unsigned index;
};

typedef ARRAY(char *) string_array;

struct settings {
    string_array hosts; /* one worker on each, without repeats */
    unsigned workers;   /* workers on this machine; never set together with hosts */
    bool local;         /* show this machine's devices in process */
    ARRAY(struct device_choice) devices; /* empty: all, in the default order */
    string_array mpiexec;                /* the launcher and its options; empty: the default */
    char *worker;           /* the worker's path on the nodes; NULL: as on this machine */
    char *vendors;          /* where the drivers are listed; NULL: where the ICD loader looks */
    uint64_t start_timeout; /* nanoseconds for a job to come up */
    uint64_t link_timeout;  /* nanoseconds within which a silent link is reported */
    bool stats;             /* print each node's counters at exit */
    bool plain;             /* turn the optimisations off, to check them against the plain path */
};

/* False, with one line in `error` that names the setting and the cause, if any is malformed. */
bool settings_load(struct settings *settings, struct bytes *error);
void settings_fini(struct settings *settings);

#endif
