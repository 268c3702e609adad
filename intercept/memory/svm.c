#include "intercept/memory/svm.h"

#include <search.h>
#include <string.h>

#include "remote/executor/mirror.h"

cl_device_svm_capabilities svm_capabilities(cl_context context)
{
    cl_device_svm_capabilities shared =
        context->is_direct ? ~(cl_bitfield)0 : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;

    ARRAY_EACH (device, &context->devices)
        shared &= context->is_direct || (*device)->mirrors_svm
                      ? device_number(*device, CL_DEVICE_SVM_CAPABILITIES)
                      : 0;
    return shared;
}

/* Allocations that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const struct svm_allocation *a = left, *b = right;

    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

const struct svm_allocation *svm_find(cl_context context, const void *address)
{
    struct svm_allocation **node =
        address ? tfind(&(struct svm_allocation){(char *)address, 1, NULL}, &context->svm, compare)
                : NULL;

    return node ? *node : NULL;
}

static void release(cl_context context, struct svm_allocation *allocation)
{
    if (context->is_direct && allocation->start)
        node_ask(context->sites->node,
                 (struct message_query){.question = QUESTION_SVM_FREE,
                                        .object = context->sites->id,
                                        .input = {(char *)&allocation->start, sizeof(void *)}},
                 NULL);
    handle_drop(allocation->buffer);
    free(allocation);
    handle_drop(context);
}

static bool allocate_in_driver(cl_context context, struct svm_allocation *allocation,
                               cl_svm_mem_flags flags, cl_uint alignment)
{
    struct bytes answer;

    if (node_ask(context->sites->node,
                 (struct message_query){.question = QUESTION_SVM_ALLOC,
                                        .object = context->sites->id,
                                        .name = flags,
                                        .detail = allocation->size,
                                        .kernel = alignment},
                 &answer) == CL_SUCCESS)
        memcpy(&allocation->start, answer.data, sizeof(void *));
    bytes_fini(&answer);
    return allocation->start;
}

static bool allocate_mirror(cl_context context, struct svm_allocation *allocation,
                            cl_svm_mem_flags flags, cl_uint alignment)
{
    cl_mem buffer = allocation->buffer =
        memory_create(context, CL_MEM_OBJECT_BUFFER,
                      (flags & MEMORY_KERNEL_FLAGS) | CL_MEM_USE_HOST_PTR, NULL, 0);

    allocation->start = buffer ? mirror_allocate(allocation->size, alignment) : NULL;
    if (!allocation->start)
        return false;
    buffer->is_mirrored = true;
    return memory_open_buffer(buffer, allocation->size, allocation->start) == CL_SUCCESS;
}

void *svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    struct svm_allocation *allocation = malloc(sizeof(*allocation));

    if (!allocation)
        return NULL;
    *allocation = (struct svm_allocation){.size = size};
    handle_hold(context);
    if ((context->is_direct ? allocate_in_driver : allocate_mirror)(context, allocation, flags,
                                                                    alignment) &&
        tsearch(allocation, &context->svm, compare))
        return allocation->start;
    release(context, allocation);
    return NULL;
}

void svm_free(cl_context context, void *pointer)
{
    struct svm_allocation *allocation = (struct svm_allocation *)svm_find(context, pointer);

    if (allocation && allocation->start == pointer) {
        tdelete(allocation, &context->svm, compare);
        release(context, allocation);
    }
}
