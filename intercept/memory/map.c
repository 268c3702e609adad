#include "intercept/memory/map.h"

#include "intercept/memory/move.h"

#define WRITING (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)

static cl_int check_flags(cl_mem memory, cl_map_flags flags)
{
    /* Invalidation excludes the other flags, but drivers take it with CL_MAP_WRITE, and programs
     * rely on that. Such a map is filled like any other. */
    if (flags & ~(CL_MAP_READ | WRITING) ||
        (flags & CL_MAP_WRITE_INVALIDATE_REGION && flags & CL_MAP_READ))
        return CL_INVALID_VALUE;
    if ((flags & CL_MAP_READ && memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) ||
        (flags & WRITING && memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

/* The driver's own mapping is pinned memory, or needs no copy at all. It is to be had only if
 * the command can reach the driver within this call; otherwise the result stays empty. */
static cl_int map_in_driver(const struct order *order, const struct mapping *mapping,
                            cl_map_flags flags, struct mapped *result)
{
    struct use use = use_of_region(&mapping->end, &mapping->shape, false);
    struct message_map map = {.header = {MESSAGE_map, 0},
                              .place = end_place(&mapping->end, order->queue->site),
                              .shape = mapping->shape,
                              .flags = flags,
                              .result = result};
    struct order attempt = *order;
    cl_event event = NULL;

    if (mapping->writes)
        use.mode |= USE_WRITES | USE_KERNEL;
    attempt.event = order->event ? &event : NULL;
    cl_int status = command_enqueue(
        &attempt, &(struct work){.message = &map.command, .uses = &use, .use_count = 1});
    if (event && result->pointer)
        *order->event = event;
    else if (event)
        handle_take_back(event);
    /* The pitch between a 1D array's layers is the row pitch here. */
    if (mapping->end.memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        result->pitch.row = result->pitch.slice;
    return status;
}

cl_int map_enqueue(const struct order *order, const struct end *end, const struct shape *shape,
                   cl_map_flags flags, struct mapped *result)
{
    cl_mem memory = end->memory;
    cl_int status = check_flags(memory, flags);

    if (status != CL_SUCCESS)
        return status;
    struct mapping *mapping = malloc(sizeof(*mapping));
    if (!mapping)
        return CL_OUT_OF_HOST_MEMORY;
    /* Drivers let a map with no flags do anything. */
    *mapping = (struct mapping){.end = *end, .shape = *shape, .writes = flags != CL_MAP_READ};
    *result = (struct mapped){0};
    handle_hold(memory);
    if (memory->context->is_direct)
        status = map_in_driver(order, mapping, flags, result);
    mapping->is_drivers = result->pointer;
    if (status == CL_SUCCESS && !mapping->is_drivers) {
        *result = (struct mapped){memory_shadow(memory, end->origin), memory->host_pitch};
        struct move move = {.from = *end,
                            .to = {.host = result->pointer, .pitch = result->pitch},
                            .shape = *shape,
                            .map_flags = flags ?: CL_MAP_WRITE};
        status = result->pointer ? move_enqueue(order, &move) : CL_MAP_FAILURE;
    }
    mapping->pointer = result->pointer;
    if (status == CL_SUCCESS)
        list_append(&memory->mappings, &mapping->link);
    else
        free(mapping);
    handle_drop(memory);
    return status;
}

static cl_int unmap(const struct order *order, const struct mapping *mapping)
{
    cl_mem memory = mapping->end.memory;

    if (mapping->is_drivers) {
        struct use use = use_of_region(&mapping->end, &mapping->shape, false);
        struct message_unmap message = {.header = {MESSAGE_unmap, 0},
                                        .object =
                                            end_place(&mapping->end, order->queue->site).object,
                                        .pointer = mapping->pointer};

        return command_enqueue(
            order, &(struct work){.message = &message.command, .uses = &use, .use_count = 1});
    }
    if (!mapping->writes)
        return command_enqueue_marker(order);
    return move_enqueue(
        order, &(struct move){.from = {.host = mapping->pointer, .pitch = memory->host_pitch},
                              .to = mapping->end,
                              .shape = mapping->shape,
                              .map_flags = CL_MAP_WRITE});
}

cl_int unmap_enqueue(const struct order *order, cl_mem memory, void *pointer)
{
    LIST_EACH (struct mapping, mapping, &memory->mappings, link) {
        if (mapping->pointer != pointer)
            continue;
        list_remove(&memory->mappings, &mapping->link);
        cl_int status = unmap(order, mapping);
        if (status == CL_SUCCESS)
            free(mapping);
        else
            list_append(&memory->mappings, &mapping->link);
        return status;
    }
    return CL_INVALID_VALUE;
}
