/* Starts the executors and gathers their devices. All calls are under the runtime's lock, and
 * wait. */
#ifndef CLSPAN_INTERCEPT_CORE_CLUSTER_H
#define CLSPAN_INTERCEPT_CORE_CLUSTER_H

#include "intercept/core/device.h"

/* The devices that the program sees, in order. */
extern device_array cluster_devices;

/* Starts everything, the first time. A failure is final, and the user is told once. */
cl_int cluster_start(void);
/* Whether this thread is inside cluster_start. A driver that is starting may call OpenCL itself,
 * as PoCL does through hwloc. It needs no lock. */
bool cluster_is_starting_here(void);

/* After a loss, starts a new job on the nodes that still answer. Unless it `insists`, it does
 * not try straight after a failure. */
void cluster_revive(bool insists);

#endif
