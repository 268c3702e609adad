#include "intercept/source/headers.h"

#include <limits.h>

#include "base/util.h"
#include "intercept/source/disk.h"
#include "intercept/source/key.h"
#include "intercept/source/options.h"

/* A look at the disk, in the pool's steps, which take about as long as a token does. */
#define LOOK_STEPS 16

/* A file that a search found, whose path is in the set. */
struct hit {
    struct disk_entry entry;
    const struct source_file *embedded;
    size_t next_place;
};

/* A key that is the same for every spelling of a relative path. */
static uint64_t embedded_key(const char *path)
{
    uint64_t keys[PATH_MAX / 16] = {1};
    size_t depth = 0;

    while (*path) {
        size_t size = strcspn(path, "/");

        if (size == 2 && !memcmp(path, "..", 2) && depth) {
            depth--;
        } else if (size > 1 || (size && *path != '.')) {
            uint64_t key = key_of_pair(keys[depth], key_of_bytes(path, size));

            depth += depth + 1 < COUNT_OF(keys);
            keys[depth] = key;
        }
        path += size + (path[size] == '/');
    }
    return keys[depth];
}

static void add_folders(struct header_set *set, const char *options, enum option_kind kind)
{
    for (struct build_option option; option_next(set->pool, &options, &option);)
        if (option.kind == kind && *option.unquoted)
            POOL_PUSH(set->pool, &set->places, option.unquoted);
}

static struct header *add(struct header_set *set, struct header header)
{
    header.number = set->headers.count;
    struct header *added = pool_copy(set->pool, &header, sizeof(header));
    return added && POOL_PUSH(set->pool, &set->headers, added) ? added : NULL;
}

void header_set_init(struct header_set *set, struct pool *pool, const struct bytes *source,
                     const char *options, const struct source_file *embedded, size_t embedded_count,
                     struct bytes *log)
{
    *set = (struct header_set){.pool = pool, .log = log, .embedded = embedded};
    add(set, (struct header){.data = bytes_text(source), .size = source->size});
    add_folders(set, options, OPTION_QUOTE_FOLDER);
    set->quote_places = set->places.count;
    POOL_PUSH(pool, &set->places, NULL);
    POOL_PUSH(pool, &set->places, ".");
    for (enum option_kind kind = OPTION_FOLDER; kind <= OPTION_LAST_FOLDER; kind++)
        add_folders(set, options, kind);
    POOL_PUSH(pool, &set->places, ".");
    /* Backwards, because the first of two with one name is the one that counts. */
    for (size_t i = embedded_count; i--;) {
        struct map_entry *entry =
            map_insert(&set->embedded_by_name, embedded_key(embedded[i].path));

        if (pool_check(pool, entry))
            entry->number = (int64_t)i;
    }
}

void header_set_fini(struct header_set *set)
{
    ARRAY_FINI(&set->places);
    ARRAY_FINI(&set->headers);
    map_fini(&set->embedded_by_name);
    map_fini(&set->by_location);
    map_fini(&set->by_identity);
    bytes_fini(&set->path);
}

static size_t folder_size(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 - path : 0;
}

static bool look(struct header_set *set, bool embedded, const char *folder, size_t size,
                 const char *name, struct hit *hit)
{
    bytes_clear(&set->path);
    bytes_append(&set->path, folder, size);
    bytes_append(&set->path, "/", size && folder[size - 1] != '/');
    bytes_append(&set->path, name, strlen(name));
    if (!pool_check(set->pool, !set->path.failed) ||
        !pool_spend(set->pool, LOOK_STEPS + set->path.size / 8))
        return false;
    if (!embedded) {
        hit->entry = disk_look(set->path.data);
        return hit->entry.kind == DISK_FILE;
    }
    struct map_entry *entry = map_find(&set->embedded_by_name, embedded_key(set->path.data));
    if (entry) {
        hit->embedded = &set->embedded[entry->number];
        hit->entry = (struct disk_entry){DISK_FILE, entry->key, hit->embedded->text.size};
    }
    return entry;
}

static bool search(struct header_set *set, const struct header *from, struct header_name name,
                   struct hit *hit)
{
    size_t place = name.angled ? set->quote_places : 0;

