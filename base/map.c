#include "base/map.h"

#include <stdbool.h>
#include <stdlib.h>

static bool grow(struct map *map)
{
    struct map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 64};

    grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *map_slot(&grown, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    if (!key || (4 * (map->count + 1) > map->capacity && !grow(map)))
        return NULL;
    struct map_entry *entry = map_slot(map, key);
    if (!entry->key) {
        *entry = (struct map_entry){.key = key, .number = 0};
        map->count++;
    }
    return entry;
}

void map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);

    if (!entry)
        return;
    /* Close the gap, so that no later entry is cut off from its home slot. */
    size_t mask = map->capacity - 1, gap = entry - map->entries;
    for (size_t i = (gap + 1) & mask; map->entries[i].key; i = (i + 1) & mask) {
        if (((i - map_home(map, map->entries[i].key)) & mask) >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

void map_fini(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
