/* Turns each kind of command into its driver call. */
#include <string.h>

#include "remote/executor/build.h"
#include "remote/executor/stream.h"

struct call {
    struct executor *executor;
    struct stream *stream;
    const cl_icd_dispatch *driver;
    cl_command_queue queue;
    cl_event *event;
    cl_int status; /* why an object was not found */
};

static const size_t zero_origin[3];

static struct object *find_memory(struct call *call, uint64_t id)
{
    return object_find(call->executor, id, OBJECT_MEMORY, &call->status);
}

static cl_int marker(struct call *call, const union any_message *message)
{
    (void)message;
    if (!call->event)
        return CL_SUCCESS;
    return call->driver->clEnqueueMarkerWithWaitList(call->queue, 0, NULL, call->event);
}

static cl_int set_argument(struct call *call, const struct message_launch *launch, cl_kernel kernel,
                           cl_uint index)
{
    const struct argument *argument = &launch->arguments.items[index];
    const struct object *object;
    void *pointer = NULL;

    switch (argument->kind) {
    case ARGUMENT_SMALL:
        if (argument->size > sizeof(argument->value))
            return CL_INVALID_ARG_SIZE;
        return call->driver->clSetKernelArg(kernel, index, argument->size, &argument->value);
    case ARGUMENT_LARGE:
        if (!range_fits(argument->value, argument->size, launch->values.count))
            return CL_INVALID_ARG_SIZE;
        return call->driver->clSetKernelArg(kernel, index, argument->size,
                                            launch->values.items + argument->value);
    case ARGUMENT_LOCAL:
        return call->driver->clSetKernelArg(kernel, index, argument->value, NULL);
    case ARGUMENT_OBJECT:
        if (!argument->value)
            return call->driver->clSetKernelArg(kernel, index, sizeof(pointer), &pointer);
        object = object_find(call->executor, argument->value, OBJECT_MEMORY | OBJECT_SAMPLER,
                             &call->status);
        return object ? call->driver->clSetKernelArg(kernel, index, sizeof(object->handle),
                                                     &object->handle)
                      : call->status;
    case ARGUMENT_SVM:
        memcpy(&pointer, &argument->value, sizeof(pointer));
        return call->driver->clSetKernelArgSVMPointer(kernel, index, pointer);
    default:
        return CL_INVALID_KERNEL_ARGS;
    }
}

static cl_int launch(struct call *call, const union any_message *message)
{
    const struct message_launch *launch = &message->launch;
    const struct grid *grid = &launch->grid;
    struct kernel *kernel =
        kernel_find(call->executor, launch->program, launch->kernel, &call->status);
    cl_int status;

    if (!kernel)
        return call->status;
    if (launch->arguments.count != kernel->argument_count || grid->dimensions > 3)
        return CL_INVALID_KERNEL_ARGS;
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &launch->arguments.items[i];

        /* An SVM address may have been freed and handed out again since it was set. */
        if (argument->kind != ARGUMENT_LARGE && argument->kind != ARGUMENT_SVM &&
            !call->executor->plain && !memcmp(argument, &kernel->arguments[i], sizeof(*argument)))
            continue;
        kernel->arguments[i].kind = ARGUMENT_UNSET;
        status = set_argument(call, launch, kernel->handle, i);
        if (status != CL_SUCCESS)
            return status;
        kernel->arguments[i] = *argument;
    }
    if (launch->svm_pointers.count) {
        status = call->driver->clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                   launch->svm_pointers.count * sizeof(void *),
                                                   launch->svm_pointers.items);
        if (status != CL_SUCCESS)
            return status;
    }
    status = call->driver->clEnqueueNDRangeKernel(
        call->queue, kernel->handle, grid->dimensions, grid->has_offset ? grid->offset : NULL,
        grid->has_global ? grid->global : NULL, grid->has_local ? grid->local : NULL, 0, NULL,
        call->event);
    call->executor->counters.kernels += status == CL_SUCCESS;
    return status;
}

/* One end of a move of plain bytes: in a buffer, or else in host memory. */
struct side {
    cl_mem buffer;
    char *host;
    size_t offset;
    struct pitch pitch;
};

