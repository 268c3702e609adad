/* The names that a bundle's files go by. No state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_NAMES_H
#define CLSPAN_INTERCEPT_SOURCE_NAMES_H

#include "intercept/source/bundle.h"

#define BUNDLE_PREFIX "clspan-"
#define FILE_NAME BUNDLE_PREFIX "%zu.h"
/* Put before a name that must not be found. */
#define ABSENT BUNDLE_PREFIX "absent/"

/* The file whose path, with or without the folder, `name` starts with; `size` is how much of
 * `name` that takes. NULL if there is none. */
const struct source_file *source_bundle_find(const struct source_bundle *bundle, const char *name,
                                             size_t *size);

#endif
