/* Finds every file that a program may include, whichever branches its driver takes, and the
 * places in the text that a bundle has to rewrite. One thread uses a scan. */
#ifndef CLSPAN_INTERCEPT_SOURCE_SCAN_H
#define CLSPAN_INTERCEPT_SOURCE_SCAN_H

#include "intercept/source/choices.h"
#include "intercept/source/headers.h"
#include "intercept/source/macro.h"

/* The name of every file in a bundle starts so. */
#define BUNDLE_PREFIX "clspan-"

/* One of the things that a name may stand for. */
struct definition {
    struct definition *next; /* in the list that the name's `data` starts */
    const struct macro *macro;
    size_t tag; /* tells a name's #defines apart; 0 for its -D */
};

/* A name's `marks`. */
enum {
    NAME_PROBES = 1, /* is __has_include, or a macro that may stand for it */
    NAME_PROBES_NEXT = 2,
    NAME_SELECTS = 4, /* has a #define on which a computed include depends */
};

/* A file that a site may name. */
struct target {
    struct target *next;
    const char *condition; /* for #if; NULL if the name is not computed */
    const char *name;
    bool exists;
    const struct header *header; /* NULL if it is only probed for */
};

enum site_kind {
    SITE_INCLUDE,
    SITE_FORCED, /* -include and -imacros; its place is in the options */
    SITE_PROBE,  /* NAME(...) in a directive, which is a probe if NAME turns out to be one */
    SITE_DEFINE,
    SITE_SAVE, /* #pragma push_macro and pop_macro */
    SITE_ONCE,
};

struct site {
    enum site_kind kind;
    const struct header *header;
    size_t begin, end;   /* in the header's text: a whole directive, or a probe */
    const char *word;    /* the directive, the flag or the pragma */
    struct symbol *name; /* of the probe, or of the macro */
    size_t tag;          /* of a definition */
    const struct token *operand;
    size_t operand_size;
    bool computed;
    struct target *targets;
};

struct scan {
    struct macro_scope scope;
    struct header_set set;
    ARRAY(struct site) sites; /* by header, then by place; those in the options come first */
    ARRAY(const struct macro *) macros;
    choice_list choices;
    ARRAY(struct symbol *) asked; /* the names that the present expansion has looked up */
    token_list line;
};

/* `set` is initialised, and the rest zero. False if the set refused or its pool failed. */
bool scan_run(struct scan *scan, const char *options);
void scan_fini(struct scan *scan);

/* The macro that holds the tag of a name's present definition is this and the name. */
#define TAG_PREFIX "CLSPAN_DEFINITION_OF_"

#endif
