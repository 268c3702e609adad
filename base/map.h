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

/* Open addressing with linear probing, at most a quarter full. Lookups are inline, as every OpenCL
 * call makes several. */
static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

static inline struct map_entry *map_slot(const struct map *map, uint64_t key)
{
    size_t i = map_home(map, key);

    while (map->entries[i].key != key && map->entries[i].key)
        i = (i + 1) & (map->capacity - 1);
    return &map->entries[i];
}

/* An entry stays where it is only until the map next changes. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map->count ? map_slot(map, key) : NULL;

    return entry && entry->key ? entry : NULL;
}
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
