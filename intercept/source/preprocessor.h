/* Preprocesses a bundle once for each set of branches that some driver might take. One thread
 * uses a preprocessor.
 *
 * A conditional that depends on the driver is merged where it can be: all its branches are kept,
 * one after another. That shows everything that any of them does, provided that each holds whole
 * statements and changes no macro. Any other such conditional forks the run. */
#ifndef CLSPAN_INTERCEPT_SOURCE_PREPROCESSOR_H
#define CLSPAN_INTERCEPT_SOURCE_PREPROCESSOR_H

#include "intercept/source/bundle.h"
#include "intercept/source/code.h"

/* Calls `visit` with the unfinished code of each run. False if that may not be all that a driver
 * can see, or if the pool fails. */
bool preprocess_bundle(struct pool *pool, const struct source_bundle *bundle,
                       void (*visit)(struct code *code, void *context), void *context);

#endif
