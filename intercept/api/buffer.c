/* Entry points that create buffers. */
#include "intercept/core/runtime.h"
#include "intercept/memory/svm.h"

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    RUNTIME_SCOPE;

    if (!handle_is(context, &context_type))
        return handle_return(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_int status = memory_check_flags(flags, host_ptr);
    if (properties && *properties)
        status = CL_INVALID_PROPERTY;
    const struct svm_allocation *svm =
        flags & CL_MEM_USE_HOST_PTR ? svm_find(context, host_ptr) : NULL;
    size_t offset = svm ? (char *)host_ptr - svm->start : 0;
    if (status == CL_SUCCESS && (!size ||
                                 (size > context->max_allocation &&
                                  size > context_most(context, CL_DEVICE_GLOBAL_MEM_SIZE)) ||
                                 (svm && !range_fits(offset, size, svm->size))))
        status = CL_INVALID_BUFFER_SIZE;
    if (status != CL_SUCCESS)
        return handle_return(NULL, status, errcode_ret);

    cl_mem buffer = memory_create(context, CL_MEM_OBJECT_BUFFER, flags ?: CL_MEM_READ_WRITE,
                                  svm ? svm->buffer : NULL, offset);
    if (buffer)
        buffer->has_property_list = properties;
    return handle_return(buffer, memory_open_buffer(buffer, size, host_ptr), errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

static cl_int check_region(cl_mem parent, const cl_buffer_region *region)
{
    if (!range_fits(region->origin, region->size, parent->size))
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    ARRAY_EACH (device, &parent->context->devices)
        if (region->origin % (*device)->base_alignment == 0)
            return CL_SUCCESS;
    return CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    const cl_buffer_region *region = buffer_create_info;

    if (!handle_is(buffer, &memory_type) || memory_is_image(buffer) || buffer->parent)
        return handle_return(NULL, CL_INVALID_MEM_OBJECT, errcode_ret);
    if (buffer_create_type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return handle_return(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_int status = memory_inherit_flags(buffer, &flags) ?: check_region(buffer, region);
    if (status != CL_SUCCESS)
        return handle_return(NULL, status, errcode_ret);

    cl_mem view =
        memory_create(buffer->context, CL_MEM_OBJECT_BUFFER, flags, buffer, region->origin);
    status = memory_open_buffer(view, region->size,
                                buffer->host_pointer ? (char *)buffer->host_pointer + region->origin
                                                     : NULL);
    return handle_return(view, status, errcode_ret);
}