static struct side side_at(const struct object *buffer, const struct place *place)
{
    return (struct side){buffer->memory, NULL, place->origin[0], place->pitch};
}

static cl_int move_row(cl_command_queue queue, struct side from, struct side to, size_t size,
                       cl_bool blocks, cl_event *event)
{
    const cl_icd_dispatch *driver = DRIVER(queue);

    if (!from.buffer)
        return driver->clEnqueueWriteBuffer(queue, to.buffer, blocks, to.offset, size,
                                            from.host + from.offset, 0, NULL, event);
    if (!to.buffer)
        return driver->clEnqueueReadBuffer(queue, from.buffer, blocks, from.offset, size,
                                           to.host + to.offset, 0, NULL, event);
    return driver->clEnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset, to.offset, size,
                                       0, NULL, event);
}

static cl_int move_rect(cl_command_queue queue, struct side from, struct side to,
                        const size_t region[3], cl_bool blocks, cl_event *event)
{
    const cl_icd_dispatch *driver = DRIVER(queue);
    const size_t source[3] = {from.offset}, target[3] = {to.offset};

    if (region[2] == 1)
        from.pitch.slice = to.pitch.slice = 0;
    if (!from.buffer)
        return driver->clEnqueueWriteBufferRect(
            queue, to.buffer, blocks, target, zero_origin, region, to.pitch.row, to.pitch.slice,
            from.pitch.row, from.pitch.slice, from.host + from.offset, 0, NULL, event);
    if (!to.buffer)
        return driver->clEnqueueReadBufferRect(
            queue, from.buffer, blocks, source, zero_origin, region, from.pitch.row,
            from.pitch.slice, to.pitch.row, to.pitch.slice, to.host + to.offset, 0, NULL, event);
    return driver->clEnqueueCopyBufferRect(queue, from.buffer, to.buffer, source, target, region,
                                           from.pitch.row, from.pitch.slice, to.pitch.row,
                                           to.pitch.slice, 0, NULL, event);
}

/* NVIDIA's driver refuses some legal rectangles that end near the end of a buffer. The library has
 * checked the values already, so a refused one goes in halves, down to single rows if need be. */
static cl_int move_bytes(cl_command_queue queue, struct side from, struct side to,
                         struct shape shape, cl_bool blocks, cl_event *event)
{
    if (shape_is_linear(&shape))
        return move_row(queue, from, to, shape.region[0], blocks, event);
    cl_int status = move_rect(queue, from, to, shape.region, blocks, event);
    if (status != CL_INVALID_VALUE)
        return status;

    int axis = shape.region[2] > 1 ? 2 : 1;
    struct shape first = shape;
    size_t rest[3] = {0};
    rest[axis] = first.region[axis] /= 2;
    status = move_bytes(queue, from, to, first, CL_FALSE, NULL);
    shape.region[axis] -= rest[axis];
    from.offset += pitch_offset(from.pitch, 1, rest);
    to.offset += pitch_offset(to.pitch, 1, rest);
    return status ?: move_bytes(queue, from, to, shape, blocks, event);
}

static cl_int copy(struct call *call, const union any_message *message)
{
    const struct place *from = &message->copy.from, *to = &message->copy.to;
    const struct object *source = find_memory(call, from->object);
    const struct object *target = find_memory(call, to->object);
    const size_t *region = message->copy.shape.region;

    if (!source || !target)
        return call->status;
    if (source->kind == OBJECT_IMAGE && target->kind == OBJECT_IMAGE)
        return call->driver->clEnqueueCopyImage(call->queue, source->memory, target->memory,
                                                from->origin, to->origin, region, 0, NULL,
                                                call->event);
    if (source->kind == OBJECT_IMAGE)
        return call->driver->clEnqueueCopyImageToBuffer(call->queue, source->memory, target->memory,
                                                        from->origin, region, to->origin[0], 0,
                                                        NULL, call->event);
    if (target->kind == OBJECT_IMAGE)
        return call->driver->clEnqueueCopyBufferToImage(call->queue, source->memory, target->memory,
                                                        from->origin[0], to->origin, region, 0,
                                                        NULL, call->event);
    return move_bytes(call->queue, side_at(source, from), side_at(target, to), message->copy.shape,
                      CL_FALSE, call->event);
}

