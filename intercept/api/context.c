/* Entry points for contexts. */
#include "intercept/core/context.h"

#include <stdio.h>

#include "intercept/core/callback.h"
#include "intercept/core/cluster.h"
#include "intercept/core/runtime.h"
#include "intercept/graph/lane.h"
#include "intercept/memory/formats.h"

static void destroy(struct handle *handle)
{
    cl_context context = (cl_context)handle;

    lanes_destroy(context);
    for (size_t i = 0; i < context->site_count; i++) {
        node_send(context->sites[i].node, MESSAGE_OF(release, .id = context->sites[i].id));
        map_fini(&context->sites[i].freight_lanes);
    }
    free(context->sites);
    ARRAY_EACH (device, &context->devices)
        handle_drop(*device);
    ARRAY_FINI(&context->devices);
    formats_fini(context);
    bytes_fini(&context->properties);
    callbacks_post_all(&context->destructors);
    handle_free(handle);
}

const struct handle_type context_type = {destroy, CL_INVALID_CONTEXT};

struct site *context_site(cl_context context, cl_device_id device)
{
    for (size_t i = 0; i < context->devices.count; i++)
        if (context->devices.items[i] == device)
            return &context->sites[context->is_direct ? 0 : i];
    return NULL;
}

cl_ulong context_most(cl_context context, cl_device_info name)
{
    cl_ulong most = 0;

    ARRAY_EACH (device, &context->devices)
        most = MAX(most, device_number(*device, name));
    return most;
}

struct notice {
    struct callback callback;
    char text[640];
};

static void run_notice(struct callback *callback)
{
    ((context_notifier *)callback->function)(((struct notice *)callback)->text, NULL, 0,
                                             callback->user);
}

void context_notify(cl_context context, const struct site *site, cl_int status)
{
    struct notice *notice = context->notify ? malloc(sizeof(*notice)) : NULL;

    if (!notice)
        return;
    notice->callback = (struct callback){.run = run_notice,
                                         .function = (void (*)(void))context->notify,
                                         .object = handle_hold(context),
                                         .user = context->user,
                                         .holds_object = true};
    if (site->node->is_lost)
        (void)snprintf(notice->text, sizeof(notice->text), "clspan: %s", cluster.fault.text);
    else
        (void)snprintf(notice->text, sizeof(notice->text),
                       "clspan: a command on %s failed with error %d", node_name(site->node),
                       status);
    callback_post(&notice->callback);
}

