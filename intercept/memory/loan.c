/* Kernels that the program has not ordered run side by side even if they may write one buffer.
 *
 * The site that has the buffer lends it as it stands. The borrower keeps a twin of what it got,
 * and afterwards the bytes that differ from the twin are merged into the owner's copy. So it does
 * not matter which of the two really wrote, or whether both did, to different bytes. */
#include "intercept/core/runtime.h"
#include "intercept/memory/coherence.h"
#include "intercept/memory/shipment.h"

/* Each loan keeps a twin until it is merged. Past this many of one buffer, kernels take turns. */
#define MOST_LOANS 128

static bool is_unordered(const struct access *access, const struct lane *lane)
{
    struct mark kernel = access->kernel.lane ? access->kernel : access->mark;

    return access->kind & ACCESS_SHARES && kernel.sequence > horizon_reach(lane, kernel.lane);
}

bool loan_is_needed(const struct replica *owner, struct range range, const struct lane *lane)
{
    bool is_needed = false;
    size_t merges = 0;

    ARRAY_EACH (access, &owner->accesses) {
        is_needed |= ranges_overlap(range, access->range) && is_unordered(access, lane);
        merges += access->kernel.lane && !mark_has_ended(access->mark);
    }
    return is_needed && merges < MOST_LOANS;
}

void loan_await(const struct replica *owner, struct lane *reader, struct range range,
                const struct lane *lane)
{
    ARRAY_EACH (access, &owner->accesses) {
        if (!(access->kind & ACCESS_WRITES) || !ranges_overlap(range, access->range))
            continue;
        if (!is_unordered(access, lane))
            lane_after(reader, access->mark);
        else if (!access->kernel.lane) /* It also stands for earlier kernels on its lane. */
            lane_after(reader,
                       (struct mark){access->mark.lane, horizon_reach(lane, access->mark.lane)});
    }
}

void loans_begin(loan_array *loans, struct lane *lane)
{
    ARRAY_EACH (loan, loans) {
        struct replica *replica = replica_get(loan->root, lane->site);
        struct message_copy copy = {.header = {MESSAGE_copy, 0}};
        struct end lent = memory_locate(loan->root, loan->range, &copy.shape);

        copy.from = end_place(&lent, lane->site);
        copy.to.object = loan->twin = runtime_ids(1);
        node_send(lane->site->node,
                  MESSAGE_OF(create_buffer, .id = loan->twin, .context = lane->site->id,
                             .size = shape_size(&copy.shape)));
        replica_access(replica, lane, loan->range, ACCESS_HIDDEN);
        freight_send(lane, &copy.command);
    }
}

void loans_end(loan_array *loans, struct mark kernel)
{
    struct site *site = kernel.lane->site;

    ARRAY_EACH (loan, loans) {
        unsigned kind = ACCESS_HIDDEN | ACCESS_WRITES | ACCESS_SHARES;
        struct crossing crossing = {.from_lane = lane_for_freight(site, loan->owner->site, false),
                                    .to_lane = lane_for_freight(loan->owner->site, site, true),
                                    .twin = loan->twin};

        if (context_require(site->context, crossing.from_lane && crossing.to_lane)) {
            crossing.from = crossing.to = memory_locate(loan->root, loan->range, &crossing.shape);
            replica_access(replica_get(loan->root, site), crossing.from_lane, loan->range,
                           ACCESS_HIDDEN);
            replica_await(loan->owner, crossing.to_lane, loan->range, kind);
            replica_record(loan->owner, crossing.to_lane,
                           (struct access){.range = loan->range, .kind = kind, .kernel = kernel});
            replica_claim(loan->root, loan->owner, loan->range, true);
            crossing_send(&crossing, NULL);
        }
        node_send(site->node, MESSAGE_OF(release, .id = loan->twin));
    }
}
