/* Reads, writes, copies and maps. They run where their data is, whichever queue they are on: a
 * copy between two nodes is one transfer, and moves only the region named. All calls are under
 * the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_MEMORY_MOVE_H
#define CLSPAN_INTERCEPT_MEMORY_MOVE_H

#include "intercept/graph/command.h"

struct move {
    struct end from, to;
    struct shape shape;
    /* For a map or an unmap, whose host end is the shadow: the map's flags. */
    cl_map_flags map_flags;
};

/* Checks that the queue may use a memory object, which must be an image or a buffer as asked. */
cl_int move_check_memory(const struct order *order, cl_mem memory, bool wants_image);
/* Enqueues a move whose regions are in bounds, after checking the host's rights. It waits. */
cl_int move_enqueue(const struct order *order, const struct move *move);
/* Likewise, for a fill. */
cl_int move_fill(const struct order *order, const struct end *end, const struct shape *shape,
                 const void *pattern, size_t pattern_size);
cl_int move_submit(struct submission *submission, const struct move *move);

#endif
