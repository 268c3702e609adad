/* Preprocessed source: its tokens with their brackets paired, and its functions. One thread uses
 * it. */
#ifndef CLSPAN_INTERCEPT_SOURCE_CODE_H
#define CLSPAN_INTERCEPT_SOURCE_CODE_H

#include "intercept/source/lexer.h"
#include "intercept/source/words.h"

struct code_token {
    struct symbol *symbol;
    unsigned partner; /* of a bracket; any other token is its own */
    unsigned parent;  /* the bracket that opens around it, or 0 */
    unsigned char kind;
    bool optional; /* in a branch that the driver may skip */
};

struct function {
    size_t parameters, body; /* their opening brackets */
    size_t namesake;         /* the one before it with its name, from 1; or 0 */
    bool is_kernel;
};

struct code {
    struct pool *pool;
    /* A semicolon stands at each end, so that every other token has neighbours. */
    ARRAY(struct code_token) tokens;
    size_t open; /* the innermost bracket that is not closed yet */
    ARRAY(struct function) functions;
    struct map last_function; /* by name, from 1 */
    struct map member_ranks;  /* by name, the most array dimensions that a member has */
    bool overloads;
};

/* Empties it; all zero but for `pool` will do the first time. */
bool code_restart(struct code *code);
void code_fini(struct code *code);
/* False if the token cannot come here, or out of memory. */
bool code_append(struct code *code, const struct token *token, bool optional);
/* Whether the tokens so far end between two statements or declarations. */
bool code_is_between_statements(const struct code *code);
/* Ends the code and finds its functions. False if it uses a construct that hides a store from
 * the analysis, or the pool fails. */
bool code_finish(struct code *code);

/* The name of the parameter that starts at `*at`, which moves to the comma or bracket after it.
 * NULL unless it is a scalar or a pointer to something other than an array. */
struct symbol *code_read_parameter(const struct code *code, size_t *at);

static inline int code_kind(const struct code *code, size_t at)
{
    return code->tokens.items[at].kind;
}

static inline size_t code_partner(const struct code *code, size_t at)
{
    return code->tokens.items[at].partner;
}

static inline bool code_word_is(const struct code *code, size_t at, unsigned marks)
{
    return word_is(code->tokens.items[at].symbol, marks);
}

/* Whether it names a variable, a function, a type or a qualifier. */
static inline bool code_is_name(const struct code *code, size_t at)
{
    return code_kind(code, at) == TOKEN_NAME && !code_word_is(code, at, WORD_KEYWORD);
}

/* Whether the kind is among those of a string of one-character punctuators. */
static inline bool code_is_any(const struct code *code, size_t at, const char *kinds)
{
    return strchr(kinds, code_kind(code, at));
}

#endif
