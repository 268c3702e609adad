/* A hash map from non-zero 64-bit keys to 64-bit values or pointers. All zero is an empty map.
 * The owner does the locking. */
#ifndef CLSPAN_BASE_MAP_H
#define CLSPAN_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key; /* 0 in a free slot */
    union {
        void *pointer;
        int64_t number;
    };
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* An entry stays where it is only until the map next changes. */
struct map_entry *map_find(const struct map *map, uint64_t key);
/* Finds the entry or adds a zeroed one; NULL when out of memory or for key 0. */
struct map_entry *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_fini(struct map *map);

static inline void *map_get(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);

    return entry ? entry->pointer : NULL;
}

#endif
