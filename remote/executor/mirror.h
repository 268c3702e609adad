/* Shared virtual memory across processes: an allocation lies at one address in the program and
 * in every worker, and a CPU driver uses the worker's copy in place. Safe from any thread. */
#ifndef CLSPAN_REMOTE_EXECUTOR_MIRROR_H
#define CLSPAN_REMOTE_EXECUTOR_MIRROR_H

#include <CL/cl.h>
#include <stdbool.h>

/* Whether kernels on this device see a CL_MEM_USE_HOST_PTR buffer at its host address. */
bool mirror_works_on(cl_device_id device);

/* Fresh memory at an address that a worker is unlikely to have in use, or NULL. */
void *mirror_allocate(size_t size, size_t alignment);
/* Drops a hold on the mapping around `address`; the last one unmaps it. */
void mirror_release(void *address);

/* A buffer on the memory at `address`, which is mapped if this process lacks it. */
cl_mem mirror_create_buffer(cl_context context, cl_mem_flags flags, void *address, size_t size,
                            cl_int *status);

#endif
