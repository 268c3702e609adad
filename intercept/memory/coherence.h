/* Brings data to the commands that use it, by byte range, with any number of read replicas. All
 * calls are under the runtime's lock.
 *
 * It acts when a command is submitted, since only then is the command's order fixed. A command
 * first fetches all its uses, which may add transfers to other lanes, and then commits them just
 * before it is sent. */
#ifndef CLSPAN_INTERCEPT_MEMORY_COHERENCE_H
#define CLSPAN_INTERCEPT_MEMORY_COHERENCE_H

#include "intercept/memory/replica.h"

enum use_mode {
    USE_READS = 1 << 0, /* it needs the contents, if only because it leaves some unwritten */
    USE_WRITES = 1 << 1,
    USE_KERNEL = 1 << 2,
    USE_SHARES = 1 << 3, /* a kernel that may run beside others that use the same bytes */
};

struct use {
    cl_mem memory;
    struct range range; /* of its root */
    unsigned mode;
};

struct use use_of_region(const struct end *end, const struct shape *shape, bool writes);
struct use use_of_whole(cl_mem memory, unsigned mode);

/* Bytes that a kernel works on while an unordered kernel at their owner does too. */
struct loan {
    cl_mem root;
    struct replica *owner;
    struct range range;
    uint64_t twin; /* a buffer with the bytes as they were lent */
};

typedef ARRAY(struct loan) loan_array;

/* A new root's contents are at `site`, or on the host. */
void coherence_start(cl_mem root, struct site *site);
/* Releases the object at one site, where it goes after the commands that use it. */
void coherence_release(cl_mem memory, struct site *site);
void coherence_fini(cl_mem root);

/* Whether nothing would have to move for the use at `site`, which is NULL for the host. */
bool coherence_is_at(const struct use *use, const struct site *site);
/* A device site where nothing would have to move, `preferred` if that is one, or NULL. */
struct site *coherence_find(const struct use *use, struct site *preferred);
/* STATUS_LOST if some of the data is gone. `lane` and `loans` are needed for USE_SHARES. */
cl_int coherence_fetch(const struct use *use, struct site *site, const struct lane *lane,
                       loan_array *loans);
/* For the lane's next command, which `is_hidden` unless the program's own order covers it. */
void coherence_commit(const struct use *use, struct lane *lane, bool is_hidden);

/* The lane's commands after those that have ended, up to `sequence`, have failed. */
void coherence_spoil(cl_context context, const struct lane *lane, uint64_t sequence);
/* Has the commands that use the object hold it; false if there are none. */
bool coherence_keep_while_used(cl_mem memory);

/* loan.c */
/* Whether a kernel that is not ordered before the lane's next command may be writing. */
bool loan_is_needed(const struct replica *owner, struct range range, const struct lane *lane);
/* Like replica_await for a read, but without those kernels. */
void loan_await(const struct replica *owner, struct lane *reader, struct range range,
                const struct lane *lane);
/* Before the borrowing kernel commits its uses, and after it is sent. */
void loans_begin(loan_array *loans, struct lane *lane);
void loans_end(loan_array *loans, struct mark kernel);

#endif
