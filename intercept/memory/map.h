/* Maps and unmaps. All calls are under the runtime's lock, take checked regions, and wait. */
#ifndef CLSPAN_INTERCEPT_MEMORY_MAP_H
#define CLSPAN_INTERCEPT_MEMORY_MAP_H

#include "intercept/graph/command.h"

cl_int map_enqueue(const struct order *order, const struct end *end, const struct shape *shape,
                   cl_map_flags flags, struct mapped *result);
cl_int unmap_enqueue(const struct order *order, cl_mem memory, void *pointer);

#endif
