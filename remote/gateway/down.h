/* From the program's ring to the workers. One thread. */
#ifndef CLSPAN_REMOTE_GATEWAY_DOWN_H
#define CLSPAN_REMOTE_GATEWAY_DOWN_H

#include "base/list.h"
#include "remote/transport/region.h"
#include "remote/transport/wire.h"

struct down {
    struct ring *ring;
    struct wire *wire;
    unsigned size;
    uint64_t cursor, released;
    uint64_t head; /* as it was when the last step began */
    struct list slices;
    struct batch *batches; /* one a rank */
    struct list open;      /* the batches that hold frames, oldest first */
};

void down_init(struct down *down, struct region *region, struct wire *wire);
/* Returns whether it did anything. The caller must not sleep while a batch is open. */
bool down_step(struct down *down, uint64_t now);
/* Whether the program has committed a frame since the last step began. */
bool down_has_news(const struct down *down);

#endif
