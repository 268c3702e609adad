/* What the analysis knows about names: the `marks` of its symbols. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_WORDS_H
#define CLSPAN_INTERCEPT_SOURCE_WORDS_H

#include "intercept/source/pool.h"

enum {
    /* From the spelling alone. */
    WORD_CONTROL = 1 << 0,   /* if, for, while, switch */
    WORD_STATEMENT = 1 << 1, /* an expression may follow it */
    WORD_RETURN = 1 << 2,
    WORD_SIZEOF = 1 << 3, /* its operand is not evaluated */
    WORD_RECORD = 1 << 4,
    WORD_TYPEDEF = 1 << 5,
    WORD_EXTERN = 1 << 6,
    WORD_KERNEL = 1 << 7,
    WORD_ATTRIBUTE = 1 << 8,
    WORD_OVERLOADABLE = 1 << 9,
    WORD_UNSAFE = 1 << 10,           /* passes on an lvalue or a type in a way not followed */
    WORD_UNSAFE_ATTRIBUTE = 1 << 11, /* the same, in an attribute or a pragma */
    WORD_READS_FIRST = 1 << 12,      /* a built-in function that only reads through that argument */
    WORD_READS_SECOND = 1 << 13,
    WORD_MAY_WRITE = 1 << 14, /* may be a built-in function that stores through a pointer */
    WORD_ATOMIC = 1 << 15,
    WORD_PRINTS = 1 << 16,
    WORD_RESERVED = 1 << 17, /* spelt like the macros that drivers define */
    WORD_CLASSIFIED = 1 << 18,
    WORD_TYPE = 1 << 19, /* a scalar type, or a typedef at file scope of no pointer */

    /* From the program. */
    WORD_DEFINED = 1 << 20,      /* by some #define, taken or not */
    WORD_UNDEFINED = 1 << 21,    /* by an #undef of the present run */
    WORD_TESTED = 1 << 22,       /* by a condition that could not tell what it is */
    WORD_UNTRACKED = 1 << 23,    /* may be at file scope, or point to arrays */
    WORD_DECLARED = 1 << 24,     /* a function with a prototype */
    WORD_POINTER_TYPE = 1 << 25, /* a typedef at file scope of a pointer */

    WORD_KEYWORD = WORD_CONTROL | WORD_STATEMENT | WORD_SIZEOF,
};

void word_classify(struct symbol *name);

/* Whether the name has any of the marks. Accepts NULL. */
static inline bool word_is(struct symbol *name, unsigned marks)
{
    if (name && !(name->marks & WORD_CLASSIFIED))
        word_classify(name);
    return name && name->marks & marks;
}

#endif
