/* Catches what kernels print, which drivers write to the worker's own standard output. For the
 * worker's main thread. */
#ifndef CLSPAN_REMOTE_WORKER_OUTPUT_H
#define CLSPAN_REMOTE_WORKER_OUTPUT_H

#include <stdbool.h>

bool output_capture(void);
/* Sends the library all that has been printed since the last call. */
void output_forward(void);

#endif
