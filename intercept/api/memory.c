/* Entry points for buffers and images alike. */
#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/map.h"
#include "intercept/memory/svm.h"

cl_int clRetainMemObject(cl_mem memobj)
{
    return handle_retain(memobj, &memory_type);
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    return handle_release(memobj, &memory_type);
}

static cl_uint count_mappings(cl_mem memory)
{
    cl_uint count = 0;

    for (const struct link *link = memory->mappings.first; link; link = link->next)
        count++;
    return count;
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(memobj, &memory_type))
        return CL_INVALID_MEM_OBJECT;
    switch (param_name) {
    case CL_MEM_TYPE:
        return INFO_VALUE(info, cl_mem_object_type, memobj->type);
    case CL_MEM_FLAGS:
        return INFO_VALUE(info, cl_mem_flags, memobj->flags);
    case CL_MEM_SIZE:
        return INFO_VALUE(info, size_t, memobj->size);
    case CL_MEM_HOST_PTR:
        return INFO_VALUE(info, void *, memobj->host_pointer);
    case CL_MEM_MAP_COUNT:
        return INFO_VALUE(info, cl_uint, count_mappings(memobj));
    case CL_MEM_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, memobj->handle.references);
    case CL_MEM_CONTEXT:
        return INFO_VALUE(info, cl_context, memobj->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return INFO_VALUE(info, cl_mem, memobj->parent);
    case CL_MEM_OFFSET:
        return INFO_VALUE(info, size_t,
                          memobj->parent ? memobj->offset - memobj->parent->offset : 0);
    case CL_MEM_USES_SVM_POINTER:
        return INFO_VALUE(info, cl_bool, svm_find(memobj->context, memobj->host_pointer) != NULL);
    case CL_MEM_PROPERTIES:
        return info_bytes(info, &(cl_mem_properties){0},
                          memobj->has_property_list ? sizeof(cl_mem_properties) : 0);
    default:
        return CL_INVALID_VALUE;
    }
}

typedef void CL_CALLBACK memory_destructor(cl_mem, void *);

static void run_destructor(struct callback *callback)
{
    ((memory_destructor *)callback->function)(callback->object, callback->user);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, memory_destructor *pfn_notify,
                                        void *user_data)
{
    RUNTIME_SCOPE;

    if (!handle_is(memobj, &memory_type))
        return CL_INVALID_MEM_OBJECT;
    return callbacks_push(&memobj->destructors,
                          (struct callback){.run = run_destructor,
                                            .function = (void (*)(void))pfn_notify,
                                            .object = memobj,
                                            .user = user_data});
}

static cl_int check_memory(const struct order *order, cl_mem memory)
{
    if (!handle_is(memory, &memory_type))
        return CL_INVALID_MEM_OBJECT;
    return memory->context == order->queue->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE);

    return order_check(&order) ?: check_memory(&order, memobj)
                               ?: unmap_enqueue(&order, memobj, mapped_ptr);
}

/* The ids of the objects at the queue's site, and a use of each, in one block to be freed. */
static cl_int gather(const struct order *order, const cl_mem *objects, cl_uint count, unsigned mode,
                     struct use **uses, uint64_t **ids)
{
    *uses = calloc(count + 1, sizeof(**uses) + sizeof(**ids));
    if (!*uses)
        return CL_OUT_OF_HOST_MEMORY;
    *ids = (uint64_t *)(*uses + count);
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = check_memory(order, objects[i]);

        if (status != CL_SUCCESS)
            return status;
        (*uses)[i] = use_of_whole(objects[i], mode);
        (*ids)[i] = memory_id(objects[i], order->queue->site);
    }
    return CL_SUCCESS;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE);
    struct message_migrate migrate = {.header = {MESSAGE_migrate, 0}, .flags = flags};
    cl_int status = order_check(&order);
    struct use *uses = NULL;
    uint64_t *ids = NULL;

    if (status != CL_SUCCESS)
        return status;
    if (!num_mem_objects || !mem_objects ||
        flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    status = gather(&order, mem_objects, num_mem_objects,
                    flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? USE_WRITES : USE_READS, &uses,
                    &ids);
    migrate.objects.items = ids;
    migrate.objects.count = num_mem_objects;

    /* Outside a direct context, using the objects is what brings them. The host's turn comes when
     * it reads or maps them. */
    struct work work = {.message = &migrate.command, .uses = uses, .use_count = num_mem_objects};
    if (!command_queue->context->is_direct) {
        migrate.header.type = MESSAGE_marker;
        work.use_count = flags & CL_MIGRATE_MEM_OBJECT_HOST ? 0 : num_mem_objects;
    }
    status = status ?: command_enqueue(&order, &work);
    free(uses);
    return status;
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, native_function *user_func, void *args,
                             size_t cb_args, cl_uint num_mem_objects, const cl_mem *mem_list,
                             const void **args_mem_loc, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    RUNTIME_SCOPE;
    struct order order = ORDER(CL_COMMAND_NATIVE_KERNEL, CL_FALSE);
    cl_int status = order_check(&order);
    struct use *uses = NULL;
    uint64_t *ids = NULL;

    if (status != CL_SUCCESS)
        return status;
    if (!user_func || !args != !cb_args || (!args && num_mem_objects) ||
        !num_mem_objects != !mem_list || !num_mem_objects != !args_mem_loc)
        return CL_INVALID_VALUE;
    if (!(device_number(command_queue->device, CL_DEVICE_EXECUTION_CAPABILITIES) &
          CL_EXEC_NATIVE_KERNEL))
        return CL_INVALID_OPERATION;
    size_t *offsets = calloc(num_mem_objects + 1, sizeof(*offsets));
    status = offsets ? gather(&order, mem_list, num_mem_objects,
                              USE_READS | USE_WRITES | USE_KERNEL, &uses, &ids)
                     : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; status == CL_SUCCESS && i < num_mem_objects; i++) {
        offsets[i] = (uintptr_t)args_mem_loc[i] - (uintptr_t)args;
        if (!range_fits(offsets[i], sizeof(cl_mem), cb_args))
            status = CL_INVALID_VALUE;
    }
    struct message_native native = {.header = {MESSAGE_native, 0},
                                    .function = user_func,
                                    .block = {args, cb_args},
                                    .objects = {ids, num_mem_objects},
                                    .offsets = {offsets, num_mem_objects}};
    if (status == CL_SUCCESS)
        status = command_enqueue(
            &order,
            &(struct work){.message = &native.command, .uses = uses, .use_count = num_mem_objects});
    free(uses);
    free(offsets);
    return status;
}
