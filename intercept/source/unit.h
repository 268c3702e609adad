/* A file cut into directives and the text between them, so that it can be preprocessed many
 * times and read once. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_UNIT_H
#define CLSPAN_INTERCEPT_SOURCE_UNIT_H

#include "base/bytes.h"
#include "intercept/source/macro.h"

enum piece_kind {
    PIECE_TEXT,
    PIECE_DEFINE,
    PIECE_UNDEF,
    PIECE_INCLUDE,
    PIECE_PRAGMA,
    PIECE_ERROR,
    PIECE_UNKNOWN,
    /* From here on they count in a skipped branch too. */
    PIECE_IF,
    PIECE_IFDEF,
    PIECE_IFNDEF,
    PIECE_ELIF,
    PIECE_ELSE,
    PIECE_ENDIF,
    PIECE_UNSAFE, /* drivers may differ on where its branch or its line ends */
    PIECE_IDLE,   /* has no bearing on the code, and is left out */
};

struct piece {
    enum piece_kind kind;
    const struct token *tokens; /* after a directive's word */
    size_t count;
    struct macro *macro; /* of a well-formed #define */
};

struct unit {
    const struct piece *pieces;
    size_t count;
    bool once; /* a #pragma once has closed it for the present run */
};

/* Also marks each name that it defines. The text must outlive it. A failure shows in the pool. */
void unit_init(struct unit *unit, struct pool *pool, const struct bytes *text);

#endif
