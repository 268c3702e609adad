/* What a built program's kernels take and do. The owner does the locking. */
#ifndef CLSPAN_INTERCEPT_PROGRAM_SIGNATURE_H
#define CLSPAN_INTERCEPT_PROGRAM_SIGNATURE_H

#include "base/array.h"
#include "remote/protocol/message.h"

struct parameter {
    struct parameter_form form;
    bool only_reads; /* the kernel never stores through it */
    char *name, *type_name;
};

struct signature {
    char *name, *attributes;
    ARRAY(struct parameter) parameters;
    bool may_print, may_use_atomics;
    struct kernel_limits limits;
    /* The last launch past those limits that the driver accepted all the same. */
    size_t accepted_size[3];
    cl_ulong accepted_memory;
};

typedef ARRAY(struct signature) signature_array;

/* From an executor's `kernel` messages. False when out of memory. */
bool signatures_read(signature_array *signatures, struct reader kernels);
/* A driver says little of a kernel built from a binary, so what was stored with the binary
 * replaces it. False when out of memory. */
bool signatures_restore(signature_array *signatures, const signature_array *stored);
struct signature *signatures_find(const signature_array *signatures, const char *name);
void signatures_fini(signature_array *signatures);

#endif
