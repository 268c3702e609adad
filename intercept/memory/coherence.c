#include "intercept/memory/coherence.h"

#include "intercept/core/runtime.h"
#include "intercept/memory/shipment.h"

struct use use_of_region(const struct end *end, const struct shape *shape, bool writes)
{
    bool is_exact;
    struct range range = end_range(end, shape, &is_exact);

    return (struct use){end->memory, range,
                        writes ? USE_WRITES | (is_exact ? 0 : USE_READS) : USE_READS};
}

struct use use_of_whole(cl_mem memory, unsigned mode)
{
    size_t size = memory_is_image(memory->root) ? shape_size(&memory->shape)
                                                : shape_span(&memory->shape, memory->host_pitch);

    return (struct use){memory, {memory->offset, memory->offset + size}, mode};
}

void coherence_start(cl_mem root, struct site *site)
{
    struct replica *replica = replica_get(root, site);

    if (replica)
        replica_claim(root, replica, use_of_whole(root, 0).range, true);
}

/* Counts a released root against the lane that keeps the replica alive. */
static void count_retained(cl_mem root, const struct replica *replica)
{
    struct mark last = {0};

    /* Only queues' lanes hold a program back. */
    ARRAY_EACH (access, &replica->accesses)
        if (!mark_has_ended(access->mark) && (!last.lane || !(access->kind & ACCESS_HIDDEN)))
            last = access->mark;
    if (last.lane)
        mark_retain(last, root->size);
}

void coherence_release(cl_mem memory, struct site *site)
{
    struct message_release release = {{MESSAGE_release, 0}, .id = memory_id(memory, site)};
    struct replica *replica = node_is_remote(site->node) ? replica_get(memory->root, site) : NULL;
    ARRAY(struct point) uses = {0};

    if (replica && ARRAY_RESERVE(&uses, replica->accesses.count)) {
        ARRAY_EACH (access, &replica->accesses)
            if (!mark_has_ended(access->mark))
                uses.items[uses.count++] =
                    (struct point){access->mark.lane->id, access->mark.sequence};
        if (memory == memory->root)
            count_retained(memory, replica);
        release.lists_uses = true;
        release.uses.items = uses.items;
        release.uses.count = uses.count;
    }
    node_send(site->node, &release.header);
    ARRAY_FINI(&uses);
}

void coherence_fini(cl_mem root)
{
    LIST_EACH (struct replica, replica, &root->replicas, link) {
        ARRAY_FINI(&replica->current);
        ARRAY_FINI(&replica->spoiled);
        ARRAY_FINI(&replica->accesses);
        free(replica);
    }
}

static bool is_lost(const struct replica *replica)
{
    return replica->site && replica->site->node->is_lost;
}

static bool touches(const range_set *set, struct range range)
{
    return !range_is_empty(ranges_first_in(set, range));
}

/* Whether anything was ever written there. Bytes that were not need no moving. */
static bool has_contents(cl_mem root, struct range range)
{
    LIST_EACH (struct replica, replica, &root->replicas, link)
        if (touches(&replica->current, range) || touches(&replica->spoiled, range))
            return true;
    return false;
}

bool coherence_is_at(const struct use *use, const struct site *site)
{
    static const range_set nothing;
    const range_set *current = &nothing;
    cl_mem root = use->memory->root;

    LIST_EACH (struct replica, replica, &root->replicas, link)
        if (replica->site == site)
            current = &replica->current;
    for (struct range gap = ranges_first_gap(current, use->range); !range_is_empty(gap);
         gap = ranges_first_gap(current, (struct range){gap.end, use->range.end}))
        if (has_contents(root, gap))
            return false;
    return true;
}

struct site *coherence_find(const struct use *use, struct site *preferred)
{
    if (coherence_is_at(use, preferred))
        return preferred;
    LIST_EACH (struct replica, replica, &use->memory->root->replicas, link)
        if (replica->site && !is_lost(replica) && coherence_is_at(use, replica->site))
            return replica->site;
    return NULL;
}

/* The same node is best, and the program's link is the one that all nodes share. Among equals the
 * latest to receive the data passes it on, so that many readers form a chain, not a star. */
static bool is_better(const struct replica *a, const struct replica *b, const struct site *site)
{
    int scores[2];

    for (int i = 0; i < 2; i++) {
        const struct site *from = (i ? b : a)->site;
        bool is_near = from ? from->node == site->node : !node_is_remote(site->node);

        scores[i] = is_near ? 3 : !from ? 1 : node_is_remote(from->node) ? 2 : 0;
    }
    return scores[0] != scores[1] ? scores[0] > scores[1] : a->age > b->age;
}

/* Shortens `piece` to a front part that comes from one source, or that has none. */
static struct replica *choose_source(cl_mem root, const struct site *site, struct range *piece)
{
    struct replica *best = NULL;
    size_t best_end = 0, next_begin = piece->end;

    LIST_EACH (struct replica, replica, &root->replicas, link) {
        struct range held = ranges_first_in(&replica->current, *piece);

        if (range_is_empty(held) || is_lost(replica))
            continue;
        if (held.begin > piece->begin) {
            next_begin = MIN(next_begin, held.begin);
        } else if (!best || is_better(replica, best, site)) {
            best = replica;
            best_end = held.end;
        }
    }
    piece->end = best ? best_end : next_begin;
    return best;
}

/* Like replica_await for a read. Where a transfer is bringing the whole range, the read follows
 * it chunk by chunk rather than waiting for its end. */
static struct mark await_source(const struct replica *source, struct lane *lane, struct range range)
{
    struct mark followed = {0};

