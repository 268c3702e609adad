#include "base/ranges.h"

#include <string.h>

/* The index of the first range that ends after `position`. */
static size_t first_after(const range_set *set, size_t position)
{
    size_t low = 0, high = set->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->items[middle].end > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool splice(range_set *set, size_t first, size_t past, const struct range *new, size_t count)
{
    if (count > past - first && !ARRAY_RESERVE(set, count - (past - first)))
        return false;
    memmove(set->items + first + count, set->items + past, (set->count - past) * sizeof(*new));
    memcpy(set->items + first, new, count * sizeof(*new));
    set->count = set->count - (past - first) + count;
    return true;
}

bool ranges_add(range_set *set, struct range range)
{
    if (range_is_empty(range))
        return true;
    size_t first = range.begin ? first_after(set, range.begin - 1) : 0, past = first;
    for (; past < set->count && set->items[past].begin <= range.end; past++)
        range = (struct range){MIN(range.begin, set->items[past].begin),
                               MAX(range.end, set->items[past].end)};
    return splice(set, first, past, &range, 1);
}

bool ranges_remove(range_set *set, struct range range)
{
    size_t first = first_after(set, range.begin), past = first, count = 0;
    struct range kept[2];

    while (past < set->count && set->items[past].begin < range.end)
        past++;
    if (first == past || range_is_empty(range))
        return true;
    if (set->items[first].begin < range.begin)
        kept[count++] = (struct range){set->items[first].begin, range.begin};
    if (set->items[past - 1].end > range.end)
        kept[count++] = (struct range){range.end, set->items[past - 1].end};
    return splice(set, first, past, kept, count);
}

struct range ranges_first_in(const range_set *set, struct range within)
{
    size_t index = first_after(set, within.begin);

    return index < set->count ? range_meet(set->items[index], within) : (struct range){0, 0};
}

struct range ranges_first_gap(const range_set *set, struct range within)
{
    size_t index = first_after(set, within.begin);

    if (index < set->count && set->items[index].begin <= within.begin)
        within.begin = set->items[index++].end;
    if (index < set->count)
        within.end = MIN(within.end, set->items[index].begin);
    return within;
}
