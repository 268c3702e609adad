/* One copy of a root: which of its bytes are current, and which commands are using them. All
 * calls are under the runtime's lock.
 *
 * The program orders its own commands. The library's transfers are hidden from it, so they are
 * ordered here, against each other and against the program's. */
#ifndef CLSPAN_INTERCEPT_MEMORY_REPLICA_H
#define CLSPAN_INTERCEPT_MEMORY_REPLICA_H

#include "intercept/graph/lane.h"
#include "intercept/memory/memory.h"

enum access_kind {
    ACCESS_WRITES = 1 << 0,
    ACCESS_HIDDEN = 1 << 1,
    ACCESS_KERNEL = 1 << 2,
    ACCESS_SHARES = 1 << 3, /* a kernel's write, which an unordered kernel need not wait for */
    ACCESS_FILLS = 1 << 4,  /* a write from front to back, which a read can follow closely */
};

struct access {
    struct range range;
    unsigned kind;
    struct mark mark;
    struct mark kernel; /* for the merge of a kernel's changes: that kernel */
};

struct replica {
    struct link link;
    struct site *site; /* NULL for the host's */
    range_set current;
    range_set spoiled; /* should be current, but what wrote them failed */
    ARRAY(struct access) accesses;
    uint64_t age; /* when it last received anything */
};

/* NULL when out of memory, with the context failed. */
struct replica *replica_get(cl_mem root, struct site *site);
/* Makes `range` current in this replica; if it is `exclusive`, in no other. */
void replica_claim(cl_mem root, struct replica *replica, struct range range, bool is_exclusive);

/* Makes the lane's next command wait for the accesses that conflict with it. */
void replica_await(struct replica *replica, struct lane *lane, struct range range, unsigned kind);
/* Records that command's access, whose mark is filled in. */
void replica_record(struct replica *replica, struct lane *lane, struct access access);

static inline void replica_access(struct replica *replica, struct lane *lane, struct range range,
                                  unsigned kind)
{
    replica_await(replica, lane, range, kind);
    replica_record(replica, lane, (struct access){.range = range, .kind = kind});
}

#endif
