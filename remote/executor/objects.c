#include "remote/executor/objects.h"

#include "remote/executor/build.h"
#include "remote/executor/mirror.h"
#include "remote/executor/staging.h"
#include "remote/executor/stream.h"
#include "remote/executor/views.h"

#define NVIDIA_VENDOR_ID 0x10de

struct buffer {
    struct object object;
    struct context *context;
    struct view *view; /* for a sub-buffer whose end must be put in order */
};

void *object_create(struct executor *executor, uint64_t id, enum object_kind kind, size_t size)
{
    struct object *object = calloc(1, size);
    struct map_entry *entry = object ? map_insert(&executor->objects, id) : NULL;

    if (!entry) {
        free(object);
        executor->port.fail("out of memory");
        return NULL;
    }
    object->kind = kind;
    return entry->pointer = object;
}

void *object_find(struct executor *executor, uint64_t id, unsigned kinds, cl_int *status)
{
    struct object *object = map_get(&executor->objects, id);

    if (object && object->kind & kinds && object->status == CL_SUCCESS)
        return object;
    *status = object && object->status != CL_SUCCESS ? object->status : CL_OUT_OF_RESOURCES;
    return NULL;
}

static void release_buffer(struct buffer *buffer)
{
    DRIVER(buffer->object.memory)->clReleaseMemObject(buffer->object.memory);
    if (buffer->view)
        view_release(buffer->view);
    views_sweep(&buffer->context->views);
}

static void release_handle(struct executor *executor, struct object *object)
{
    const cl_icd_dispatch *driver = DRIVER(object->handle);

    switch (object->kind) {
    case OBJECT_DEVICE:
        driver->clReleaseDevice(object->device);
        break;
    case OBJECT_CONTEXT:
        list_remove(&executor->contexts, &((struct context *)object)->link);
        views_fini(&((struct context *)object)->views);
        staging_release(((struct context *)object)->staging);
        driver->clReleaseContext(object->context);
        break;
    case OBJECT_STREAM:
        stream_fini(executor, (struct stream *)object);
        driver->clReleaseCommandQueue(object->queue);
        break;
    case OBJECT_BUFFER:
        release_buffer((struct buffer *)object);
        break;
    case OBJECT_SAMPLER:
        driver->clReleaseSampler(object->sampler);
        break;
    case OBJECT_PROGRAM:
        program_fini((struct program *)object);
        break;
    default:
        driver->clReleaseMemObject(object->memory);
    }
}

void object_destroy(struct executor *executor, uint64_t id)
{
    struct object *object = map_get(&executor->objects, id);

    map_remove(&executor->objects, id);
    if (object && object->handle)
        release_handle(executor, object);
    free(object);
}

bool device_is_nvidia(cl_device_id device)
{
    cl_uint vendor = 0;

    DRIVER(device)->clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof(vendor), &vendor, NULL);
    return vendor == NVIDIA_VENDOR_ID;
}

static cl_int open_context(struct executor *executor, struct context *context,
                           const struct message_create_context *message)
{
    cl_device_id *devices = calloc(message->devices.count + 1, sizeof(cl_device_id));
    cl_context_properties properties[3] = {CL_CONTEXT_PLATFORM};
    cl_int status = devices && message->devices.count ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;

    for (size_t i = 0; status == CL_SUCCESS && i < message->devices.count; i++) {
        struct object *device =
            object_find(executor, message->devices.items[i], OBJECT_DEVICE, &status);

        devices[i] = device ? device->device : NULL;
    }
    if (status != CL_SUCCESS || !devices[0])
        goto out;

    const cl_icd_dispatch *driver = DRIVER(devices[0]);
    driver->clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(properties[1]), &properties[1],
                            NULL);
    context->object.context =
        driver->clCreateContext(properties, message->devices.count, devices, NULL, NULL, &status);
    if (!context->object.context)
        goto out;
    list_append(&executor->contexts, &context->link);
    context->is_nvidia = device_is_nvidia(devices[0]);
    context->tag = executor_bulk_tag(message->id);
    context->staging = staging_create(context->object.context, devices[0]);
    if (!context->staging)
        status = CL_OUT_OF_HOST_MEMORY;
