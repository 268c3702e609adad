/* Finds and loads the files that includes name, in the order in which drivers search.
 * One thread uses a set. */
#ifndef CLSPAN_INTERCEPT_SOURCE_HEADERS_H
#define CLSPAN_INTERCEPT_SOURCE_HEADERS_H

#include "intercept/source/bundle.h"
#include "intercept/source/lexer.h"

#define MAX_INCLUDE_DEPTH 200
#define MAX_HEADERS 10000
#define MAX_HEADER_MIB 64

struct header {
    const char *path; /* as the driver would call it; NULL for the program's own source */
    const char *data;
    size_t size;
    size_t number; /* its place in the set */
    /* A file that links put in two folders has different neighbours in each, so it is two
     * headers. This is the first of them, for both. */
    const struct header *first_twin;
    bool embedded;
    size_t next_place; /* where #include_next goes on */
    unsigned depth;
};

struct header_name {
    const char *text;
    bool angled;
    bool next; /* of #include_next */
    bool working_folder_last;
};

struct header_set {
    struct pool *pool;
    struct bytes *log;
    bool refused; /* the log says why */
    /* Folders to search, NULL for the embedded headers; <> skips the first `quote_places`. */
    ARRAY(const char *) places;
    size_t quote_places;
    /* The last search ended in the working directory, where only PoCL would have looked first. */
    bool order_mattered;
    const struct source_file *embedded;
    struct map embedded_by_name, by_location, by_identity;
    ARRAY(struct header *) headers;
    size_t total_size;
    struct bytes path;
};

/* The source becomes header 0. A failure shows in the pool. */
void header_set_init(struct header_set *set, struct pool *pool, const struct bytes *source,
                     const char *options, const struct source_file *embedded, size_t embedded_count,
                     struct bytes *log);
void header_set_fini(struct header_set *set);

bool header_set_has(struct header_set *set, const struct header *from, struct header_name name);
/* Adds the file to the set if it is new. NULL if there is none, or on failure. */
const struct header *header_set_load(struct header_set *set, const struct header *from,
                                     struct header_name name);

#endif
