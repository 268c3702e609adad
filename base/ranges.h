/* A set of byte ranges. All zero is the empty set. The owner does the locking. */
#ifndef CLSPAN_BASE_RANGES_H
#define CLSPAN_BASE_RANGES_H

#include "base/array.h"
#include "base/util.h"

struct range {
    size_t begin, end;
};

/* Sorted, and neither overlapping nor touching. */
typedef ARRAY(struct range) range_set;

static inline struct range range_meet(struct range a, struct range b)
{
    return (struct range){MAX(a.begin, b.begin), MIN(a.end, b.end)};
}

static inline bool range_is_empty(struct range range)
{
    return range.begin >= range.end;
}

static inline bool ranges_overlap(struct range a, struct range b)
{
    return !range_is_empty(range_meet(a, b));
}

/* Both are false when out of memory, and then change nothing. */
bool ranges_add(range_set *set, struct range range);
bool ranges_remove(range_set *set, struct range range);

/* The first stretch of `within` that is in the set, or not in it; empty if there is none. */
struct range ranges_first_in(const range_set *set, struct range within);
struct range ranges_first_gap(const range_set *set, struct range within);

#endif