static cl_int fill(struct call *call, const union any_message *message)
{
    const struct message_fill *fill = &message->fill;
    const struct object *target = find_memory(call, fill->to.object);
    cl_uint4 colour = {{0}};

    if (!target)
        return call->status;
    if (target->kind == OBJECT_BUFFER)
        return call->driver->clEnqueueFillBuffer(call->queue, target->memory, fill->pattern.items,
                                                 fill->pattern.count, fill->to.origin[0],
                                                 fill->shape.region[0], 0, NULL, call->event);
    memcpy(&colour, fill->pattern.items, MIN(fill->pattern.count, sizeof(colour)));
    return call->driver->clEnqueueFillImage(call->queue, target->memory, &colour, fill->to.origin,
                                            fill->shape.region, 0, NULL, call->event);
}

static cl_int move_image(cl_command_queue queue, bool is_write, const struct object *image,
                         const size_t *origin, const size_t *region, const struct peer *host,
                         cl_bool blocks, cl_event *event)
{
    const cl_icd_dispatch *driver = DRIVER(queue);
    size_t row = host->pitch.row, slice = pitch_between_layers(host->pitch, image->image_type);

    return is_write ? driver->clEnqueueWriteImage(queue, image->memory, blocks, origin, region, row,
                                                  slice, host->memory, 0, NULL, event)
                    : driver->clEnqueueReadImage(queue, image->memory, blocks, origin, region, row,
                                                 slice, host->memory, 0, NULL, event);
}

cl_int command_move(struct stream *stream, bool is_write, const struct object *memory,
                    const struct place *place, const struct shape *shape, const struct peer *host,
                    cl_bool blocks, cl_event *event)
{
    cl_command_queue queue = stream->object.queue;

    if (memory->kind == OBJECT_IMAGE)
        return move_image(queue, is_write, memory, place->origin, shape->region, host, blocks,
                          event);
    struct side inside = side_at(memory, place), outside = {NULL, host->memory, 0, host->pitch};
    return move_bytes(queue, is_write ? outside : inside, is_write ? inside : outside, *shape,
                      blocks, event);
}

static cl_int read_host(struct call *call, const union any_message *message)
{
    const struct message_read *read = &message->read;
    const struct object *memory = find_memory(call, read->from.object);

    return memory ? command_move(call->stream, false, memory, &read->from, &read->shape, &read->to,
                                 CL_FALSE, call->event)
                  : call->status;
}

static cl_int write_host(struct call *call, const union any_message *message)
{
    const struct message_write *write = &message->write;
    const struct object *memory = find_memory(call, write->to.object);

    return memory ? command_move(call->stream, true, memory, &write->to, &write->shape,
                                 &write->from, CL_FALSE, call->event)
                  : call->status;
}

static cl_int map(struct call *call, const union any_message *message)
{
    const struct message_map *map = &message->map;
    const struct object *memory = find_memory(call, map->place.object);
    struct mapped *result = map->result;

    if (memory && memory->kind == OBJECT_BUFFER)
        result->pointer = call->driver->clEnqueueMapBuffer(
            call->queue, memory->memory, CL_FALSE, map->flags, map->place.origin[0],
            map->shape.region[0], 0, NULL, call->event, &call->status);
    else if (memory)
        result->pointer = call->driver->clEnqueueMapImage(
            call->queue, memory->memory, CL_FALSE, map->flags, map->place.origin, map->shape.region,
            &result->pitch.row, &result->pitch.slice, 0, NULL, call->event, &call->status);
    return call->status;
}

static cl_int unmap(struct call *call, const union any_message *message)
{
    const struct object *memory = find_memory(call, message->unmap.object);

    return memory ? call->driver->clEnqueueUnmapMemObject(
                        call->queue, memory->memory, message->unmap.pointer, 0, NULL, call->event)
                  : call->status;
}

