#include "intercept/source/pool.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"
#include "intercept/source/key.h"

#define BLOCK_SIZE (16 * KIB)
#define NEW_NAME_STEPS 16

static void *adopt(struct pool *pool, void *block)
{
    if (pool_check(pool, block) && POOL_PUSH(pool, &pool->blocks, block))
        return block;
    free(block);
    return NULL;
}

void *pool_allocate(struct pool *pool, size_t size)
{
    size = align_up(size ? size : 1, sizeof(uint64_t));
    if (size > BLOCK_SIZE / 4)
        return adopt(pool, calloc(1, size));
    if (size > pool->room_size) {
        char *block = adopt(pool, calloc(1, BLOCK_SIZE));

        if (!block)
            return NULL;
        pool->room = block;
        pool->room_size = BLOCK_SIZE;
    }
    pool->room_size -= size;
    return pool->room + pool->room_size;
}

void *pool_copy(struct pool *pool, const void *data, size_t size)
{
    void *copy = pool_allocate(pool, size + 1);

    return copy && size ? memcpy(copy, data, size) : copy;
}

struct symbol *pool_symbol(struct pool *pool, const char *text, size_t size)
{
    /* Names that share a hash take further keys. */
    for (uint64_t key = key_of_bytes(text, size);; key = key_of_pair(key, 0)) {
        struct map_entry *entry = map_insert(&pool->symbols, key);

        if (!pool_check(pool, entry))
            return NULL;
        struct symbol *symbol = entry->pointer;
        if (!symbol) {
            pool_spend(pool, NEW_NAME_STEPS);
            symbol = entry->pointer = pool_allocate(pool, sizeof(*symbol) + size + 1);
            if (symbol)
                memcpy(symbol->text, text, symbol->size = size);
            return symbol;
        }
        if (symbol->size == size && !memcmp(symbol->text, text, size))
            return symbol;
    }
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return adopt(pool, size < 0 ? NULL : text);
}

char *pool_take_text(struct pool *pool, struct bytes *text)
{
    bool fits = pool_check(pool, !text->failed) && pool_spend(pool, text->size / 8);
    char *copy = fits ? pool_copy(pool, text->data, text->size) : NULL;

    bytes_fini(text);
    return copy;
}

void pool_fini(struct pool *pool)
{
    ARRAY_EACH (block, &pool->blocks)
        free(*block);
    ARRAY_FINI(&pool->blocks);
    map_fini(&pool->symbols);
}
