/* Reads the build options that bear on preprocessing. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_OPTIONS_H
#define CLSPAN_INTERCEPT_SOURCE_OPTIONS_H

#include "intercept/source/macro.h"

enum option_kind {
    /* Folders, in the order in which they are searched. */
    OPTION_QUOTE_FOLDER,
    OPTION_FOLDER,
    OPTION_SYSTEM_FOLDER,
    OPTION_LAST_FOLDER,
    OPTION_INCLUDE,
    OPTION_MACROS,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_OTHER,
};

struct build_option {
    enum option_kind kind;
    const char *flag;
    const char *begin, *end; /* all of it, in the options */
    /* Its value, or the whole of an OPTION_OTHER. Some drivers take quotes away; others do not. */
    const char *unquoted, *verbatim;
};

/* Reads the option at `*at` and moves past it; false at the end, or out of memory. */
bool option_next(struct pool *pool, const char **at, struct build_option *option);

/* The macro that a value of -D defines; NULL if it is malformed, or out of memory. */
struct macro *option_macro(struct pool *pool, const char *value);

#endif