out:
    free(devices);
    return status;
}

void context_create(struct executor *executor, const struct message_create_context *message)
{
    struct context *context =
        object_create(executor, message->id, OBJECT_CONTEXT, sizeof(*context));

    if (!context)
        return;
    executor->plain = message->plain;
    context->object.status = open_context(executor, context, message);
    executor_reply(executor, message->request, context->object.status, NULL);
}

static cl_mem open_sub_buffer(struct executor *executor, struct buffer *buffer,
                              const struct message_create_buffer *message)
{
    cl_int *status = &buffer->object.status;
    struct object *parent = object_find(executor, message->parent, OBJECT_BUFFER, status);
    cl_buffer_region region = {message->offset, message->size};

    if (!parent)
        return NULL;
    cl_mem memory = DRIVER(parent->memory)
                        ->clCreateSubBuffer(parent->memory, message->flags,
                                            CL_BUFFER_CREATE_TYPE_REGION, &region, status);
    if (!memory || !buffer->context->is_nvidia)
        return memory;
    buffer->view = view_create(&buffer->context->views, memory, parent->memory,
                               (struct range){region.origin, region.origin + region.size});
    if (!buffer->view)
        *status = CL_OUT_OF_HOST_MEMORY;
    return memory;
}

static cl_mem open_buffer(struct executor *executor, struct buffer *buffer,
                          const struct message_create_buffer *message)
{
    cl_int *status = &buffer->object.status;

    buffer->context = object_find(executor, message->context, OBJECT_CONTEXT, status);
    if (!buffer->context)
        return NULL;
    if (message->parent)
        return open_sub_buffer(executor, buffer, message);

    cl_context context = buffer->context->object.context;
    /* A sub-buffer that is kept back holds on to its parent's memory. */
    views_sweep(&buffer->context->views);
    if (message->mirror)
        return mirror_create_buffer(context, message->flags, message->mirror, message->size,
                                    status);
    void *host = executor_in_process(executor) ? message->host : NULL;
    if (message->contents.count == message->size)
        host = (void *)message->contents.items;
    return DRIVER(context)->clCreateBuffer(context, message->flags, message->size, host, status);
}

void buffer_create(struct executor *executor, const struct message_create_buffer *message)
{
    struct buffer *buffer = object_create(executor, message->id, OBJECT_BUFFER, sizeof(*buffer));

    if (!buffer)
        return;
    buffer->object.memory = open_buffer(executor, buffer, message);
    executor_reply(executor, message->request, buffer->object.status, NULL);
}

void image_create(struct executor *executor, const struct message_create_image *message)
{
    struct object *image = object_create(executor, message->id, OBJECT_IMAGE, sizeof(*image));

    if (!image)
        return;
    struct object *context =
        object_find(executor, message->context, OBJECT_CONTEXT, &image->status);
    struct object *parent =
        message->parent ? object_find(executor, message->parent, OBJECT_MEMORY, &image->status)
                        : NULL;
    cl_image_desc layout = message->layout;

    layout.buffer = parent ? parent->memory : NULL;
    image->image_type = layout.image_type;
    if (image->status == CL_SUCCESS)
        image->memory =
            DRIVER(context->context)
                ->clCreateImage(context->context, message->flags, &message->format, &layout,
                                executor_in_process(executor) ? message->host : NULL,
                                &image->status);
    executor_reply(executor, message->request, image->status, NULL);
}

void sampler_create(struct executor *executor, const struct message_create_sampler *message)
{
    struct object *sampler = object_create(executor, message->id, OBJECT_SAMPLER, sizeof(*sampler));
    struct object *context =
        sampler ? object_find(executor, message->context, OBJECT_CONTEXT, &sampler->status) : NULL;

    if (context)
        sampler->sampler =
            DRIVER(context->context)
                ->clCreateSampler(context->context, message->normalized, message->addressing,
                                  message->filter, &sampler->status);
}
