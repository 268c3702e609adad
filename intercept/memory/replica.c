#include "intercept/memory/replica.h"

#include "intercept/core/runtime.h"

/* Past this many, accesses on one lane are lumped together, which can only add to the waiting. */
#define MOST_ACCESSES 32

struct replica *replica_get(cl_mem root, struct site *site)
{
    LIST_EACH (struct replica, replica, &root->replicas, link)
        if (replica->site == site)
            return replica;
    struct replica *replica = malloc(sizeof(*replica));
    if (!context_require(root->context, replica))
        return NULL;
    *replica = (struct replica){.site = site};
    list_append(&root->replicas, &replica->link);
    return replica;
}

void replica_claim(cl_mem root, struct replica *replica, struct range range, bool is_exclusive)
{
    const struct range *held = replica->current.items;

    if (root->replicas.first == root->replicas.last && replica->current.count == 1 &&
        held->begin <= range.begin && range.end <= held->end)
        return;
    bool had_memory =
        ranges_add(&replica->current, range) && ranges_remove(&replica->spoiled, range);

    replica->age = runtime_ids(1);
    LIST_EACH (struct replica, other, &root->replicas, link)
        if (is_exclusive && other != replica)
            had_memory &=
                ranges_remove(&other->current, range) && ranges_remove(&other->spoiled, range);
    context_require(root->context, had_memory);
}

void replica_await(struct replica *replica, struct lane *lane, struct range range, unsigned kind)
{
    ARRAY_EACH (access, &replica->accesses)
        if ((kind | access->kind) & ACCESS_HIDDEN && (kind | access->kind) & ACCESS_WRITES &&
            ranges_overlap(range, access->range))
            lane_after(lane, access->mark);
}

void replica_record(struct replica *replica, struct lane *lane, struct access access)
{
    access.mark = lane_next(lane);
    for (size_t i = replica->accesses.count; i--;) {
        struct access *old = &replica->accesses.items[i];
        bool is_same = old->range.begin == access.range.begin && old->range.end == access.range.end;

        if (mark_has_ended(old->mark)) {
            ARRAY_SWAP_OUT(&replica->accesses, old);
        } else if (old->mark.lane == lane && !old->kernel.lane && !access.kernel.lane &&
                   ((old->kind ^ access.kind) & ~ACCESS_FILLS) == 0 &&
                   (is_same || replica->accesses.count >= MOST_ACCESSES)) {
            old->range = (struct range){MIN(old->range.begin, access.range.begin),
                                        MAX(old->range.end, access.range.end)};
            old->kind = is_same ? access.kind : access.kind & ~ACCESS_FILLS;
            old->mark = access.mark;
            return;
        }
    }
    context_require(lane->site->context, ARRAY_PUSH(&replica->accesses, access));
}
