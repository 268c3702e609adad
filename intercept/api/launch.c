/* Entry points that launch kernels. */
#include <string.h>

#include "intercept/core/runtime.h"
#include "intercept/memory/move.h"
#include "intercept/memory/svm.h"
#include "intercept/program/kernel.h"

/* A kernel's last launch, checked and put together. Most launches differ from it only in their
 * scalars. It is one heap block, which the kernel frees. */
struct launch {
    uint64_t lane;     /* of the queue that it was checked for; 0 if it must be checked again */
    uint64_t releases; /* the context's count at the time */
    cl_ulong local_memory;

    const struct order *order;
    cl_kernel kernel;
    struct signature *signature;
    struct message_launch message;
    struct work work;
    struct argument *arguments;
    void **keeps;
    struct use uses[];
};

static cl_int take_grid(struct grid *grid, cl_uint dimensions, const size_t *offset,
                        const size_t *global, const size_t *local)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    *grid = (struct grid){dimensions, offset != NULL, global != NULL, local != NULL,
                          {0, 0, 0},  {1, 1, 1},      {1, 1, 1}};
    for (cl_uint i = 0; i < dimensions; i++) {
        grid->offset[i] = offset ? offset[i] : 0;
        grid->global[i] = global ? global[i] : 0;
        grid->local[i] = local ? local[i] : 1;
        if (grid->global[i] > SIZE_MAX - grid->offset[i])
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return CL_SUCCESS;
}

/* Refuses what every driver must. Where drivers differ, the launch is marked for a verdict:
 * NVIDIA's, for one, runs larger groups than it admits to. */
