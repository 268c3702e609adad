/* From the workers to the program's ring. One thread. */
#ifndef CLSPAN_REMOTE_GATEWAY_UP_H
#define CLSPAN_REMOTE_GATEWAY_UP_H

#include "base/list.h"
#include "remote/transport/region.h"
#include "remote/transport/wire.h"

/* Set the first two and zero the rest. */
struct up {
    struct region *region;
    struct wire *wire;
    struct ring_writer writer;
    uint64_t published;
    struct list slices;
    bool starved;
};

/* Returns whether it did anything. */
bool up_step(struct up *up);

#endif
