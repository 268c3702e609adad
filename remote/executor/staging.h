/* A context's pool of pinned host memory, which a GPU reads and writes several times faster than
 * the heap. The threading rule is executor.h's. */
#ifndef CLSPAN_REMOTE_EXECUTOR_STAGING_H
#define CLSPAN_REMOTE_EXECUTOR_STAGING_H

#include <CL/cl.h>
#include <stdbool.h>

#include "base/packet.h"

struct staging;

struct staging *staging_create(cl_context context, cl_device_id device);
/* The pool goes once its last packet is back. Accepts NULL. */
void staging_release(struct staging *staging);

/* A packet of at most FRAME_MAX bytes; from the heap if the driver can pin no more. */
struct packet *staging_take(struct staging *staging, size_t size);
bool staging_owns(const struct staging *staging, const struct packet *packet);

#endif