    *hit = (struct hit){0};
    set->order_mattered = false;
    if (*name.text == '/')
        return look(set, false, "", 0, name.text, hit) || look(set, true, "", 0, name.text, hit);
    if (name.next && from->next_place) {
        place = from->next_place;
    } else if (!name.angled && from->path &&
               look(set, from->embedded, from->path, folder_size(from->path), name.text, hit)) {
        /* With #include_next, that is the including file again. */
        if (!name.next) {
            hit->next_place = from->next_place;
            return true;
        }
        *hit = (struct hit){0};
    }
    while (place < set->places.count) {
        const char *folder = set->places.items[place];
        bool is_early = place == set->quote_places + 1;

        hit->next_place = ++place;
        if (!(is_early && name.working_folder_last) &&
            look(set, !folder, folder, folder ? strlen(folder) : 0, name.text, hit)) {
            set->order_mattered = is_early && (from->path || name.angled);
            return true;
        }
    }
    return false;
}

bool header_set_has(struct header_set *set, const struct header *from, struct header_name name)
{
    struct hit hit;

    return search(set, from, name, &hit);
}

static bool within_limits(struct header_set *set, const struct header *from, uint64_t size)
{
    const struct {
        bool exceeded;
        int limit;
        const char *unit;
    } limits[] = {
        {from->depth == MAX_INCLUDE_DEPTH, MAX_INCLUDE_DEPTH, "nested includes"},
        {set->headers.count > MAX_HEADERS, MAX_HEADERS, "included files"},
        {size > MAX_HEADER_MIB * MIB - set->total_size, MAX_HEADER_MIB, "MiB of included files"},
    };

    for (size_t i = 0; i < COUNT_OF(limits) && !set->refused; i++)
        if (limits[i].exceeded) {
            bytes_printf(set->log, "clspan: %s: past the limit of %d %s\n", set->path.data,
                         limits[i].limit, limits[i].unit);
            set->refused = true;
        }
    return !set->refused;
}

static struct header *read_header(struct header_set *set, const struct header *from,
                                  const struct hit *hit)
{
    struct header header = {.path = pool_copy(set->pool, set->path.data, set->path.size),
                            .size = hit->entry.size,
                            .embedded = hit->embedded,
                            .next_place = hit->next_place,
                            .depth = from->depth + 1};

    if (!header.path || !within_limits(set, from, hit->entry.size))
        return NULL;
    if (hit->embedded) {
        header.data = bytes_text(&hit->embedded->text);
    } else {
        char *data = pool_allocate(set->pool, header.size);
        ptrdiff_t size = data ? disk_read(header.path, data, header.size) : -1;

        /* This stops the driver only if it gets as far as the include. */
        if (data && size < 0 && (data = pool_printf(set->pool, "#error \"cannot be read: %m\"\n")))
            size = (ptrdiff_t)strlen(data);
        if (!data)
            return NULL;
        header.data = data;
        header.size = size;
    }
    set->total_size += hit->entry.size;
    return add(set, header);
}

const struct header *header_set_load(struct header_set *set, const struct header *from,
                                     struct header_name name)
{
    struct hit hit;

    if (set->refused || !search(set, from, name, &hit))
        return NULL;
    uint64_t location = hit.entry.identity;
    if (!hit.embedded) {
        size_t size = folder_size(set->path.data);
        char first = set->path.data[size];

        set->path.data[size] = '\0';
        location = key_of_pair(location, disk_look(size ? set->path.data : ".").identity);
        set->path.data[size] = first;
    }
    struct header *header = map_get(&set->by_location, location);
    if (header || !(header = read_header(set, from, &hit)))
        return header;

    struct map_entry *entry = map_insert(&set->by_location, location);
    struct map_entry *first = map_insert(&set->by_identity, hit.entry.identity);
    if (!pool_check(set->pool, entry && first))
        return NULL;
    entry->pointer = header;
    if (first->pointer)
        header->first_twin = ((struct header *)first->pointer)->first_twin = first->pointer;
    else
        first->pointer = header;
    return header;
}
