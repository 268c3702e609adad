/* Shared virtual memory. In a direct context it is the driver's own. Elsewhere an allocation is a
 * buffer that the program never sees, whose shadow and replicas all lie at one address. All calls
 * are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_MEMORY_SVM_H
#define CLSPAN_INTERCEPT_MEMORY_SVM_H

#include "intercept/memory/memory.h"

struct svm_allocation {
    char *start;
    size_t size;
    cl_mem buffer; /* NULL in a direct context */
};

/* What all the context's devices can do together. */
cl_device_svm_capabilities svm_capabilities(cl_context context);
/* Both wait. */
void *svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment);
void svm_free(cl_context context, void *pointer);
/* The allocation that holds the address, or NULL. */
const struct svm_allocation *svm_find(cl_context context, const void *address);

#endif
