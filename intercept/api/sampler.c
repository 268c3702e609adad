/* Entry points for samplers. */
#include "intercept/core/runtime.h"
#include "intercept/program/kernel.h"

static void destroy(struct handle *handle)
{
    cl_sampler sampler = (cl_sampler)handle;

    for (size_t i = 0; i < sampler->context->site_count; i++)
        node_send(sampler->context->sites[i].node, MESSAGE_OF(release, .id = sampler->id + i));
    bytes_fini(&sampler->property_list);
    sampler->context->releases++;
    handle_drop(sampler->context);
    handle_free(handle);
}

const struct handle_type sampler_type = {destroy, CL_INVALID_SAMPLER};

/* The three settings, in the order of their property names. */
enum {
    NORMALIZED,
    ADDRESSING,
    FILTER,
    SETTINGS
};

static cl_int check(cl_context context, const cl_sampler_properties settings[SETTINGS])
{
    if (!handle_is(context, &context_type))
        return CL_INVALID_CONTEXT;
    if (!context_most(context, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    bool repeats = settings[ADDRESSING] == CL_ADDRESS_REPEAT ||
                   settings[ADDRESSING] == CL_ADDRESS_MIRRORED_REPEAT;
    return settings[NORMALIZED] > CL_TRUE || settings[ADDRESSING] < CL_ADDRESS_NONE ||
                   settings[ADDRESSING] > CL_ADDRESS_MIRRORED_REPEAT ||
                   (settings[FILTER] != CL_FILTER_NEAREST &&
                    settings[FILTER] != CL_FILTER_LINEAR) ||
                   (repeats && !settings[NORMALIZED])
               ? CL_INVALID_VALUE
               : CL_SUCCESS;
}

static cl_sampler create(cl_context context, cl_sampler_properties settings[SETTINGS],
                         const cl_sampler_properties *list, cl_int *errcode_ret)
{
    RUNTIME_SCOPE;
    unsigned seen = 0;
    size_t length = 0;

    for (; list && list[length]; length += 2) {
        cl_sampler_properties setting = list[length] - CL_SAMPLER_NORMALIZED_COORDS;

        if (setting >= SETTINGS || seen & 1U << setting)
            return handle_return(NULL, CL_INVALID_VALUE, errcode_ret);
        seen |= 1U << setting;
        settings[setting] = list[length + 1];
    }
    cl_int status = check(context, settings);
    cl_sampler sampler = status ? NULL : handle_create(&sampler_type, sizeof(*sampler));
    if (!sampler)
        return handle_return(NULL, status, errcode_ret);
    sampler->context = handle_hold(context);
    sampler->id = runtime_ids(context->site_count);
    sampler->normalized = settings[NORMALIZED];
    sampler->addressing = settings[ADDRESSING];
    sampler->filter = settings[FILTER];
    if (list)
        bytes_append(&sampler->property_list, list, (length + 1) * sizeof(*list));
    for (size_t i = 0; i < context->site_count; i++)
        node_send(context->sites[i].node,
                  MESSAGE_OF(create_sampler, .id = sampler->id + i, .context = context->sites[i].id,
                             .normalized = sampler->normalized, .addressing = sampler->addressing,
                             .filter = sampler->filter));
    return handle_return(
        sampler, sampler->property_list.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, errcode_ret);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret)
{
    return create(context,
                  (cl_sampler_properties[]){!!normalized_coords, addressing_mode, filter_mode},
                  NULL, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    return create(context, (cl_sampler_properties[]){CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST},
                  sampler_properties, errcode_ret);
}

cl_int clRetainSampler(cl_sampler sampler)
{
    return handle_retain(sampler, &sampler_type);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    return handle_release(sampler, &sampler_type);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    RUNTIME_SCOPE;
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!handle_is(sampler, &sampler_type))
        return CL_INVALID_SAMPLER;
    switch (param_name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return INFO_VALUE(info, cl_uint, sampler->handle.references);
    case CL_SAMPLER_CONTEXT:
        return INFO_VALUE(info, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return INFO_VALUE(info, cl_bool, sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return INFO_VALUE(info, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return INFO_VALUE(info, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return info_bytes(info, sampler->property_list.data, sampler->property_list.size);
    default:
        return CL_INVALID_VALUE;
    }
}
