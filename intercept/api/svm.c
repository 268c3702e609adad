/* Entry points for shared virtual memory. */
#include "intercept/memory/svm.h"

#include <string.h>

#include "intercept/api/regions.h"
#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/map.h"

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    RUNTIME_SCOPE;
    cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;

    if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)
        needed |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (flags & CL_MEM_SVM_ATOMICS)
        needed |= CL_DEVICE_SVM_ATOMICS;
    if (!handle_is(context, &context_type) || needed & ~svm_capabilities(context) ||
        flags & ~(MEMORY_KERNEL_FLAGS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) ||
        memory_check_flags(flags & MEMORY_KERNEL_FLAGS, NULL) != CL_SUCCESS || !size ||
        size > context->max_allocation || alignment & (alignment - 1))
        return NULL;
    return svm_allocate(context, flags, size, alignment);
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    RUNTIME_SCOPE;

    if (handle_is(context, &context_type))
        svm_free(context, svm_pointer);
}

static cl_int check_order(const struct order *order)
{
    return order_check(order)
               ?: svm_capabilities(order->queue->context) ? CL_SUCCESS
                                                          : CL_INVALID_OPERATION;
}

/* The region at an address: of an allocation's buffer, or else of host memory. */
static cl_int locate(const struct order *order, const void *address, size_t size, struct end *end)
{
    const struct svm_allocation *svm = svm_find(order->queue->context, address);
    size_t offset = svm ? (const char *)address - svm->start : 0;

    *end = (struct end){.memory = svm ? svm->buffer : NULL,
                        .origin = {offset},
                        .host = (char *)address,
                        .pitch = {size, size}};
    return address && (!svm || range_fits(offset, size, svm->size)) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int enqueue_in_driver(const struct order *order, struct message_svm message)
{
    message.header.type = MESSAGE_svm;
    message.action = order->type;
    return command_enqueue(order, &(struct work){.message = &message.command});
}

/* Neither end is SVM. A buffer in between gives the copy its place in the queue's order. */
static cl_int copy_host(const struct order *order, struct move move)
{
    cl_mem buffer = memory_create(order->queue->context, CL_MEM_OBJECT_BUFFER, 0, NULL, 0);
    struct end middle = {.memory = buffer, .pitch = move.from.pitch};
    struct order first = *order, second = *order;
    cl_event written = NULL;

    first.blocks = CL_FALSE;
    first.event = &written;
    second.wait_count = 1;
    second.wait_list = &written;
    cl_int status = memory_open_buffer(buffer, shape_size(&move.shape), NULL)
                        ?: move_enqueue(&first, &(struct move){move.from, middle, move.shape, 0})
                        ?: move_enqueue(&second, &(struct move){middle, move.to, move.shape, 0});
    if (written)
        handle_take_back(written);
    handle_drop(buffer);
    return status;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_MEMCPY, blocking_copy);
    struct move move = {.shape = shape_linear(size)};
    cl_int status = check_order(&order) ?: locate(&order, src_ptr, size, &move.from)
                                        ?: locate(&order, dst_ptr, size, &move.to);

    if (status != CL_SUCCESS)
        return status;
    if (ranges_overlap((struct range){(uintptr_t)src_ptr, (uintptr_t)src_ptr + size},
                       (struct range){(uintptr_t)dst_ptr, (uintptr_t)dst_ptr + size}))
        return CL_MEM_COPY_OVERLAP;
    if (!size)
        return command_enqueue_marker(&order);
    if (command_queue->context->is_direct)
        return enqueue_in_driver(
            &order, (struct message_svm){.to = dst_ptr, .from = src_ptr, .size = size});
    return move.from.memory || move.to.memory ? move_enqueue(&order, &move)
                                              : copy_host(&order, move);
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_MEMFILL, CL_FALSE);
    struct shape shape = shape_linear(size);
    struct end end;
    cl_int status = check_order(&order)
                        ?: locate(&order, svm_ptr, size, &end)
                        ?: region_check_pattern(pattern, pattern_size, (uintptr_t)svm_ptr, size);

    if (status != CL_SUCCESS)
        return status;
    if (command_queue->context->is_direct)
        return enqueue_in_driver(
            &order,
            (struct message_svm){.to = svm_ptr, .size = size, .pattern = {pattern, pattern_size}});
    return end.memory ? move_fill(&order, &end, &shape, pattern, pattern_size) : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_MAP, blocking_map);
    struct shape shape = shape_linear(size);
    struct mapped mapped;
    struct end end;
    cl_int status = check_order(&order) ?: locate(&order, svm_ptr, size, &end);

    if (status != CL_SUCCESS)
        return status;
    if (command_queue->context->is_direct)
        return enqueue_in_driver(&order,
                                 (struct message_svm){.to = svm_ptr, .size = size, .flags = flags});
    return end.memory && size ? map_enqueue(&order, &end, &shape, flags, &mapped)
                              : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void *svm_ptr,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_UNMAP, CL_FALSE);
    struct end end;
    cl_int status = check_order(&order) ?: locate(&order, svm_ptr, 0, &end);

    if (status != CL_SUCCESS)
        return status;
    if (command_queue->context->is_direct)
        return enqueue_in_driver(&order, (struct message_svm){.to = svm_ptr});
    return end.memory ? unmap_enqueue(&order, end.memory, svm_ptr) : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE);
    struct message_marker marker = {.header = {MESSAGE_marker, 0}};
    cl_int status = check_order(&order);

    if (status != CL_SUCCESS)
        return status;
    if (!num_svm_pointers || !svm_pointers ||
        flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    struct use *uses = calloc(num_svm_pointers, sizeof(*uses));
    struct work work = {.message = &marker.command, .uses = uses};
    status = uses ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    /* Migration is a hint. It is acted on where it saves a later wait for the network. */
    for (cl_uint i = 0; status == CL_SUCCESS && i < num_svm_pointers; i++) {
        struct shape shape = shape_linear(sizes ? sizes[i] : 0);
        struct end end;

        status = locate(&order, svm_pointers[i], shape.region[0], &end);
        if (status == CL_SUCCESS && end.memory && !flags)
            uses[work.use_count++] = shape.region[0] ? use_of_region(&end, &shape, false)
                                                     : use_of_whole(end.memory, USE_READS);
    }
    status = status ?: command_enqueue(&order, &work);
    free(uses);
    return status;
}

