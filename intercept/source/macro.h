/* Macro definitions and their replacement. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_MACRO_H
#define CLSPAN_INTERCEPT_SOURCE_MACRO_H

#include "intercept/source/lexer.h"

struct macro {
    struct symbol *name;
    bool takes_arguments, variadic;
    size_t parameter_count, size;
    struct symbol **parameters;
    struct token *body;
    size_t *uses; /* for each token of the body, which parameter it is, from 1; or 0 */
};

struct macro_scope {
    struct pool *pool;
    /* What a name stands for; NULL if it is no macro. */
    const struct macro *(*find)(struct macro_scope *scope, struct symbol *name);
    /* Optional: whether a name that was given as an argument may be pasted. */
    bool (*may_paste)(struct symbol *name);
};

/* Reads the tokens that follow #define. NULL if they are malformed, or out of memory. */
struct macro *macro_parse(struct pool *pool, const token_list *line);

/* Appends `tokens` to `out` with all macros replaced. False if a compiler would refuse them, if
 * compilers differ on them, or if the pool fails. */
bool macro_expand(struct macro_scope *scope, const struct token *tokens, size_t count,
                  token_list *out);

/* Spells tokens as # does, with or without its escapes, between two `quote`s. */
char *macro_spell(struct pool *pool, const struct token *tokens, size_t count, const char *quote);

#endif
