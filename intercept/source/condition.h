/* Evaluates #if without knowing which macros the driver defines. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_CONDITION_H
#define CLSPAN_INTERCEPT_SOURCE_CONDITION_H

#include "intercept/source/macro.h"

/* With no `question`, the condition is `holds`. Otherwise it depends on the driver, and holds
 * when the answer to the question is `holds`. Equal questions have equal answers. */
struct condition {
    uint64_t question;
    bool holds;
};

struct condition condition_of_defined(struct symbol *name);
/* `serial` differs at each call of a run, and names a question that is like no other. */
struct condition condition_of_tokens(struct macro_scope *scope, const struct token *tokens,
                                     size_t count, uint64_t serial);

#endif