typedef void CL_CALLBACK svm_freer(cl_command_queue, cl_uint, void *[], void *);

struct freeing {
    struct callback callback;
    cl_uint count;
    void *pointers[];
};

static void run_freeing(struct callback *callback)
{
    struct freeing *freeing = (struct freeing *)callback;
    cl_event event = callback->object;

    if (callback->function)
        ((svm_freer *)callback->function)(event->queue, freeing->count, freeing->pointers,
                                          callback->user);
    for (cl_uint i = 0; !callback->function && i < freeing->count; i++)
        clSVMFree(event->context, freeing->pointers[i]);
}

cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers,
                        void *svm_pointers[], svm_freer *pfn_free_func, void *user_data,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_SVM_FREE, CL_FALSE);
    cl_int status = check_order(&order);
    cl_event marker;

    if (status != CL_SUCCESS)
        return status;
    if (!num_svm_pointers != !svm_pointers)
        return CL_INVALID_VALUE;
    struct freeing *freeing = malloc(sizeof(*freeing) + num_svm_pointers * sizeof(void *));
    order.event = &marker;
    status = freeing ? command_enqueue_marker(&order) : CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS) {
        free(freeing);
        return status;
    }
    *freeing = (struct freeing){{.run = run_freeing,
                                 .function = (void (*)(void))pfn_free_func,
                                 .user = user_data,
                                 .status = CL_COMPLETE},
                                num_svm_pointers};
    if (num_svm_pointers)
        memcpy(freeing->pointers, svm_pointers, num_svm_pointers * sizeof(void *));
    list_append(&marker->callbacks, &freeing->callback.link);
    event_watch(marker);
    event_post_callbacks(marker);
    if (event)
        *event = marker;
    else
        handle_take_back(marker);
    return CL_SUCCESS;
}
