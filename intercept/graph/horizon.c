/* Vector clocks over lanes, which tell commands that the program has ordered from those that it
 * has left to run side by side. */
#include "intercept/graph/event.h"

static void include(struct horizon *horizon, struct mark mark)
{
    if (mark_has_ended(mark))
        return;
    for (size_t i = 0; i < horizon->count; i++) {
        if (horizon->marks[i].lane == mark.lane) {
            horizon->marks[i].sequence = MAX(horizon->marks[i].sequence, mark.sequence);
            return;
        }
    }
    horizon->marks[horizon->count++] = mark;
}

void horizon_extend(struct lane *lane, cl_event event)
{
    static const struct horizon none;
    const struct horizon *own = lane->horizon ? lane->horizon : &none;
    const struct horizon *other = event->horizon ? event->horizon : &none;

    if (event->mark.lane == lane || lane->site->context->site_count == 1)
        return;
    struct horizon *merged =
        malloc(sizeof(*merged) + (own->count + other->count + 1) * sizeof(struct mark));
    if (!context_require(lane->site->context, merged))
        return;
    merged->references = 1;
    merged->count = 0;
    for (size_t i = 0; i < own->count; i++)
        if (!mark_has_ended(own->marks[i]))
            merged->marks[merged->count++] = own->marks[i];
    for (size_t i = 0; i < other->count; i++)
        include(merged, other->marks[i]);
    include(merged, event->mark);
    horizon_release(lane->horizon);
    lane->horizon = merged;
}

uint64_t horizon_reach(const struct lane *lane, const struct lane *other)
{
    if (other == lane)
        return lane->submitted;
    for (size_t i = 0; lane->horizon && i < lane->horizon->count; i++)
        if (lane->horizon->marks[i].lane == other)
            return MAX(lane->horizon->marks[i].sequence, other->ended);
    return other->ended;
}

void horizon_release(struct horizon *horizon)
{
    if (horizon && --horizon->references == 0)
        free(horizon);
}
