/* A device reports only what works through clspan. */
#include <fnmatch.h>
#include <string.h>

#include "config.h"
#include "intercept/core/device.h"

/* Extensions that touch only the kernel language, queries or entry points that clspan has. */
static const char *const allowed_extensions[] = {
    "cl_khr_*_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_byte_addressable_store",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_*",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_pci_bus_info",
    "cl_khr_select_fprounding_mode",
    "cl_khr_spir*",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroup*",
    "cl_khr_work_group_uniform_arithmetic",
    "cl_ext_cxx_for_opencl",
    "cl_ext_float_atomics",
    "cl_*_device_attribute_query",
    "cl_amd_fp64",
    "cl_amd_media_ops*",
    "cl_amd_popcnt",
    "cl_amd_printf",
    "cl_amd_vec3",
    "cl_arm_integer_dot_product*",
    "cl_intel_subgroup*",
    "cl_nv_compiler_options",
    "cl_nv_copy_opts",
    "cl_nv_kernel_attribute",
    "cl_nv_pragma_unroll",
};

/* Pipes and device-side queues are hidden everywhere. */
static const cl_device_info zeroed[] = {
    CL_DEVICE_PIPE_SUPPORT,
    CL_DEVICE_MAX_PIPE_ARGS,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
    CL_DEVICE_PIPE_MAX_PACKET_SIZE,
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS,
};

static struct bytes *property(cl_device_id device, cl_device_info name)
{
    return &device->properties[name - FIRST_PROPERTY];
}

static bool is_allowed_extension(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(allowed_extensions); i++)
        if (fnmatch(allowed_extensions[i], name, 0) == 0)
            return true;
    return false;
}

static bool is_allowed_feature(const char *name)
{
    return strcmp(name, "__opencl_c_pipes") != 0 && strcmp(name, "__opencl_c_device_enqueue") != 0;
}

static void filter_versioned(struct bytes *list, bool (*is_allowed)(const char *))
{
    cl_name_version *entries = (cl_name_version *)list->data;
    size_t kept = 0;

    for (size_t i = 0; i < list->size / sizeof(*entries); i++) {
        entries[i].name[sizeof(entries[i].name) - 1] = '\0';
        if (is_allowed(entries[i].name))
            entries[kept++] = entries[i];
    }
    list->size = kept * sizeof(*entries);
}

/* Makes `text`, with its NUL, the property's value. */
static void replace_text(struct bytes *value, struct bytes text)
{
    bytes_append(&text, "", 1);
    bytes_fini(value);
    *value = text;
}

static void filter_extensions(cl_device_id device)
{
    static const cl_name_version own = {CL_MAKE_VERSION(1, 0, 0), "cl_clspan_node"};
    struct bytes *versioned = property(device, CL_DEVICE_EXTENSIONS_WITH_VERSION), kept = {0};

    for (char *rest = property(device, CL_DEVICE_EXTENSIONS)->data; rest;) {
        const char *name = strsep(&rest, " ");

        if (is_allowed_extension(name))
            bytes_printf(&kept, "%s ", name);
    }
    bytes_printf(&kept, "%s", own.name);
    replace_text(property(device, CL_DEVICE_EXTENSIONS), kept);
    filter_versioned(versioned, is_allowed_extension);
    if (versioned->data)
        bytes_append(versioned, &own, sizeof(own));
}

static void mask(cl_device_id device, cl_device_info name, cl_bitfield kept)
{
    struct bytes *value = property(device, name);

    if (value->size == sizeof(cl_uint))
        *(cl_uint *)value->data &= kept;
    else if (value->size == sizeof(cl_bitfield))
        *(cl_bitfield *)value->data &= kept;
}

/* OpenCL 2 demands pipes and device-side queues, so such a device passes for 1.2. */
static void cap_version(cl_device_id device)
{
    char *version = property(device, CL_DEVICE_VERSION)->data;
    char *language = property(device, CL_DEVICE_OPENCL_C_VERSION)->data;
    struct bytes *numeric = property(device, CL_DEVICE_NUMERIC_VERSION);
    const char *cap = NULL;

    if (version && fnmatch("OpenCL 2.?*", version, 0) == 0)
        cap = "1.2";
    else if (version && fnmatch("OpenCL [3-9].?*", version, 0) == 0)
        cap = "3.0";
    if (!cap)
        return;
    memcpy(version + strlen("OpenCL "), cap, 3);
    if (language && fnmatch("OpenCL C 2.?*", language, 0) == 0)
        memcpy(language + strlen("OpenCL C "), "1.2", 3);
    if (numeric->size == sizeof(cl_version))
        *(cl_version *)numeric->data =
            MIN(*(cl_version *)numeric->data, CL_MAKE_VERSION(cap[0] - '0', cap[2] - '0', 0xfff));
}

void device_hide_features(cl_device_id device)
{
    struct bytes driver = {0};

    /* Programs key their binary caches on this, and clspan's binaries are not the driver's. */
    bytes_printf(&driver, "%s clspan-%s", device_text(device, CL_DRIVER_VERSION), PACKAGE_VERSION);
    replace_text(property(device, CL_DRIVER_VERSION), driver);
    filter_extensions(device);
    filter_versioned(property(device, CL_DEVICE_OPENCL_C_FEATURES), is_allowed_feature);
    cap_version(device);
    for (size_t i = 0; i < COUNT_OF(zeroed); i++)
        mask(device, zeroed[i], 0);
    if (node_is_remote(device->node)) {
        mask(device, CL_DEVICE_HOST_UNIFIED_MEMORY, 0);
        mask(device, CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL);
        mask(device, CL_DEVICE_SVM_CAPABILITIES,
             device->mirrors_svm ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
    }
}
