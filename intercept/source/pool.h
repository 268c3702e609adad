/* The memory, names and work allowance of one pass over a program. One thread uses a pool. */
#ifndef CLSPAN_INTERCEPT_SOURCE_POOL_H
#define CLSPAN_INTERCEPT_SOURCE_POOL_H

#include <string.h>

#include "base/array.h"
#include "base/bytes.h"
#include "base/map.h"

/* A name, of which a pool holds one copy. */
struct symbol {
    struct macro *macro; /* what it stands for at present */
    void *data;          /* for the pool's owner, like `marks` */
    unsigned marks;
    bool expanding; /* its macro is being replaced, and so must not be again */
    size_t size;
    char text[];
};

enum pool_failure {
    POOL_FINE,
    POOL_NO_MEMORY,
    POOL_NO_WORK
};

struct pool {
    ARRAY(void *) blocks;
    char *room;
    size_t room_size;
    struct map symbols;
    size_t work;               /* steps that may still be taken */
    enum pool_failure failure; /* sticks */
};

/* ARRAY_PUSH that notes a failure in the pool. */
#define POOL_PUSH(pool, array, ...) pool_check(pool, ARRAY_PUSH(array, __VA_ARGS__))

/* These give NULL when out of memory. What they give lasts as long as the pool. */
void *pool_allocate(struct pool *pool, size_t size);               /* zeroed */
void *pool_copy(struct pool *pool, const void *data, size_t size); /* followed by a NUL */
struct symbol *pool_symbol(struct pool *pool, const char *text, size_t size);
char *pool_printf(struct pool *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Moves a string into the pool. Also NULL if that spends the allowance. */
char *pool_take_text(struct pool *pool, struct bytes *text);
void pool_fini(struct pool *pool);

/* Passes on whether an allocation made elsewhere worked. */
static inline bool pool_check(struct pool *pool, bool allocated)
{
    if (!allocated)
        pool->failure = POOL_NO_MEMORY;
    return allocated;
}

/* False once the allowance is spent, or after any other failure. */
static inline bool pool_spend(struct pool *pool, size_t steps)
{
    if (steps <= pool->work)
        pool->work -= steps;
    else if (!pool->failure)
        pool->failure = POOL_NO_WORK;
    return !pool->failure;
}

/* Accepts NULL. */
static inline bool symbol_is(const struct symbol *symbol, const char *text)
{
    return symbol && !strcmp(symbol->text, text);
}

#endif
