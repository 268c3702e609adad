/* Follows a pointer through the expressions, variables and calls of finished code. No shared
 * state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_USES_H
#define CLSPAN_INTERCEPT_SOURCE_USES_H

#include "intercept/source/code.h"

/* Whether nothing is ever stored through the function's parameter, nor through any pointer made
 * from it. False if the pool fails. */
bool uses_only_read(const struct code *code, const struct function *function, struct symbol *name);

#endif