static cl_int check_grid(struct launch *launch, cl_ulong local_memory)
{
    const struct grid *grid = &launch->message.grid;
    const struct signature *signature = launch->signature;
    const size_t *required = signature->limits.required_size;
    cl_device_id device = launch->order->queue->device;
    size_t group = 1;
    bool is_uneven = false, is_odd = (required[0] && !grid->has_local) || !grid->global[0] ||
                                     !grid->global[1] || !grid->global[2];

    for (int i = 0; grid->has_local && i < 3; i++) {
        if (__builtin_mul_overflow(group, grid->local[i], &group) || group > device->max_group_size)
            return CL_INVALID_WORK_GROUP_SIZE;
        is_odd |= !grid->local[i];
        is_uneven |= grid->local[i] && grid->global[i] % grid->local[i];
    }
    for (int i = 0; grid->has_local && i < 3; i++) {
        if (grid->local[i] > device->max_item_sizes[i])
            return CL_INVALID_WORK_ITEM_SIZE;
        if (required[0] && grid->local[i] != required[i])
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    if (is_uneven && !is_odd && !device_number(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT))
        return CL_INVALID_WORK_GROUP_SIZE;
    if (local_memory - signature->limits.local_memory > device->local_memory)
        return CL_OUT_OF_RESOURCES;
    bool is_large = group > signature->limits.group_size || local_memory > device->local_memory;
    bool is_new =
        is_large && (local_memory != signature->accepted_memory ||
                     memcmp(grid->local, signature->accepted_size, sizeof(grid->local)) != 0);
    launch->work.is_doubtful = is_odd || is_uneven || is_new;
    return CL_SUCCESS;
}

static void add_use(struct launch *launch, cl_mem memory, bool only_reads)
{
    bool is_plain = runtime.settings.plain;
    unsigned mode = USE_READS | USE_KERNEL;

    if (is_plain || !(only_reads || memory->flags & CL_MEM_READ_ONLY))
        mode |= USE_WRITES;
    /* Atomics on two copies would lose updates that one copy after the other keeps. */
    if (!is_plain && !(launch->signature->may_use_atomics && mode & USE_WRITES))
        mode |= USE_SHARES;
    launch->uses[launch->work.use_count++] = use_of_whole(memory, mode);
}

/* Pointers stored in SVM can lead back into it, so an argument's declaration proves nothing. */
static void add_svm(struct launch *launch, const void *address)
{
    const struct svm_allocation *svm = svm_find(launch->order->queue->context, address);

    if (svm && svm->buffer)
        add_use(launch, svm->buffer, false);
}

static cl_int add_argument(struct launch *launch, size_t index)
{
    const struct slot *slot = &launch->kernel->slots[index];
    struct argument *argument = &launch->arguments[index];
    cl_mem memory = slot->object;

    *argument = slot->argument;
    if (argument->kind == ARGUMENT_SVM)
        add_svm(launch, slot->object);
    if (argument->kind != ARGUMENT_OBJECT || !argument->value)
        return argument->kind == ARGUMENT_UNSET ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS;

    /* The program may have released the object since, and the address may be another's now. */
    if (handle_is(memory, &memory_type) && memory->id == argument->value) {
        cl_int status = move_check_memory(launch->order, memory, memory_is_image(memory));

        if (status != CL_SUCCESS)
            return status;
        add_use(launch, memory,
                launch->signature->parameters.items[index].only_reads &&
                    !memory->root->is_mirrored);
    } else if (handle_is(slot->object, &sampler_type) &&
               ((cl_sampler)slot->object)->id == argument->value) {
        launch->keeps[launch->work.keep_count++] = slot->object;
    } else {
        return CL_INVALID_KERNEL_ARGS;
    }
    argument->value += launch->order->queue->site->index;
    return CL_SUCCESS;
}

static cl_int check(struct launch *launch)
{
    cl_kernel kernel = launch->kernel;
    cl_command_queue queue = launch->order->queue;
    struct message_launch *message = &launch->message;
    void *const *pointers = (void *const *)kernel->svm_pointers.data;
    size_t pointer_count = kernel->svm_pointers.size / sizeof(void *);
    cl_int status = CL_SUCCESS;

    launch->work = (struct work){.message = &message->command,
                                 .uses = launch->uses,
                                 .keeps = launch->keeps,
                                 .keep_count = 1};
    launch->keeps[0] = kernel;
    launch->local_memory = kernel_local_memory(kernel, launch->signature);
    message->arguments.items = launch->arguments;
    message->arguments.count = launch->signature->parameters.count;
    for (size_t i = 0; status == CL_SUCCESS && i < message->arguments.count; i++)
        status = add_argument(launch, i);
    for (size_t i = 0; i < pointer_count; i++)
        add_svm(launch, pointers[i]);
    if (queue->context->is_direct) {
        message->svm_pointers.items = pointers;
        message->svm_pointers.count = pointer_count;
    }
    return status ?: check_grid(launch, launch->local_memory);
}

static cl_int prepare(const struct order *order, cl_kernel kernel, const struct grid *grid)
{
    cl_command_queue queue = order->queue;
    const struct unit *unit = program_unit(kernel->program, queue->device);
    struct signature *signature = kernel_signature(kernel, unit);

    if (!signature)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    size_t room = signature->parameters.count + kernel->svm_pointers.size / sizeof(void *) + 1;
    struct launch *launch = realloc(
        kernel->launch,
        sizeof(*launch) + room * (sizeof(struct use) + sizeof(struct argument) + sizeof(void *)));
    if (!launch)
        return CL_OUT_OF_HOST_MEMORY;
    kernel->launch = launch;
    *launch = (struct launch){.releases = queue->context->releases,
                              .order = order,
                              .kernel = kernel,
                              .signature = signature,
                              .message = {.header = {MESSAGE_launch, 0},
                                          .program = unit->id,
                                          .kernel = signature - unit->signatures.items,
                                          .grid = *grid},
                              .arguments = (struct argument *)(launch->uses + room)};
    launch->keeps = (void **)(launch->arguments + room);
    cl_int status = check(launch);
    if (status == CL_SUCCESS && !launch->work.is_doubtful && !kernel->svm_pointers.size &&
        !runtime.settings.plain)
        launch->lane = queue->lanes[0]->id;
    return status;
}

/* Gives the last launch its new scalars, if nothing else has changed. */
static bool renew(struct launch *launch, cl_command_queue queue, const struct grid *grid)
{
    if (!launch || launch->lane != queue->lanes[0]->id ||
        launch->releases != queue->context->releases || launch->kernel->svm_pointers.size ||
        memcmp(grid, &launch->message.grid, sizeof(*grid)) != 0)
        return false;
    for (size_t i = 0; i < launch->message.arguments.count; i++) {
        struct argument *old = &launch->arguments[i], new = launch->kernel->slots[i].argument;

        if (new.kind == ARGUMENT_OBJECT &&new.value)
            new.value += queue->site->index;
        if (new.kind != old->kind || new.kind == ARGUMENT_SVM ||
            (new.kind != ARGUMENT_SMALL &&new.value != old->value))
            return false;
        *old = new;
    }
    return true;
}

static cl_int launch_kernel(const struct order *order, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local)
{
    RUNTIME_SCOPE;
    cl_int status = order_check(order);
    struct grid grid;

    if (status != CL_SUCCESS)
        return status;
    if (!handle_is(kernel, &kernel_type))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != order->queue->context)
        return CL_INVALID_CONTEXT;
    status = take_grid(&grid, dimensions, offset, global, local);
    if (status == CL_SUCCESS && !renew(kernel->launch, order->queue, &grid))
        status = prepare(order, kernel, &grid);
    if (status != CL_SUCCESS)
        return status;

    /* Another thread may launch the kernel while this one waits, so the launch is out on loan. */
    struct launch *launch = kernel->launch;
    struct message_launch *message = &launch->message;
    kernel->launch = NULL;
    handle_hold(kernel);
    message->values.items = kernel->values.data;
    message->values.count = kernel->values.size;
    message->command.request = 0;
    message->command.flags =
        launch->signature->may_print && node_is_remote(order->queue->site->node) ? COMMAND_PRINTS
                                                                                 : 0;
    status = command_enqueue(order, &launch->work);
    /* A request number in the message shows that the driver was asked. */
    if (status == CL_SUCCESS && launch->work.is_doubtful && message->command.request) {
        memcpy(launch->signature->accepted_size, grid.local, sizeof(grid.local));
        launch->signature->accepted_memory = launch->local_memory;
    }
    free(kernel->launch);
    kernel->launch = launch;
    handle_drop(kernel);
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    return launch_kernel(&ORDER(CL_COMMAND_NDRANGE_KERNEL, CL_FALSE), kernel, work_dim,
                         global_work_offset, global_work_size, local_work_size);
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel,
                     cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                     cl_event *event)
{
    const size_t one = 1;

    return launch_kernel(&ORDER(CL_COMMAND_TASK, CL_FALSE), kernel, 1, NULL, &one, &one);
}
