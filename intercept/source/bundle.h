/* OpenCL C source together with every file that it may include, in a form that builds the same
 * on a node with another file system. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_BUNDLE_H
#define CLSPAN_INTERCEPT_SOURCE_BUNDLE_H

#include <CL/cl.h>

#include "base/array.h"
#include "base/bytes.h"

struct source_file {
    char *path;
    struct bytes text;
};

/* To build a bundle, write each file at its path under the working directory, then give the
 * driver `source` and `options`. Paths are relative, hold no "..", and all start with `folder`,
 * whose name is a hash of the files: the same input gives the same bundle, which keeps the
 * driver's cache warm, and a changed header gives another. Source that includes nothing is left
 * as it is, with no files and an empty `folder`. */
struct source_bundle {
    struct bytes source, options;
    char folder[40];
    ARRAY(struct source_file) files;
};

/* `embedded` are clCompileProgram's headers under their include names; those that are used end
 * up among the files. An include that cannot be found is left for the driver to report. Returns
 * CL_BUILD_PROGRAM_FAILURE, with the reason in `log`, past a limit. */
cl_int source_bundle_init(struct source_bundle *bundle, const struct bytes *source,
                          const char *options, const struct source_file *embedded,
                          size_t embedded_count, struct bytes *log);
void source_bundle_fini(struct source_bundle *bundle);

/* Appends a driver's build log to `out` with the bundle's paths turned back into the user's. */
void source_bundle_restore_log(const struct source_bundle *bundle, const char *log,
                               struct bytes *out);

#endif
