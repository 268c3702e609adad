/* Splits OpenCL C into preprocessing tokens, as Clang does. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_LEXER_H
#define CLSPAN_INTERCEPT_SOURCE_LEXER_H

#include "intercept/source/pool.h"

/* The kind of a one-character punctuator, or of its digraph, is that character. */
enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE = '\n',
    TOKEN_NAME = 128,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_STRAY, /* no token of C: an open quote, a backslash, a byte outside ASCII */
    TOKEN_PASTE,
    TOKEN_ELLIPSIS,
    TOKEN_ARROW,
    TOKEN_STEP,   /* ++ -- */
    TOKEN_UPDATE, /* += and the like */
    TOKEN_LEFT_SHIFT,
    TOKEN_RIGHT_SHIFT,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
    TOKEN_AND,
    TOKEN_OR,
    /* These two exist only while a macro is being replaced. */
    TOKEN_MACRO_END,
    TOKEN_PLACEHOLDER,
};

struct token {
    const char *text;
    struct symbol *symbol; /* of a name */
    unsigned size;
    unsigned char kind;
    bool spaced;          /* white space comes before it */
    bool painted;         /* met inside its own macro, and so never to be replaced */
    bool after_directive; /* the first token after one */
};

typedef ARRAY(struct token) token_list;

/* From `offset` on, clean text is `lost` bytes behind the original. */
struct text_gap {
    size_t offset, lost;
};

/* Text with its line splices and trigraphs resolved. It borrows the original if there are none. */
struct clean_text {
    const char *data;
    size_t size;
    const struct text_gap *gaps;
    size_t gap_count;
};

struct lexer {
    struct pool *pool;
    const char *at, *end;
};

/* The size of the byte order mark that `data` starts with, if it does. */
size_t text_mark_size(const char *data, size_t size);
size_t text_count_lines(const char *data, size_t size);
bool clean_text_init(struct clean_text *text, struct pool *pool, const char *data, size_t size);
/* The offset in the original of a place in the clean text. */
size_t clean_text_origin(const struct clean_text *text, const char *at);

struct lexer lexer_start(struct pool *pool, const struct clean_text *text);
/* Out of memory, the text appears to end. */
struct token lexer_next(struct lexer *lexer);
/* Takes <name> as one TOKEN_STRING, in which nothing starts a comment. */
struct token lexer_next_header(struct lexer *lexer);
/* Replaces `tokens` with the rest of the line, and stops before its end. */
bool lexer_read_line(struct lexer *lexer, token_list *tokens);
void lexer_skip_line(struct lexer *lexer);
/* From the start or end of a line, moves past the next directive's # and gives where that is;
 * NULL if there is none. */
const char *lexer_find_directive(struct lexer *lexer);

/* The place of the parenthesis that closes the first token, or `count` if none does. */
size_t token_find_close(const struct token *tokens, size_t count);
/* How tightly a binary operator binds, from 1 for || up; 0 for any other kind of token. */
int token_precedence(int kind);

#endif
