#include "intercept/core/handle.h"

#include <string.h>

#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"

struct map published_handles;

void *handle_create(const struct handle_type *type, size_t size)
{
    /* calloc would miss the allocator's per-thread cache, on the path of every command. */
    struct handle *handle = malloc(size);

    if (!handle)
        return NULL;
    memset(handle + 1, 0, size - sizeof(*handle));
    *handle = (struct handle){.dispatch = &dispatch_table, .type = type, .holds = 1};
    return handle;
}

bool handle_publish(struct handle *handle)
{
    if (!map_insert(&published_handles, (uintptr_t)handle))
        return false;
    handle->is_published = true;
    handle->references++;
    handle->holds++;
    return true;
}

void *handle_return(void *object, cl_int status, cl_int *status_out)
{
    if (status == CL_SUCCESS && (!object || !handle_publish(object)))
        status = CL_OUT_OF_HOST_MEMORY;
    handle_drop(object);
    if (status_out)
        *status_out = status;
    return status == CL_SUCCESS ? object : NULL;
}

void handle_free(struct handle *handle)
{
    if (handle->is_published)
        map_remove(&published_handles, (uintptr_t)handle);
    free(handle);
}

void handle_drop(void *object)
{
    struct handle *handle = object;

    if (handle && --handle->holds == 0)
        handle->type->destroy(handle);
}

void handle_take_back(void *object)
{
    ((struct handle *)object)->references--;
    handle_drop(object);
}

cl_int handle_retain(void *object, const struct handle_type *type)
{
    RUNTIME_SCOPE;

    if (!handle_is(object, type))
        return type->invalid;
    ((struct handle *)handle_hold(object))->references++;
    return CL_SUCCESS;
}

cl_int handle_release(void *object, const struct handle_type *type)
{
    RUNTIME_SCOPE;
    struct handle *handle = object;

    if (!handle_is(object, type) || !handle->references)
        return type->invalid;
    handle_take_back(handle);
    callbacks_run_here();
    return CL_SUCCESS;
}

cl_int info_bytes(struct info info, const void *data, size_t size)
{
    if (info.value && info.room < size)
        return CL_INVALID_VALUE;
    if (info.value && size)
        memcpy(info.value, data, size);
    if (info.size)
        *info.size = size;
    return CL_SUCCESS;
}

cl_int info_text(struct info info, const char *text)
{
    if (!text)
        text = "";
    return info_bytes(info, text, strlen(text) + 1);
}