    ARRAY_EACH (access, &source->accesses) {
        if (!(access->kind & ACCESS_WRITES) || !ranges_overlap(range, access->range) ||
            mark_has_ended(access->mark))
            continue;
        if (!followed.lane && access->kind & ACCESS_FILLS && access->range.begin <= range.begin &&
            access->range.end >= range.end)
            followed = access->mark;
        else
            lane_after(lane, access->mark);
    }
    return followed;
}

/* With a `borrower`, takes the bytes as they are for that lane's next command. */
static void fill(cl_mem root, struct replica *source, struct replica *target, struct range range,
                 const struct lane *borrower)
{
    struct crossing crossing = {.to_lane = lane_for_freight(target->site, source->site, true)};
    unsigned kind = ACCESS_HIDDEN | ACCESS_WRITES;

    crossing.from = crossing.to = memory_locate(root, range, &crossing.shape);
    crossing.from_lane =
        source->site ? lane_for_freight(source->site, target->site, false) : crossing.to_lane;
    if (!context_require(root->context, crossing.to_lane && crossing.from_lane))
        return;
    if (borrower)
        loan_await(source, crossing.from_lane, range, borrower);
    else
        crossing.follows = await_source(source, crossing.from_lane, range);
    replica_record(source, crossing.from_lane, (struct access){range, ACCESS_HIDDEN, {0}, {0}});
    if (!memory_is_image(root) && !runtime.settings.plain)
        kind |= ACCESS_FILLS;
    replica_access(target, crossing.to_lane, range, kind);
    if (!source->site)
        crossing.from = (struct end){.host = memory_shadow(root, crossing.to.origin),
                                     .pitch = root->host_pitch};
    crossing_send(&crossing, NULL);
}

cl_int coherence_fetch(const struct use *use, struct site *site, const struct lane *lane,
                       loan_array *loans)
{
    cl_mem root = use->memory->root;
    struct replica *target = replica_get(root, site);
    struct range piece = {0, use->range.begin};
    /* A mirror may be the very memory that the other kernel is writing. */
    bool may_borrow = use->mode & USE_SHARES && !root->is_mirrored &&
                      !(memory_is_image(root) && use->mode & USE_WRITES);

    /* The only replica has all that there is. */
    bool may_lack =
        target && (root->replicas.first != root->replicas.last || target->spoiled.count);

    while (may_lack && use->mode & USE_READS &&
           (piece = ranges_first_gap(&target->current, (struct range){piece.end, use->range.end}),
            !range_is_empty(piece))) {
        struct replica *source = choose_source(root, site, &piece);

        if (!source && has_contents(root, piece))
            return STATUS_LOST;
        if (!source)
            continue;
        bool borrows = may_borrow && loan_is_needed(source, piece, lane);
        fill(root, source, target, piece, borrows ? lane : NULL);
        if (!borrows)
            replica_claim(root, target, piece, false);
        else if (use->mode & USE_WRITES)
            context_require(root->context,
                            ARRAY_PUSH(loans, (struct loan){root, source, piece, 0}));
    }
    return root->context->failure;
}

void coherence_commit(const struct use *use, struct lane *lane, bool is_hidden)
{
    cl_mem root = use->memory->root;
    struct replica *replica = replica_get(root, lane->site);
    unsigned kind = is_hidden ? ACCESS_HIDDEN : 0;

    if (!replica)
        return;
    if (use->mode & USE_WRITES) {
        kind |= ACCESS_WRITES | (use->mode & USE_KERNEL ? ACCESS_KERNEL : 0) |
                (use->mode & USE_SHARES ? ACCESS_SHARES : 0);
        replica_claim(root, replica, use->range, true);
    }
    replica_access(replica, lane, use->range, kind);
}

static bool has_lost_site(cl_context context)
{
    for (size_t i = 0; i < context->site_count; i++)
        if (context->sites[i].node->is_lost)
            return true;
    return false;
}

static void spoil(cl_mem root, struct replica *replica, struct range range)
{
    for (struct range part; !range_is_empty(part = ranges_first_in(&replica->current, range));)
        if (!context_require(root->context, ranges_add(&replica->spoiled, part) &&
                                                ranges_remove(&replica->current, part)))
            return;
}

void coherence_spoil(cl_context context, const struct lane *lane, uint64_t sequence)
{
    /* Most of what a kernel may write it does not, and natively a program can try again after a
     * failed launch. One that failed for want of lost data, though, leaves no right result. */
    unsigned spared = has_lost_site(context) ? 0 : ACCESS_KERNEL;

    LIST_EACH (struct _cl_mem, root, &context->memories, in_context)
        LIST_EACH (struct replica, replica, &root->replicas, link)
            ARRAY_EACH (access, &replica->accesses)
                if (access->mark.lane == lane && !mark_has_ended(access->mark) &&
                    access->mark.sequence <= sequence && access->kind & ACCESS_WRITES &&
                    !(access->kind & spared))
                    spoil(root, replica, access->range);
}

bool coherence_keep_while_used(cl_mem memory)
{
    struct range range = use_of_whole(memory, 0).range;

    LIST_EACH (struct replica, replica, &memory->root->replicas, link) {
        if (memory == memory->root && replica->site && node_is_remote(replica->site->node))
            count_retained(memory, replica);
        ARRAY_EACH (access, &replica->accesses) {
            if (!mark_has_ended(access->mark) && ranges_overlap(range, access->range)) {
                event_keep(mark_event(access->mark), memory);
                lane_watch(mark_event(access->mark)->mark);
            }
        }
    }
    return memory->handle.holds;
}
