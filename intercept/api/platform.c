/* Entry points for the one platform. */
#include <string.h>

#include "config.h"
#include "intercept/core/cluster.h"
#include "intercept/core/runtime.h"

struct _cl_platform_id the_platform = {{.dispatch = &dispatch_table}};

static bool is_platform(cl_platform_id platform)
{
    return !platform || platform == &the_platform;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (platforms ? !num_entries : !num_platforms)
        return CL_INVALID_VALUE;
    if (platforms)
        platforms[0] = &the_platform;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    struct info info = {param_value_size, param_value, param_value_size_ret};

    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    switch (param_name) {
    case CL_PLATFORM_PROFILE:
        return info_text(info, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return info_text(info, "OpenCL 3.0 clspan " PACKAGE_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return INFO_VALUE(info, cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return info_text(info, "clspan");
    case CL_PLATFORM_EXTENSIONS:
        return info_text(info, extension.name);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return info_bytes(info, &extension, sizeof(extension));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return INFO_VALUE(info, cl_ulong, 1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return info_text(info, "CLSPAN");
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    const cl_device_type kinds = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    cl_uint count = 0;

    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    if (!(device_type & (kinds | CL_DEVICE_TYPE_DEFAULT)))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? !num_entries : !num_devices)
        return CL_INVALID_VALUE;
    if (num_devices)
        *num_devices = 0;
    if (cluster_is_starting_here())
        return CL_DEVICE_NOT_FOUND;

    RUNTIME_SCOPE;
    cl_int status = cluster_start();
    if (status != CL_SUCCESS)
        return status;
    for (size_t i = 0; i < cluster_devices.count; i++) {
        cl_device_id device = cluster_devices.items[i];
        bool is_default = i == 0 && device_type & CL_DEVICE_TYPE_DEFAULT;

        if (!is_default && !(device->type & device_type & kinds))
            continue;
        if (devices && count < num_entries)
            devices[count] = device;
        count++;
    }
    if (num_devices)
        *num_devices = count;
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* Unloading is a hint, which drivers are free to ignore. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", clGetPlatformIDs},
        /* ICD loaders ask for this one by name before they trust the dispatch table. */
        {"clGetPlatformInfo", clGetPlatformInfo},
        {"clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties},
        {"clCreateProgramWithILKHR", clCreateProgramWithIL},
        {"clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo},
    };

    for (size_t i = 0; func_name && i < COUNT_OF(functions); i++)
        if (strcmp(func_name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return platform == &the_platform ? clGetExtensionFunctionAddress(func_name) : NULL;
}