static cl_int check_properties(const cl_context_properties *properties, size_t *size)
{
    const cl_context_properties *pair = properties;
    bool has_platform = false, has_sync = false;

    for (; pair && pair[0]; pair += 2) {
        if (pair[0] == CL_CONTEXT_PLATFORM && !has_platform) {
            if (pair[1] != (cl_context_properties)&the_platform)
                return CL_INVALID_PLATFORM;
            has_platform = true;
        } else if (pair[0] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (pair[1] == CL_TRUE || pair[1] == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    *size = properties ? (pair - properties + 1) * sizeof(*pair) : 0;
    return CL_SUCCESS;
}

/* All sites open at once, since a GPU driver takes a good part of a second. */
static cl_int open_sites(cl_context context)
{
    size_t count = context->is_direct ? 1 : context->devices.count;
    struct request *requests = calloc(count, sizeof(*requests));
    uint64_t *ids = calloc(context->devices.count, sizeof(*ids));
    cl_int status = CL_OUT_OF_HOST_MEMORY;

    context->sites = calloc(count, sizeof(*context->sites));
    if (!requests || !ids || !context->sites)
        goto out;
    context->site_count = count;
    for (size_t i = 0; i < context->devices.count; i++)
        ids[i] = context->devices.items[i]->id;
    for (size_t i = 0; i < count; i++) {
        cl_device_id device = context->devices.items[i];
        struct site *site = &context->sites[i];

        *site = (struct site){context, device->node, device, runtime_ids(1), i, 0, {0}};
        node_send(
            site->node,
            MESSAGE_OF(create_context, .request = request_open(&requests[i], site->node),
                       .id = site->id, .plain = runtime.settings.plain,
                       .devices = {ids + i, context->is_direct ? context->devices.count : 1}));
    }
    status = CL_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        cl_int opened = request_wait(&requests[i]);

        if (opened != CL_SUCCESS)
            status = context->sites[i].node->is_lost ? CL_DEVICE_NOT_AVAILABLE : opened;
        bytes_fini(&requests[i].answer);
    }
out:
    free(requests);
    free(ids);
    return status;
}

static cl_int open_context(cl_context context, const cl_device_id *devices, size_t count)
{
    context->is_direct = true;
    for (size_t i = 0; i < count; i++) {
        cl_device_id device = devices[i];

        if (!handle_is(device, &device_type))
            return CL_INVALID_DEVICE;
        if (devices_contain(&context->devices, device))
            continue;
        if (!ARRAY_RESERVE(&context->devices, 1))
            return CL_OUT_OF_HOST_MEMORY;
        context->devices.items[context->devices.count++] = handle_hold(device);
        context->is_direct &= !node_is_remote(device->node) && device->driver == devices[0]->driver;
    }
    ARRAY_EACH (device, &context->devices) {
        if (node_is_remote((*device)->node)) {
            cluster_revive(true);
            break;
        }
    }
    ARRAY_EACH (device, &context->devices)
        if ((*device)->node->is_lost)
            return CL_DEVICE_NOT_AVAILABLE;
    context->max_allocation = context_most(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return open_sites(context);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, context_notifier *pfn_notify,
                           void *user_data, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    size_t properties_size;
    cl_int status = check_properties(properties, &properties_size);

    if (status == CL_SUCCESS && (!devices || !num_devices || (!pfn_notify && user_data)))
        status = CL_INVALID_VALUE;
    cl_context context =
        status == CL_SUCCESS ? handle_create(&context_type, sizeof(*context)) : NULL;
    if (context) {
        context->notify = pfn_notify;
        context->user = user_data;
        bytes_append(&context->properties, properties, properties_size);
        status = context->properties.failed ? CL_OUT_OF_HOST_MEMORY
                                            : open_context(context, devices, num_devices);
    }
    return handle_return(context, status, errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties,
                                   cl_device_type device_type, context_notifier *pfn_notify,
                                   void *user_data, cl_int *errcode_ret)
{
    cl_uint count = 0, available = 0;
    cl_context context = NULL;
    size_t properties_size;
    cl_int status = check_properties(properties, &properties_size);

    if (status == CL_SUCCESS && !pfn_notify && user_data)
        status = CL_INVALID_VALUE;
    if (status == CL_SUCCESS)
        status = clGetDeviceIDs(&the_platform, device_type, 0, NULL, &count);
    cl_device_id *devices = calloc(count + 1, sizeof(cl_device_id));
    if (status == CL_SUCCESS)
        status = devices ? clGetDeviceIDs(&the_platform, device_type, count, devices, NULL)
                         : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        cl_bool answers = CL_FALSE;

        clGetDeviceInfo(devices[i], CL_DEVICE_AVAILABLE, sizeof(answers), &answers, NULL);
        if (answers)
            devices[available++] = devices[i];
    }
    if (status == CL_SUCCESS && !available)
        status = CL_DEVICE_NOT_AVAILABLE;
    if (status == CL_SUCCESS)
        context = clCreateContext(properties, available, devices, pfn_notify, user_data, &status);
    free(devices);
    if (errcode_ret)
        *errcode_ret = status;
    return context;
}

cl_int clRetainContext(cl_context context)
{
    return handle_retain(context, &context_type);
}

cl_int clReleaseContext(cl_context context)
{
    return handle_release(context, &context_type);
}

cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    switch (param_name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, context->handle.references);
    case CL_CONTEXT_NUM_DEVICES:
        return INFO_VALUE(info, cl_uint, context->devices.count);
    case CL_CONTEXT_DEVICES:
        return info_bytes(info, context->devices.items,
                          context->devices.count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES:
        return info_bytes(info, context->properties.data, context->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}

typedef void CL_CALLBACK context_destructor(cl_context, void *);

static void run_destructor(struct callback *callback)
{
    ((context_destructor *)callback->function)(callback->object, callback->user);
}

cl_int clSetContextDestructorCallback(cl_context context, context_destructor *pfn_notify,
                                      void *user_data)
{
    RUNTIME_SCOPE;

    if (!handle_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    return callbacks_push(&context->destructors,
                          (struct callback){.run = run_destructor,
                                            .function = (void (*)(void))pfn_notify,
                                            .object = context,
                                            .user = user_data});
}
