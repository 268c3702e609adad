/* What can be proved about kernels from their source. Each answer errs on the safe side.
 * No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_FACTS_H
#define CLSPAN_INTERCEPT_SOURCE_FACTS_H

#include "intercept/source/bundle.h"

struct source_facts;

/* NULL when out of memory. */
struct source_facts *source_facts_create(const struct source_bundle *bundle);
/* Adds a part of a linked program to `*sum`, which starts as NULL. A NULL part is code of which
 * nothing is known. False when out of memory: the sum is then fit only to be destroyed. */
bool source_facts_add(struct source_facts **sum, const struct source_facts *part);
void source_facts_destroy(struct source_facts *facts);

/* Whether `kernel` certainly never stores through its global pointer `argument`. The type name
 * and `is_const` are as clGetKernelArgInfo gives them. */
bool source_facts_only_reads(const struct source_facts *facts, const char *kernel,
                             const char *argument, const char *type_name, bool is_const);
/* Whether the source may use atomic functions. */
bool source_facts_may_use_atomics(const struct source_facts *facts);
/* Whether the source may have another name for sampler_t. */
bool source_facts_may_rename_samplers(const struct source_facts *facts);
/* Whether the source may call printf. */
bool source_facts_may_print(const struct source_facts *facts);

#endif
