/* Puts the ends of sub-buffers in order. NVIDIA's driver crashes when it destroys a sub-buffer
 * while a newer one that overlaps it exists. The threading rule is executor.h's. */
#ifndef CLSPAN_REMOTE_EXECUTOR_VIEWS_H
#define CLSPAN_REMOTE_EXECUTOR_VIEWS_H

#include "base/list.h"
#include "base/ranges.h"
#include "remote/executor/drivers.h"

/* Takes a reference to a new sub-buffer, to be kept until it is safe to drop. NULL on failure. */
struct view *view_create(struct list *views, cl_mem memory, cl_mem parent, struct range range);
/* The executor has dropped its own reference. */
void view_release(struct view *view);
/* Drops the references that have become safe to drop. */
void views_sweep(struct list *views);
/* Drops the rest, once no command uses any. */
void views_fini(struct list *views);

#endif