/* The driver's handles for a list of ids, to be freed; NULL with the call's status set. */
static cl_mem *find_all(struct call *call, const uint64_t *ids, size_t count)
{
    cl_mem *handles = calloc(count + 1, sizeof(cl_mem));

    if (!handles)
        call->status = CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; handles && i < count; i++) {
        const struct object *memory = find_memory(call, ids[i]);

        if (!memory) {
            free(handles);
            return NULL;
        }
        handles[i] = memory->memory;
    }
    return handles;
}

static cl_int migrate(struct call *call, const union any_message *message)
{
    const struct message_migrate *migrate = &message->migrate;

    /* NVIDIA's driver crashes in some migrations where there are sub-buffers, and commands that
     * wait for a migration have overtaken those before it. Using an object brings it all the same.
     */
    if (call->stream->context->is_nvidia)
        return marker(call, message);
    cl_mem *handles = find_all(call, migrate->objects.items, migrate->objects.count);
    if (handles)
        call->status = call->driver->clEnqueueMigrateMemObjects(
            call->queue, migrate->objects.count, handles, migrate->flags, 0, NULL, call->event);
    free(handles);
    return call->status;
}

static cl_int svm(struct call *call, const union any_message *message)
{
    const struct message_svm *svm = &message->svm;

    switch (svm->action) {
    case CL_COMMAND_SVM_MEMCPY:
        return call->driver->clEnqueueSVMMemcpy(call->queue, CL_FALSE, svm->to, svm->from,
                                                svm->size, 0, NULL, call->event);
    case CL_COMMAND_SVM_MEMFILL:
        return call->driver->clEnqueueSVMMemFill(call->queue, svm->to, svm->pattern.items,
                                                 svm->pattern.count, svm->size, 0, NULL,
                                                 call->event);
    case CL_COMMAND_SVM_MAP:
        return call->driver->clEnqueueSVMMap(call->queue, CL_FALSE, svm->flags, svm->to, svm->size,
                                             0, NULL, call->event);
    default:
        return call->driver->clEnqueueSVMUnmap(call->queue, svm->to, 0, NULL, call->event);
    }
}

static cl_int native(struct call *call, const union any_message *message)
{
    const struct message_native *native = &message->native;
    size_t count = native->objects.count, size = native->block.count;
    cl_mem *handles = find_all(call, native->objects.items, count);
    const void **places = calloc(count + 1, sizeof(void *));
    struct bytes block = {0};

    bytes_append(&block, native->block.items, size);
    if (!places || block.failed)
        call->status = CL_OUT_OF_HOST_MEMORY;
    if (handles && places && !block.failed) {
        for (size_t i = 0; i < count; i++)
            places[i] = memcpy(block.data + native->offsets.items[i], &handles[i], sizeof(cl_mem));
        call->status = call->driver->clEnqueueNativeKernel(
            call->queue, native->function, size ? block.data : NULL, size, count,
            count ? handles : NULL, count ? places : NULL, 0, NULL, call->event);
    }
    bytes_fini(&block);
    free(places);
    free(handles);
    return call->status;
}

cl_int command_issue(struct executor *executor, struct stream *stream,
                     const union any_message *command, cl_event *event)
{
    static const struct {
        cl_int (*issue)(struct call *call, const union any_message *message);
        bool follows_pointers;
    } kinds[MESSAGE_TYPES] = {
        [MESSAGE_marker] = {marker, false},   [MESSAGE_launch] = {launch, false},
        [MESSAGE_copy] = {copy, false},       [MESSAGE_fill] = {fill, false},
        [MESSAGE_migrate] = {migrate, false}, [MESSAGE_read] = {read_host, true},
        [MESSAGE_write] = {write_host, true}, [MESSAGE_map] = {map, true},
        [MESSAGE_unmap] = {unmap, true},      [MESSAGE_svm] = {svm, true},
        [MESSAGE_native] = {native, true},
    };
    cl_command_queue queue = stream->object.queue;
    struct call call = {executor, stream, DRIVER(queue), queue, event, CL_SUCCESS};

    if (!kinds[command->header.type].issue ||
        (kinds[command->header.type].follows_pointers && !executor_in_process(executor)))
        return CL_INVALID_OPERATION;
    return kinds[command->header.type].issue(&call, command);
}
