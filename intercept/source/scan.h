/* Finds every file that a program may include, whichever branches its driver takes, and the
 * places in the text that a bundle has to rewrite. One thread uses a scan. */
#ifndef CLSPAN_INTERCEPT_SOURCE_SCAN_H
#define CLSPAN_INTERCEPT_SOURCE_SCAN_H

#include "intercept/source/headers.h"
#include "intercept/source/macro.h"

/* One of the things that a name may stand for. */
struct definition {
    struct definition *next; /* in the list that the name's `data` starts */
    const struct macro *macro;
    size_t tag; /* tells a name's #defines apart; 0 for its -D */
};

/* A name's `marks`. */
enum {
    NAME_PROBES = 1,  /* is __has_include, or a macro that may lead to it */
    NAME_SELECTS = 2, /* has a #define on which a computed include depends */
};

/* What a site may come to. */
struct target {
    struct target *next;
    const char *condition; /* for #if; NULL if it holds everywhere */
    const char *text;      /* an include's name, or a probe with its answers filled in */
    const struct header *header;
    bool exists;
};

enum site_kind {
    SITE_INCLUDE,
    SITE_FORCED, /* -include and -imacros; its place is in the options */
    SITE_PROBE,  /* NAME or NAME(...) in an #if, which may turn out to lead to __has_include */
    SITE_DEFINE,
    SITE_SAVE, /* #pragma push_macro and pop_macro */
    SITE_ONCE,
};

struct site {
    enum site_kind kind;
    const struct header *header;
    size_t begin, end;   /* in the header's text: a whole directive, or a probe */
    const char *word;    /* the directive, the flag or the pragma */
    struct symbol *name; /* of the macro */
    size_t tag;          /* of a definition */
    const struct token *operand;
    size_t operand_size;
    bool computed;
    bool probes; /* a SITE_PROBE that does */
    struct target *targets;
};

struct scan {

    struct header_set set;
    ARRAY(struct site) sites; /* by header, then by place; those in the options come first */
    ARRAY(const struct macro *) macros;

    token_list line;
};

/* `set` is initialised, and the rest zero. False if the set refused or its pool failed. */
bool scan_run(struct scan *scan, const char *options);
void scan_fini(struct scan *scan);

static inline bool scan_has_failed(const struct scan *scan)
{
    return scan->set.refused || scan->set.pool->failure;
}

#endif
